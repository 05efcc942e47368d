"""Gathering the commands, and turning every failure into one line."""

import io
import logging
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from keepwell.cli import commands
from keepwell.cli.output import complain
from keepwell.domain.errors import KeepwellError
from keepwell.secrets.logs import mask_logs


def build_app() -> typer.Typer:
    """The application, with the `app` of every module in `commands`."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    return app


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status."""
    _set_up_output()
    try:
        status = build_app()(arguments, prog_name="keepwell", standalone_mode=False)
    except KeepwellError as error:
        complain(f"error: {error}")
        return 1
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "keepwell"
        complain(f"error: {error.format_message()} See `{command} --help`.")
        return 2
    except OSError as error:
        complain(f"error: {error.filename or 'the system'}: {error.strerror}. Fix that and retry.")
        return 1
    return status if isinstance(status, int) else 0


def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Long-term memory for AI agents that a person can trust and correct.

    Start with: keepwell ingest ~/.claude/projects --ask "database"

    Settings: KEEPWELL_HOME is the embedded store's folder; KEEPWELL_URL and KEEPWELL_API_KEY
    name an existing PostgreSQL instead; KEEPWELL_USER is whose memory to use.
    """
    if show_version:
        print(version("keepwell"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _set_up_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    mask_logs()
    log = logging.getLogger("keepwell")
    if not log.handlers:
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    # The pool logs each failed attempt; the error that follows says it once.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
