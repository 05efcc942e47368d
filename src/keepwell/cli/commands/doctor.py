"""`keepwell doctor`."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import typer

from keepwell.agents import health
from keepwell.cli.options import AsJson
from keepwell.cli.output import print_json, say
from keepwell.connecting import connect
from keepwell.db.migrate import OtherRelease
from keepwell.domain.errors import InvalidInput, KeepwellError
from keepwell.domain.text import count
from keepwell.handles.diagnosis import Diagnosis
from keepwell.handles.jobs import Jobs
from keepwell.judge.status import judge_status
from keepwell.store import Store

app = typer.Typer()

_PATIENCE = timedelta(days=2)
_SERVERS_FIRST_PATIENCE = timedelta(hours=1)  # A running worker takes up a new user at once.


@dataclass(frozen=True, slots=True)
class Check:
    """One thing that was checked. If it is not `ok`, the detail says how to fix it."""

    name: str
    ok: bool
    detail: str


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the server, isolation, roles, encoder, worker and agents, and say how to fix each."""
    if os.environ.get("KEEPWELL_URL", "").startswith(("http://", "https://")):
        raise InvalidInput("KEEPWELL_URL names an HTTP server. Run the doctor on that server.")
    checks = [*_store_checks(), _run("judge", _judge), _run("hooks", _hooks)]
    if as_json:
        print_json(checks)
    else:
        for check in checks:
            verdict = "ok  " if check.ok else "FAIL"
            say(f"{verdict} {check.name}: {check.detail}", "" if check.ok else "bold red")
    if not all(check.ok for check in checks):
        raise typer.Exit(1)


def _store_checks() -> Iterator[Check]:
    try:
        store = connect()
    except KeepwellError as error:
        yield Check(
            "migrations" if isinstance(error, OtherRelease) else "server", False, str(error)
        )
        return
    with store:
        diagnosis = Diagnosis.of(store)
        yield _run("server", diagnosis.server)
        yield _run("migrations", diagnosis.migrations)
        yield _run("row-level security", diagnosis.row_security)
        yield _run("isolation", diagnosis.isolation)
        yield _run("roles", partial(_roles, store))
        yield _run("encoder", diagnosis.encoder)
        yield _run("worker", partial(_worker, store))
        yield _run("following", partial(_following, store))


def _run(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except KeepwellError as error:
        return Check(name, False, str(error))


def _roles(store: Store) -> str:
    checks = store.roles.check()
    if failed := [check for check in checks if check.problem]:
        rights = ", ".join(f"{check.role} cannot {check.right}" for check in failed)
        raise KeepwellError(
            f"{rights}. The first said: {failed[0].problem} See `keepwell roles --help`."
        )
    return f"{count(len({check.role for check in checks}), 'role')} used each of their rights"


def _worker(store: Store) -> str:
    jobs = Jobs.of(store)
    health = jobs.health()
    if health.failing:
        raise KeepwellError(
            f"{count(health.failing, 'job')} failed last time. `keepwell worker --once` says why."
        )
    age = health.last_consolidation_age
    ran = "have never run" if age is None else f"last ran {age / 3600:.0f} hours ago"
    if os.environ.get("KEEPWELL_URL"):
        if users := jobs.overdue(_SERVERS_FIRST_PATIENCE, _PATIENCE).users:
            raise KeepwellError(
                f"The nightly jobs {ran}, and are overdue for {count(users, 'user')}."
                " Start `keepwell worker` with a key of the role worker; if one runs, start more."
            )
    # A home has no standing worker, and may lie idle for weeks. That harms only unread turns.
    elif users := jobs.overdue(_PATIENCE, _PATIENCE).with_unread_turns:
        raise KeepwellError(
            f"The nightly jobs {ran}, and turns of {count(users, 'user')} wait for them."
            " Run `keepwell worker --once` now, and daily from cron unless the hooks are in use."
        )
    return f"nothing is overdue; the nightly jobs {ran}"


def _following(store: Store) -> str:
    if faults := health.following_faults(store):
        raise KeepwellError(" ".join(faults))
    return "no conversation is overdue"


def _hooks() -> str:
    agents = health.connected_agents()
    if faults := [*(agent.fault for agent in agents if agent.fault), *health.service_faults()]:
        raise KeepwellError(" ".join(faults))
    states = [f"{one.title} {'works' if one.heard_at else 'has not fired yet'}" for one in agents]
    return "; ".join(states) or "not installed. `keepwell install` sets them up"


def _judge() -> str:
    status = judge_status()
    if status.fault:
        raise KeepwellError(status.fault)
    return status.summary
