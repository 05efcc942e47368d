"""`keepwell ui`."""

import os
import threading
import webbrowser
from typing import Annotated

import typer

from keepwell.cli.options import ScopeOptions
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer

app = typer.Typer()


@app.command()
def ui(
    user: Annotated[
        str | None, typer.Option(help="Whose memory. Default: KEEPWELL_USER, or your login name.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free port.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """See and correct memory in your browser."""
    from keepwell.console import one_time_link
    from keepwell.http import create_app, serve, served_store

    whose = ScopeOptions(user=user).given()["user"]
    with served_store(read_source_files=True) as store:
        api_key = os.environ.get("KEEPWELL_API_KEY") or EmbeddedServer(Home()).api_key()
        server = create_app(store)

        def invite(url: str) -> None:
            link = url + one_time_link(server, api_key, whose)
            print(f"This link signs one browser in. Press Ctrl+C to stop.\n\n{link}", flush=True)
            if not no_browser:  # Opening it can block until the browser is closed.
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        serve(server, port=port, on_ready=invite)
