"""What an export, an import and a restore report."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Exported:
    """What an export wrote.

    Attributes:
        user: Whose memory, or None for a whole store.
        rows: How many rows, by table.
    """

    user: str | None
    rows: dict[str, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    """What an import changed.

    Attributes:
        tenants: The tenants that it went to.
        added: How many rows are new, by table.
        updated: How many took a later revision, by table.
        notes: One for each thing that was left out.
        new_keys: The first admin key of each tenant that had to be made.
    """

    tenants: list[str]
    added: dict[str, int]
    updated: dict[str, int]
    notes: list[str]
    new_keys: dict[str, str] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Restored:
    """What a restore did besides loading the backup.

    Attributes:
        migrations: Those that an older backup needed.
        erased_since: Users who were erased after the backup, and are now back.
    """

    migrations: list[str]
    erased_since: list[str]
