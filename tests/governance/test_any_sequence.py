"""Whatever is done in whatever order, history explains the state and recall agrees with it."""

from contextlib import suppress
from itertools import pairwise

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)

import keepwell

KEYS = st.sampled_from(["colour", "city"])
VALUES = st.sampled_from(["amber", "basil", "cedar"])
EXPLAINED = ("text", "stage", "status", "pinned", "superseded_by")


class Memory(RuleBasedStateMachine):
    records = Bundle("records")
    runs = Bundle("runs")

    def __init__(self, mem):
        super().__init__()
        self.mem = mem
        self.last_run = None

    def in_force(self):
        return {record.id for record in self.mem.records()}

    @rule(target=records, key=KEYS, value=VALUES)
    def remember(self, key, value):
        with self.mem.run() as self.last_run:
            record = self.mem.remember(f"{key} {value}", key=key).record
        assert record.id in self.in_force()
        return record.id

    @rule(target=records, key=KEYS, value=VALUES, kind=st.sampled_from(["fact", "instruction"]))
    def propose(self, key, value, kind):
        by_people = {record.id for record in self.mem.records() if record.origin == "user-stated"}
        with self.mem.run() as self.last_run:
            record = self.mem.propose(f"{key} {value}", key=key, kind=kind).record
        assert by_people <= self.in_force()
        return record.id

    @rule(record=records, verdict=st.sampled_from(["approve", "reject", "revoke", "restore"]))
    def review(self, record, verdict):
        with suppress(keepwell.InvalidInput), self.mem.run() as self.last_run:
            after = getattr(self.mem, verdict)(record).record
            assert (record in self.in_force()) == (after.stage == "durable")

    @rule(target=runs)
    def keep_for_later(self):
        return self.last_run.id if self.last_run else multiple()

    @rule(target=runs, run=runs)
    def undo(self, run):
        with suppress(keepwell.InvalidInput):
            return self.mem.undo(run).run_id
        return multiple()

    @invariant()
    def history_explains_the_present(self):
        for record in self.mem.records(stage=None, status=None):
            history = self.mem.history(record.id)
            assert history[0].before is None
            assert all(a.after == b.before for a, b in pairwise(history))
            assert all(history[-1].after[name] == getattr(record, name) for name in EXPLAINED)

    @invariant()
    def recall_shows_one_value_a_key_and_only_what_is_in_force(self):
        hits = self.mem.recall("colour city", limit=50)
        assert {hit.id for hit in hits} == self.in_force()
        assert len({hit.record.key for hit in hits}) == len(hits)


def test_any_sequence_of_writes_reviews_and_undos(store, new_tenant):
    run_state_machine_as_test(
        lambda: Memory(store.with_key(new_tenant()).scope(user="ana")),
        settings=settings(max_examples=12, stateful_step_count=25),
    )
