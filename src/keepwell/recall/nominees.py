"""What one search has read back of the rows that the index nominated."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

from keepwell.db.read_back import Nominees, ReadBack, ReadRecord, ReadTurn
from keepwell.db.transaction import Access
from keepwell.recall.cache import View
from keepwell.recall.candidates import CandidateSet


class NomineeReader:
    """Reads rows in batches, each record once, and knows which records cite each turn."""

    def __init__(
        self,
        candidates: CandidateSet,
        view: View,
        access: Access,
        as_of: datetime | None,
        read_back: Callable[[Nominees], ReadBack],
    ) -> None:
        self.records: dict[str, ReadRecord] = {}
        self.citing: defaultdict[str, dict[str, ReadRecord]] = defaultdict(dict)
        self.session = access.scope.get("session")
        self._candidates, self._as_of, self._read_back = candidates, as_of, read_back
        self._has_records = any(index.has_records for index in view.indexes.values())
        holding = [index for index in view.indexes.values() if index.statements]
        self._has_wider_records = len(holding) > 1 and not access.look_down

    def read(self, passages: Iterable[int]) -> Mapping[int, ReadTurn | ReadRecord]:
        """Those of `passages` that are still there. Of two in one turn, it reads the first."""
        candidates, ids, turns, records = self._candidates, {}, {}, []
        for passage in passages:
            row = candidates.row_of_passage.item(passage)
            if (id := candidates.id_of(row)) in ids:
                continue
            ids[id] = passage
            if row < candidates.turns:
                turns[id] = candidates.span_of(passage)
            elif id not in self.records:
                records.append(id)
        found = ReadBack()
        if turns or records:
            nominees = Nominees(
                turns=turns,
                records=records,
                as_of=self._as_of,
                has_records=self._has_records,
                has_wider_records=self._has_wider_records,
            )
            found = self._read_back(nominees)
        self.records |= found.records
        for id, read in found.records.items():
            for source in read.record.sources:
                self.citing[source.turn_id or ""][id] = read
        return {
            passage: one
            for id, passage in ids.items()
            if (one := found.turns.get(id) or self.records.get(id))
        }

    def in_force(self, ids: Sequence[str]) -> list[ReadRecord]:
        """Those of the records that may be shown."""
        rows, firsts = self._candidates.record_rows, self._candidates.rows["first_passage"]
        self.read(firsts.item(rows[id]) for id in ids if id in rows)
        found = (self.records.get(id) for id in ids if id in rows)
        return [read for read in found if read and not read.lapse]
