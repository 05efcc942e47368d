"""What the console reads, a page at a time. All of it runs under the visitor's key."""

from collections import Counter
from collections.abc import Collection
from contextlib import closing
from datetime import date, datetime
from typing import IO, Self

from keepwell.admin import audit, export_file, mentions, user_data
from keepwell.browsing import explaining, transcripts
from keepwell.browsing.search import Finder
from keepwell.db import activity, governance, keys, matching, pauses, records, review_queue, runs
from keepwell.db.archive import reading
from keepwell.db.journal import Occurrence
from keepwell.domain.access import Grant
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.browsing import (
    AuditPage,
    Criteria,
    Explanation,
    LastTurn,
    Matches,
    Standing,
    Transcript,
    Window,
    window_start,
)
from keepwell.domain.filters import Filter
from keepwell.domain.governance import Correction, Mention
from keepwell.domain.journal import JournalEntry
from keepwell.domain.record import Record
from keepwell.domain.run import RunInfo
from keepwell.domain.scope import Scope
from keepwell.domain.timestamps import zone_argument
from keepwell.domain.turn import Turn
from keepwell.handles.base import ScopedHandle
from keepwell.handles.recalling import MAX_QUERY_CHARS
from keepwell.inference.passages import embed_statement
from keepwell.journal import entries
from keepwell.recall.assembly import assemble
from keepwell.recall.search import Search


class Browser(ScopedHandle):
    """It sees what the handle that it was made from sees. Pages count from 1."""

    @classmethod
    def of(cls, handle: ScopedHandle) -> Self:
        return cls(handle._backend, handle._access)

    def standing(self) -> Standing:
        with self._begin() as tx:
            waiting, conflicts = review_queue.count_waiting(tx), len(review_queue.conflicts(tx))
            return Standing(waiting, conflicts, pauses.is_paused(tx), reading.has_memory(tx))

    def labels(self) -> list[Scope]:
        """Every scope, and each agent that a conversation was held with."""
        with self._begin() as tx:
            return [*(s.labels for s in tx.visible), *({"agent": a} for a in matching.agents(tx))]

    def find(self, criteria: Criteria, page: int, size: int) -> Matches:
        with self._begin() as tx:
            return Finder(tx, self._resources.indexes, criteria).page(page, size)

    def find_records(self, criteria: Criteria, most: int) -> Window[Record]:
        """The first records that have all of a search's words."""
        with self._begin() as tx:
            ids = Finder(tx, self._resources.indexes, criteria).record_ids(most)
            return Window(records.by_id(tx, ids.items), 0, ids.total)

    def mentions(self, ids: Collection[str]) -> dict[str, Mention]:
        """The records, blocks and turns with these ids, as far as they can be seen."""
        with self._begin() as tx:
            return mentions.by_id(tx, ids)

    def waiting(self, page: int, size: int) -> Window[Record]:
        with self._begin() as tx:
            total = review_queue.count_waiting(tx)
            start = window_start(total, page, size)
            return Window(review_queue.waiting(tx, start, size), start, total)

    def conflicts(self, page: int, size: int) -> Window[list[Record]]:
        with self._begin() as tx:
            every = review_queue.conflicts(tx)
            start = window_start(len(every), page, size)
            cases = every[start : start + size]
            found = {r.id: r for r in records.by_id(tx, [id for case in cases for id in case])}
        sides = [[found[id] for id in case if id in found] for case in cases]
        return Window(list(filter(None, sides)), start, len(every))

    def newly_kept(self, size: int) -> list[Record]:
        with self._begin() as tx:
            return activity.newly_kept(tx, size)

    def timeline(
        self, criteria: Criteria, page: int, size: int
    ) -> Window[tuple[LastTurn, JournalEntry]]:
        """The latest conversations. Its total says only whether another page follows."""
        start = (max(page, 1) - 1) * size
        with self._begin() as tx:
            latest = matching.latest_conversations(tx, criteria, start, size + 1)
            found = [
                (last, entry)
                for last in latest[:size]
                if (entry := entries.entry_of(tx, Occurrence(last.session_id, last.scope, last.at)))
            ]
        return Window(found, start, start + len(latest))

    def turn(self, id: str) -> Turn:
        with self._begin() as tx:
            return transcripts.turn_with_id(tx, id)

    def transcript(self, turn_id: str, page: int | None, size: int) -> Transcript:
        self._resources.traces.flush()
        with self._begin() as tx:
            return transcripts.read(tx, turn_id, page, size)

    def explain(self, prompt: str, budget: int, most: int) -> Explanation:
        """What `context` gives, and why. It leaves no trace."""
        text = prompt.strip() and text_argument("The prompt", prompt, limit=MAX_QUERY_CHARS)
        embedding = embed_statement(self._resources.encoder, text) if text else None
        with self._begin() as tx:
            context, found = assemble(
                tx,
                Search(self._resources.indexes, self._access),
                text or None,
                budget=positive_argument("budget", budget),
                count_tokens=self._resources.count_tokens,
                with_handoff=None,
                zone=zone_argument(None),
                filter=Filter(),
            )
            return explaining.explain(tx, context, found, embedding, most)

    def rename_plan(self, old: str, new: str, project: str | None) -> Correction:
        """What `correct` would do, in one project or all. It does not count turns."""
        with self._begin() as tx:
            return mentions.plan_correction(tx, old, new, project=project, count_turns=False)

    def audit(self, code: str, page: int, size: int) -> AuditPage:
        check_files = self._resources.reads_source_files
        with self._begin() as tx:
            return audit.page_of(tx, code, page, size, check_files=check_files)

    def grants(self) -> list[Grant]:
        """Every role's rights, if the key is an admin's."""
        with self._begin() as tx:
            return keys.every_grant(tx) if governance.is_admin(tx) else []

    def written(self, since: datetime) -> Counter[tuple[str, date]]:
        """How many records the user wrote, by origin and day."""
        counts: Counter[tuple[str, date]] = Counter()
        counted: set[int] = set()
        with closing(user_data.views(self._begin, self._access.look_down)) as transactions:
            for tx in transactions:
                scopes = {scope.id for scope in tx.visible} - counted
                counts += activity.written(tx, since, scopes)
                counted |= scopes
        return counts

    def refused(self, since: datetime) -> Counter[date]:
        with self._begin() as tx:
            return activity.refused(tx, since)

    def runs(self, ids: Collection[str]) -> dict[str, RunInfo]:
        with self._begin() as tx:
            return {run.id: run for id in ids for run in runs.latest(tx, 1, id)}

    def export(self, file: IO[bytes]) -> None:
        """Write what `keepwell export --user` would."""
        with closing(user_data.export_rows(self._begin)) as rows:
            export_file.write_to(file, self._access.scope["user"], rows)
