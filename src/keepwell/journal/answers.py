"""Answering from the journal: the latest work, a day's, what is left, a file's past, an error."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from keepwell.db import journal
from keepwell.db.journal import Occurrence
from keepwell.db.transaction import Transaction
from keepwell.domain.hit import Hit, Layer
from keepwell.domain.journal import JournalEntry
from keepwell.domain.turn import Role
from keepwell.journal import entries, handoff, wording
from keepwell.journal.paths import names
from keepwell.language import dates, work

_TOKENS = 600  # For all the entries of one answer.
_FEWEST_TOKENS, _MOST_TOKENS, _FIX_TOKENS = 110, 280, 150
_MOST_IN_A_PERIOD, _MOST_FOR_A_FILE, _RECENT = 8, 2, 3
_MOST_ERRORS = 500
_EDGE_CHARS = 3000


@dataclass(frozen=True, slots=True)
class JournalQuery:
    """What a prompt wants of the journal. It is false if that is nothing, as it mostly is."""

    question: work.WorkQuestion
    period: dates.Period | None
    errors: list[str]
    now: datetime

    @classmethod
    def of(cls, prompt: str, now: datetime) -> "JournalQuery":
        """Days are those of the zone that `now` is in."""
        question, period = work.work_question(prompt), None
        is_dated = question.activity or question.latest or question.files
        if is_dated and (named := dates.periods(prompt, now, now.tzinfo or UTC)):
            is_open = work.is_since(prompt, named[0].span)
            end = now if is_open else max(one.end for one in named)
            period = replace(named[0], start=min(one.start for one in named), end=end)
        if len(prompt) > 2 * _EDGE_CHARS:
            prompt = f"{prompt[:_EDGE_CHARS]}\n{prompt[-_EDGE_CHARS:]}"
        return cls(question, period, work.error_lines(prompt), now)

    def __bool__(self) -> bool:
        question = self.question
        return bool(self.period or self.errors or question.files) or (
            question.latest or question.open
        )


def answers(tx: Transaction, asked: JournalQuery) -> list[Hit]:
    """One hit for each conversation that answers, the latest first."""
    found, reason, most_tokens = _asked_for(tx, asked), "work", _MOST_TOKENS
    if not found and asked.errors:
        found, reason, most_tokens = _fixes(tx, asked.errors), "same_error", _FIX_TOKENS
    tokens = min(max(_TOKENS // max(len(found), 1), _FEWEST_TOKENS), most_tokens)
    distinct = {entry.session_id: entry for entry in reversed(found)}
    return [
        Hit(
            id=wording.id_of(entry),
            text=text,
            layer=Layer.EPISODIC,
            score=0,
            sources=entry.sources,
            why={reason: 0},
            role=Role.SUMMARY,
        )
        for entry in reversed(distinct.values())
        if entry.sources and (text := wording.describe(entry, tokens, zone=asked.now.tzinfo))
    ]


def _asked_for(tx: Transaction, asked: JournalQuery) -> list[JournalEntry]:
    question, session = asked.question, tx.scope.get("session")
    since, until = (asked.period.start, asked.period.end) if asked.period else (None, None)
    if question.files:
        return [
            entry
            for path in question.files[:_RECENT]
            for entry in _changes_to(tx, path.removeprefix("./").strip("/"), since, until)
        ]
    if asked.period:
        return entries.find(tx, since=since, until=until, limit=_MOST_IN_A_PERIOD)
    if not (question.latest or question.open):
        return []
    recent = [one for one in entries.find(tx, limit=_RECENT + 1) if one.session_id != session]
    latest = handoff.latest_work(tx, session) or recent[:1]
    if question.latest:  # The last conversation may have been all talk.
        return [*(one for one in recent[:1] if one.started_at > latest[0].ended_at), *latest]
    others = (_open_part(tx, one) for one in recent if one.todos)
    return [*(_open_part(tx, one) for one in latest[:1]), *(one for one in others if one.todos)]


def _open_part(tx: Transaction, entry: JournalEntry) -> JournalEntry:
    """What still fails, and the to-dos that no later conversation has closed."""
    failing = tuple(failure for failure in entry.failures if not failure.passed)
    closed = journal.closed_todos(tx, entry.ended_at) if entry.todos else set()
    todos = tuple(todo for todo in entry.todos if todo.text not in closed)
    return replace(entry, files=(), removed=(), commits=(), failures=failing, todos=todos)


def _changes_to(
    tx: Transaction, path: str, since: datetime | None, until: datetime | None
) -> Iterator[JournalEntry]:
    """Of each conversation, the request during which it last changed `path`."""
    for where in journal.active(
        tx, since=since, until=until, path=path, session=None, limit=_MOST_FOR_A_FILE
    ):
        if entry := _request_at(tx, where):
            files = sorted(entry.files, key=lambda file: not names(path, file))
            yield replace(entry, files=tuple(files), failures=(), todos=())


def _fixes(tx: Transaction, errors: list[str]) -> list[JournalEntry]:
    """What made a command with this error pass, or else what was changed when it was pasted."""
    gists, session = list(map(work.gist, errors)), tx.scope.get("session")

    def is_same(error: str) -> bool:
        known = work.gist(error)
        return any(gist in known for gist in gists)

    failed = [where for where, error in journal.errors(tx, _MOST_ERRORS) if is_same(error)]
    for where in list({one.session_id: one for one in failed}.values())[:_RECENT]:
        entry = entries.entry_of(tx, where)
        fixed = [one for one in entry.failures if wording.was_fixed(one)] if entry else []
        if entry and (same := [one for one in fixed if is_same(one.error)]):
            bare = replace(entry, asked=(), files=(), removed=(), commits=(), todos=())
            return [replace(bare, failures=(same[-1],), last_words=None)]
    for where in journal.prompts_containing(tx, errors):
        if where.session_id != session and (entry := _request_at(tx, where)) and entry.files:
            return [replace(entry, asked=(), failures=(), todos=())]
    return []


def _request_at(tx: Transaction, where: Occurrence) -> JournalEntry | None:
    """The entry from the request that was being worked on at a time, up to the next prompt."""
    if not (whole := entries.entry_of(tx, where)):
        return None
    prompts = [one for one in whole.sources if one.quote in whole.asked and one.said_at]
    times = [one.said_at for one in prompts if one.said_at]
    requests = [one.said_at for one in prompts if wording.is_telling(one.quote or "")]
    since = max((at for at in requests if at and at <= where.at), default=None)
    until = min((at for at in times if at > where.at), default=None)
    return entries.entry_of(tx, where, since, until)
