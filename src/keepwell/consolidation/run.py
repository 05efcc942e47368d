"""One consolidation: read what is new outside any transaction, then write it range by range."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from uuid import uuid4

from keepwell.consolidation import default_extractor, validation
from keepwell.consolidation.extraction import Extraction
from keepwell.consolidation.extractor import Extractor
from keepwell.consolidation.writer import ExtractionWriter
from keepwell.db import consolidation, runs
from keepwell.db.consolidation import TurnRange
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

    def _take(self, turn_range: TurnRange) -> bool:
        """Consolidate a range and mark it as read, in one transaction. False if another has."""
        # Seen from the turn's own scope, no other project's or agent's record is a rival.
        as_speaker = {"scope": _with_session(turn_range), "look_down": False}
        with self._begin(**as_speaker) as tx:
            turns, stored = consolidation.read(
                tx, turn_range, _LEAD_IN_TURNS, self._encoder.identity
            )
        new = [turn for turn in turns if turn.position > turn_range.done]
        if self._extractor is None:
            reading = default_extractor.read(turns, len(turns) - len(new), stored, self._encoder)
        else:
            reading = validation.read_with(self._extractor, new)
        self._embed(reading)
        if reading:
            self._start_run()
        with (
            counted_writes() as outcomes,
            self._begin(**as_speaker, run_id=self._report.run_id) as tx,
        ):
            tx.lock_for_write()
            if not consolidation.advance(tx, turn_range):
                return False
            fruitful = 0
            if reading:  # Turns may have been deleted while they were read.
                present = consolidation.still_stored(tx, turn_range, [turn.id for turn in turns])
                writer = ExtractionWriter(tx, self._encoder, self._report)
                fruitful = writer.keep(reading, present)
                outcomes += writer.outcomes
        self._report.turns += len(new)
        self._report.passed_over += max(0, len(new) - fruitful)
        self._report.refused += reading.refused
        return True

    def _embed(self, reading: Extraction) -> None:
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


def _with_session(turn_range: TurnRange) -> Scope:
    """The scope of the session's working state, if its id can be a label."""
    if len(turn_range.session_id.encode()) > MAX_LABEL_BYTES:
        return turn_range.scope
    return {"session": turn_range.session_id, **turn_range.scope}
