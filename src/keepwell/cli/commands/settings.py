"""`keepwell settings`."""

import os

import typer

from keepwell.cli.output import complain, say
from keepwell.cli.settings import SETTINGS, misspelt

app = typer.Typer()


@app.command()
def settings() -> None:
    """List the environment variables, and mark those that are set. No value is printed."""
    for title, section in SETTINGS.items():
        say(title, "bold")
        for name, meaning, default in section:
            say(f"  {name} (set)" if os.environ.get(name) else f"  {name}", "cyan")
            say(f"      {meaning} Default: {default}." if default else f"      {meaning}")
    for variable, setting in misspelt(os.environ).items():
        complain(f"warning: nothing reads {variable}. Did you mean {setting}?")
