"""What an export, an import and a restore report."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Exported:
    """The rows that were written, by table. `user` is None for a whole store."""

    user: str | None
    rows: dict[str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    """The rows that an import changed, by table, and a note on whatever it did not take.

    `new_keys` has the first admin key of each tenant that had to be made.
    """

    tenants: list[str]
    added: dict[str, int]
    updated: dict[str, int]
    notes: list[str]
    new_keys: dict[str, str] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Restored:
    """The migrations that an older backup needed, and the erased users whom it brought back."""

    migrations: list[str]
    erased_since: list[str]
