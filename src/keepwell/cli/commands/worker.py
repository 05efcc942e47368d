"""`keepwell worker`."""

import logging
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import time
from threading import Event
from typing import Annotated

import typer

from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.connecting import connect
from keepwell.db.embedded.companions import registered_if_embedded
from keepwell.domain.errors import InvalidInput
from keepwell.domain.job import NIGHT
from keepwell.domain.text import count

app = typer.Typer()


@app.command()
def worker(
    once: Annotated[bool, typer.Option("--once", help="Run what is due, then exit.")] = False,
    now: Annotated[
        bool, typer.Option("--now", help="Run every user's jobs, due or not, then exit.")
    ] = False,
    at: Annotated[
        str, typer.Option(metavar="HH:MM", help="The local time at which jobs fall due.")
    ] = f"{NIGHT:%H:%M}",
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve this worker's /metrics here.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(help="The address for that.")] = "127.0.0.1",
    as_json: AsJson = False,
) -> None:
    """Consolidate and maintain each user's memory nightly, catching up on a missed night."""
    from keepwell.monitoring.metrics import exported
    from keepwell.worker import run_due, run_forever

    night = _time_of_day(at)
    # The worker reports each failure itself, in one line.
    logging.getLogger("procrastinate").setLevel(logging.CRITICAL)
    embedded = not os.environ.get("KEEPWELL_URL")
    with (
        _stop_on_signal() as stop,
        connect(read_source_files=embedded) as store,
        registered_if_embedded(),
        exported(metrics_host, metrics_port) if metrics_port else nullcontext(),
    ):
        if not (once or now):
            run_forever(store, stop, at=night, check_files=embedded)
            return
        done = run_due(
            store, at=None if now else night, retry_now=True, check_files=embedded, stop=stop
        )
    if as_json:
        print_json(done)
    elif done.succeeded or done.failed:
        say(f"Ran {count(done.succeeded + done.failed, 'job')}; {done.failed} failed.")
    else:
        say("Nothing is due. --now runs the jobs anyway.")
    if done.failed:
        raise typer.Exit(1)


def _time_of_day(text: str) -> time:
    try:
        hour, minute = text.split(":")
        return time(int(hour), int(minute))
    except (ValueError, OverflowError):
        raise InvalidInput(f"--at {text!r} is not a time of day. Write it like 03:00.") from None


@contextmanager
def _stop_on_signal() -> Iterator[Event]:
    """The first signal lets the current job finish; a second ends the process at once."""
    stop = Event()

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
