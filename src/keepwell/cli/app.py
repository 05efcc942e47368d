"""The application, and turning every failure into one line.

Imports wait inside the functions that need them, so that the help appears at once.
"""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from keepwell.cli.group import LazyGroup
from keepwell.domain.errors import KeepwellError

_EPILOG = "`keepwell settings` lists the environment variables, such as KEEPWELL_HOME."


def build_app() -> typer.Typer:
    """The application. `sections.py` lists its commands."""
    app = typer.Typer(
        cls=LazyGroup, epilog=_EPILOG, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback(invoke_without_command=True)(_root)
    return app


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status."""
    try:
        status = build_app()(arguments, prog_name="keepwell", standalone_mode=False)
    except KeepwellError as error:
        return _fail(1, str(error))
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "keepwell"
        return _fail(2, f"{error.format_message()} See `{command} --help`.")
    except OSError as error:
        return _fail(1, f"{error.filename or 'the system'}: {error.strerror}. Fix that and retry.")
    return status if isinstance(status, int) else 0


def _fail(status: int, message: str) -> int:
    from keepwell.cli.output import complain

    complain(f"error: {message}")
    return status


def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Long-term memory for AI agents that a person can trust and correct.

    Start with `keepwell install`. `keepwell COMMAND --help` has options and an example.
    """
    if show_version:
        from importlib.metadata import version

        print(version("keepwell"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
    else:
        _set_up_output()


def _set_up_output() -> None:
    import logging

    from keepwell.secrets.logs import mask_logs

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    mask_logs()
    log = logging.getLogger("keepwell")
    if not log.handlers:
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    # The pool logs each failed attempt; the error that follows says it once.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
