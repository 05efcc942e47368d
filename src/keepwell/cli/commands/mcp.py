"""`keepwell mcp`."""

from typing import Annotated

import typer

from keepwell.cli.options import ScopeOptions, scoped
from keepwell.cli.output import complain
from keepwell.connecting import connect
from keepwell.db.embedded.companions import registered_if_embedded
from keepwell.domain.scope import describe

DEFAULT_PORT = 8765

app = typer.Typer()


@app.command()
@scoped
def mcp(
    where: ScopeOptions,
    http: Annotated[
        bool, typer.Option("--http", help="Serve streamable HTTP on loopback, not stdio.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"Implies --http. Default: {DEFAULT_PORT}. 0 is any."),
    ] = None,
) -> None:
    """Serve one scope's memory to an MCP client, with the rights of an agent."""
    from keepwell.agents.capture.watcher import wake
    from keepwell.mcp.server import build_server, serve_http

    where.given()

    def announce(url: str) -> None:
        complain(f"Serving {describe(scope)} at {url} to clients with an API key as bearer token.")

    with connect() as store:
        scope = where.scope_in(store)
        if http or port is not None:
            with registered_if_embedded():
                serve_http(store, scope, DEFAULT_PORT if port is None else port, announce)
        else:
            wake()  # Codex and OpenClaw have no hooks, so this is the sign that one has started.
            build_server(store, scope).run("stdio")
