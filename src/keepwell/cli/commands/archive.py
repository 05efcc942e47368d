"""`keepwell export`, `import`, `backup` and `restore-backup`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from keepwell.admin import archive
from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import count

app = typer.Typer()

OwnerUrl = Annotated[
    str | None,
    typer.Option(help="The owner's URL of a team's server. Default: KEEPWELL_OWNER_URL."),
]


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="The JSON Lines file to write.")],
    user: Annotated[str | None, typer.Option(help="Only this user. Default: everyone.")] = None,
    owner_url: OwnerUrl = None,
    as_json: AsJson = False,
) -> None:
    """Write the whole store, or one user's memory, to a file."""
    if user is None:
        exported = archive.export_store(file, owner_url=owner_url)
    elif owner_url is None:
        exported = archive.export_user(file, user)
    else:
        raise InvalidInput("One user is read with KEEPWELL_URL and a key. Drop --owner-url.")
    if as_json:
        print_json(exported)
    else:
        say(f"Wrote {_summary(exported.rows)} to {file}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A file that `keepwell export` wrote.")],
    user: Annotated[str | None, typer.Option(help="Refuse any export but this user's.")] = None,
    tenant: Annotated[
        str | None, typer.Option(help="The tenant to add to, or to make. Default: the key's.")
    ] = None,
    with_settings: Annotated[
        bool,
        typer.Option(
            "--with-settings", help="Give a tenant in use the policy, roles and keys too."
        ),
    ] = False,
    revive: Annotated[
        bool, typer.Option("--revive", help="Also bring back what has been erased or deleted here.")
    ] = False,
    owner_url: OwnerUrl = None,
    as_json: AsJson = False,
) -> None:
    """Add an export to the store, all or nothing. Doing it again changes nothing."""
    imported = archive.import_file(
        file,
        user=user,
        tenant=tenant,
        with_settings=with_settings,
        revive=revive,
        owner_url=owner_url,
    )
    if as_json:
        print_json(imported)
        return
    if imported.added:
        say(f"Added {_summary(imported.added)} to the tenant {', '.join(imported.tenants)}.")
    if imported.updated:
        say(f"Brought {_summary(imported.updated)} up to date.")
    if not imported.added and not imported.updated:
        say("Nothing was changed.")
    for note in imported.notes:
        say(note, "yellow")
    for name, key in imported.new_keys.items():
        say(f"Made the tenant {name}. Its admin key is shown once: KEEPWELL_API_KEY={key}", "bold")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: AsJson = False
) -> None:
    """Copy the embedded store to one file, while it stays in use."""
    archive.backup(file)
    if as_json:
        print_json({"path": file, "bytes": file.stat().st_size})
    else:
        say(f"Wrote {count(file.stat().st_size, 'byte')} to {file}.")


@app.command()
def restore_backup(
    file: Annotated[Path, typer.Argument(help="A file that `keepwell backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard the memory that the store holds now.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in place of the embedded store."""
    restored = archive.restore_backup(file, replace=replace)
    if as_json:
        print_json(restored)
        return
    say(f"Restored {file}.")
    for user in restored.erased_since:
        say(f"{user!r} was erased after this backup, and is back. See `keepwell erase`.", "yellow")


def _summary(rows: Mapping[str, int]) -> str:
    nouns = ("record", "turn", "block", "item")
    parts = [count(rows[f"{noun}s"], noun) for noun in nouns if f"{noun}s" in rows]
    return count(sum(rows.values()), "row") + (f" ({', '.join(parts)})" if parts else "")
