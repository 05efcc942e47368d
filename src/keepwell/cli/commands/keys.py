"""`keepwell keys ...`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from keepwell.cli.options import AsJson
from keepwell.cli.output import complain, print_json, say
from keepwell.connecting import connect
from keepwell.domain.access import ApiKey
from keepwell.domain.errors import InvalidInput

app = typer.Typer(name="keys", help="Make, list and revoke API keys.")

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


@app.command()
def create(
    role: Annotated[str, typer.Option(help="Such as agent, app, reviewer, worker or admin.")],
    user: Annotated[str | None, typer.Option(help="Bind the key to this one user.")] = None,
    name: Annotated[str | None, typer.Option(help="A note of what the key is for.")] = None,
    ttl: Annotated[
        str | None, typer.Option(help="Time until it expires, such as 30m, 12h or 90d.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    lifetime = None if ttl is None else _duration(ttl)
    with connect() as store:
        key = store.keys.create(role, user=user, name=name, ttl=lifetime)
    if as_json:
        print_json(key)
    else:
        print(key.api_key)
        complain(f"Keep this key now: it cannot be shown again. Its id is {key.id}.")


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    with connect() as store:
        keys = store.keys.list()
    if as_json:
        print_json(keys)
        return
    for key in keys:
        bound = "any user" if key.user is None else f"user={key.user}"
        say(" · ".join(filter(None, [key.id, key.role, bound, _standing(key), key.name])))


@app.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, from `keepwell keys list`.")],
    as_json: AsJson = False,
) -> None:
    """End a key. Its next call fails."""
    with connect() as store:
        store.keys.revoke(id)
    if as_json:
        print_json({"revoked": id})
    else:
        say("Revoked.")


def _duration(text: str) -> timedelta:
    found = re.fullmatch(r"([0-9]{1,8})([smhd])", text)
    if not found:
        raise InvalidInput(f"--ttl cannot be {text!r}. Write it like 45s, 30m, 12h or 90d.")
    return timedelta(**{_UNITS[found[2]]: int(found[1])})


def _standing(key: ApiKey) -> str:
    if key.revoked_at:
        return "revoked"
    if key.expires_at is None:
        return "no expiry"
    verb = "expired" if key.expires_at <= datetime.now(UTC) else "expires"
    return f"{verb} {key.expires_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
