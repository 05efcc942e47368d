"""How every form takes effect: once, as one run, and only on what its page showed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TypeVar

from fastapi import Response

from keepwell.console.sessions import Notice, sessions_of
from keepwell.console.visit import Visit
from keepwell.console.wording import counted
from keepwell.db.errors import retried
from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound, PolicyError
from keepwell.domain.lifecycle import Stage, Status
from keepwell.domain.record import Revision
from keepwell.domain.run import RunReceipt
from keepwell.handles.browsing import Browser
from keepwell.handles.editing import Editor
from keepwell.handles.server_support import StoredResponse, all_or_nothing
from keepwell.store import Store

_Case = TypeVar("_Case")

_ENDED_NAMED = 5


@dataclass(eq=False)
class Outdated(Exception):
    """Memory is no longer as the page showed it. Nothing has been changed.

    Attributes:
        changed: The revision that was shown of each record or block that has a later one.
        unseen: What the form would now change or end, though the page did not say so.
        address: Where to look again, if not at the form's own page.
    """

    changed: Mapping[str, int] = field(default_factory=dict)
    unseen: Collection[str] = ()
    address: str | None = None


@dataclass(frozen=True, slots=True)
class Done:
    """What a form's work reports. Without an `address`, the browser returns to the form's page."""

    text: str
    address: str | None = None
    is_problem: bool = False
    run_id: str | None = None  # For an undo, which makes a run of its own.


class Submission:
    """The handles for a form's work. All that they write commits together, or not at all."""

    def __init__(self, visit: Visit, store: Store, editor: Editor) -> None:
        self.store, self.editor, self.screen = store, editor, visit.screen
        self.memory = visit.memory_in(store)
        self.browser = Browser.of(self.memory)
        self.is_merge = False
        self.meant_to_end: set[str] = set()
        self._named: set[str] = set()

    def expect(self, ids: Collection[str], **revisions: int) -> None:
        """Lock what the form acts on, and raise unless it is still at the revision shown."""
        self.editor.lock(ids)
        self._named.update(ids)
        shown = self.screen.showed(ids) | revisions
        present = {
            id: one.revision
            for id, found in self.browser.mentions(shown).items()
            if (one := found.record or found.block)
        }
        if changed := {id: was for id, was in shown.items() if present.get(id) != was}:
            raise Outdated(changed)

    def each(
        self, cases: Sequence[_Case], act: Callable[[_Case], object], done: str, noun: str
    ) -> Done:
        """A case that is refused holds up no other."""
        if not cases:
            return Done(f"Nothing is selected. Tick a {noun} first.", is_problem=True)
        problems = []
        for case in cases:
            try:
                act(case)
            except (AccessDenied, InvalidInput, NotFound, PolicyError) as error:
                problems.append(str(error))
        if len(problems) == len(cases):
            return Done(f"Nothing was changed. {problems[0]}", is_problem=True)
        text = f"{done} {counted(len(cases) - len(problems), noun)}."
        if problems:
            text += f" {len(problems)} failed: {problems[0]}"
        return Done(text, is_problem=bool(problems))

    def also_ended(self, writes: Iterable[Revision]) -> list[str]:
        """The records that the work ended on its way. Raises if the page's plan was another."""
        ended = [w for w in writes if has_ended(w) and w.record_id not in self.meant_to_end]
        if (planned := self.screen.may_end) is not None:
            others = {w.record_id: w.number - 1 for w in ended if w.record_id not in self._named}
            shown = self.screen.showed(others)
            changed = {id: was for id, was in shown.items() if others[id] != was}
            if (unseen := others.keys() - planned) or changed:
                raise Outdated(changed, unseen)
        return [write.record_id for write in ended]


Work = Callable[[Submission], Done]


def submit(visit: Visit, run_name: str, work: Work, otherwise: str) -> Response:
    """Do a form's work and send the browser on. A repeat of the form gets the same answer.

    `otherwise` is the page to go to if neither the work nor the form names one.
    """
    sessions, digest = sessions_of(visit.request), visit.screen.digest

    def once() -> tuple[Notice, str]:
        with _opened(visit) as form:
            stored = StoredResponse(form.memory, digest) if digest else None
            if stored:
                stored.wait()
                if (earlier := stored.kept()) and (fields := sessions.unseal(earlier.sealed)):
                    return Notice(**fields["notice"]), fields["address"]
            done = work(form)
            notice = _notice(form, run_name, done)
            address = done.address or visit.screen.address or visit.url(otherwise)
            if stored:
                stored.keep(b"", sessions.seal({"notice": asdict(notice), "address": address}))
            return notice, address

    return visit.go(*retried(once))


def rehearse(visit: Visit, work: Work) -> RunReceipt | None:
    """What `work` would change. Nothing of it stays."""

    def once() -> RunReceipt | None:
        receipt = None
        with suppress(_Rehearsed), _opened(visit) as form:
            work(form)
            receipt = form.editor.close("rehearsal")
            raise _Rehearsed
        return receipt

    return retried(once)


def has_ended(write: Revision) -> bool:
    def is_over(state: Mapping[str, object]) -> bool:
        return state["status"] == Status.SUPERSEDED or state["stage"] == Stage.REVOKED

    return write.before is not None and is_over(write.after) and not is_over(write.before)


class _Rehearsed(Exception):
    """Leaves a transaction so that it is rolled back."""


@contextmanager
def _opened(visit: Visit) -> Iterator[Submission]:
    with all_or_nothing(visit.store) as store, Editor.open(visit.memory_in(store)) as editor:
        yield Submission(visit, store, editor)


def _notice(form: Submission, run_name: str, done: Done) -> Notice:
    notice = Notice(done.text, done.is_problem, done.run_id, is_undo=bool(done.run_id))
    if not (receipt := form.editor.close(run_name, even_if_empty=form.is_merge)):
        return notice
    ended = form.also_ended(receipt.writes)
    return replace(
        notice, run_id=receipt.run.id, ended=ended[:_ENDED_NAMED], ended_count=len(ended)
    )
