"""`keepwell db ...`."""

import os
from typing import Annotated

import typer

from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.provision import RUNTIME_LOGIN, provision
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import count

app = typer.Typer(name="db", help="Reach or set up the database.")


@app.command()
def url(
    owner: Annotated[
        bool, typer.Option("--owner", help="The owner's, which row-level security does not bind.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Print the runtime login's URL, starting the embedded store if need be."""
    found = os.environ.get("KEEPWELL_URL")
    if found and owner:
        raise InvalidInput("Only the embedded store's owner is known. Unset KEEPWELL_URL for that.")
    if not found:
        server = EmbeddedServer(Home())
        found = server.owner_url() if owner else server.url()
    if as_json:
        print_json({"url": found})
    else:
        print(found)


@app.command()
def init(
    owner_url: Annotated[
        str,
        typer.Argument(
            envvar="KEEPWELL_OWNER_URL", help="A login that may create a schema and roles."
        ),
    ],
    login: Annotated[str, typer.Option(help="The runtime login to create.")] = RUNTIME_LOGIN,
    tenant: Annotated[str, typer.Option(help="The tenant to create.")] = "default",
    new_key: Annotated[
        bool, typer.Option("--new-key", help="Give a tenant that exists another admin key.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set up or upgrade an existing PostgreSQL with pgvector. New secrets are printed once."""
    made = provision(owner_url, login=login, tenant=tenant, new_key=new_key)
    if as_json:
        print_json(made)
        return
    say(f"Applied {count(len(made.migrations), 'migration')}.")
    say(
        f"KEEPWELL_URL='{made.url}'" if made.url else f"The login {login} exists; --login adds one."
    )
    say(
        f"KEEPWELL_API_KEY={made.api_key}"
        if made.api_key
        else f"The tenant {tenant} exists; --new-key gives it another admin key."
    )
