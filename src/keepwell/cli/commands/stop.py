"""`keepwell stop`."""

import typer

from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.db.embedded.companions import stop_companions
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer

app = typer.Typer()


@app.command()
def stop(as_json: AsJson = False) -> None:
    """End every process of this home. The next call starts what it needs."""
    home = Home()
    companions = stop_companions(home)
    was_running = EmbeddedServer(home).stop() or companions > 0
    if as_json:
        print_json({"stopped": was_running})
    else:
        say("Stopped." if was_running else "Nothing was running.")
