"""One consolidation: read what is new outside any transaction, then write it stretch by stretch."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from uuid import uuid4

from keepwell.consolidation import built_in, validation
from keepwell.consolidation.extractor import Extractor
from keepwell.consolidation.finding import Reading
from keepwell.consolidation.keeper import Keeper
from keepwell.db import consolidation, runs
from keepwell.db.consolidation import Stretch
from keepwell.db.transaction import Transaction
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.embedding import Embedding
from keepwell.domain.errors import Unavailable
from keepwell.domain.scope import MAX_LABEL_BYTES, Scope
from keepwell.inference.encoder import Encoder
from keepwell.monitoring.calls import counted_writes

_BUILT_IN_TURNS = 400
_EXTRACTOR_TURNS = 40  # A model is slow and may fail, so its progress is saved more often.
_LEAD_IN_TURNS = 8
_FAILED_SESSIONS = 3

# Takes the fields of `Access` in which the transaction differs from the handle.
Begin = Callable[..., AbstractContextManager[Transaction]]


class Consolidation:
    """Reads each unread turn that the handle sees, once."""

    def __init__(self, begin: Begin, encoder: Encoder, extractor: Extractor | None) -> None:
        self._begin = begin
        self._encoder = encoder
        self._extractor = extractor
        self._report = ConsolidationReport()
        self._outer_run: str | None = None

    def run(self) -> ConsolidationReport:
        """A session on which the extractor fails holds up no other; its error is raised last."""
        with self._begin() as tx:
            tx.require("write", tx.scope)
            backlog = consolidation.backlog(tx, built_in=self._extractor is None)
            self._outer_run = tx.run_id
        size = _BUILT_IN_TURNS if self._extractor is None else _EXTRACTOR_TURNS
        failures: list[Unavailable] = []
        for unread in backlog:
            try:
                for done in range(unread.done, unread.last, size):
                    if not self._take(
                        replace(unread, done=done, last=min(done + size, unread.last))
                    ):
                        break
            except Unavailable as failure:
                failures.append(failure)
                if len(failures) == _FAILED_SESSIONS:
                    break
        if failures:
            raise failures[0]
        return self._report

    def _take(self, stretch: Stretch) -> bool:
        """Consolidate a stretch and mark it as read, in one transaction. False if another has."""
        # Seen from the turn's own scope, no other project's or agent's record is a rival.
        as_speaker = {"scope": _with_session(stretch), "look_down": False}
        with self._begin(**as_speaker) as tx:
            turns, stored = consolidation.read(tx, stretch, _LEAD_IN_TURNS, self._encoder.identity)
        new = [turn for turn in turns if turn.position > stretch.done]
        if self._extractor is None:
            reading = built_in.read(turns, len(turns) - len(new), stored, self._encoder)
        else:
            reading = validation.read_with(self._extractor, new)
        self._embed(reading)
        if reading:
            self._start_run()
        with (
            counted_writes() as outcomes,
            self._begin(**as_speaker, run_id=self._report.run_id) as tx,
        ):
            tx.take_write_turn()
            if not consolidation.advance(tx, stretch):
                return False
            fruitful = 0
            if reading:  # Turns may have been deleted while they were read.
                present = consolidation.still_stored(tx, stretch, [turn.id for turn in turns])
                keeper = Keeper(tx, self._encoder, self._report)
                fruitful = keeper.keep(reading, present)
                outcomes += keeper.outcomes
        self._report.turns += len(new)
        self._report.passed_over += max(0, len(new) - fruitful)
        self._report.refused += reading.refused
        return True

    def _embed(self, reading: Reading) -> None:
        texts = list({finding.text for finding in reading.findings if not finding.embedding})
        if not texts:
            return
        embeddings = {
            text: Embedding(self._encoder.identity, [(0, len(text))], vector[None])
            for text, vector in zip(texts, self._encoder.encode(texts), strict=True)
        }
        reading.findings = [
            replace(finding, embedding=finding.embedding or embeddings[finding.text])
            for finding in reading.findings
        ]

    def _start_run(self) -> None:
        self._report.run_id = self._report.run_id or self._outer_run
        if self._report.run_id is None:
            run_id = str(uuid4())
            with self._begin(run_id=run_id) as tx:
                runs.start(tx, "consolidation")
            self._report.run_id = run_id


def _with_session(stretch: Stretch) -> Scope:
    """The scope of the session's working state, if its id can be a label."""
    if len(stretch.session_id.encode()) > MAX_LABEL_BYTES:
        return stretch.scope
    return {"session": stretch.session_id, **stretch.scope}
