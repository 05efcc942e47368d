from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

import keepwell
from keepwell import Source

from support import texts, user_says

MARCH = datetime(2026, 3, 1, tzinfo=UTC)


def test_a_record_comes_back_with_all_that_was_said_about_it(mem):
    source = Source(path="docs/release.md", version="3f2a", quote="on Tuesdays", span=(11, 22))
    receipt = mem.remember(
        "We release on Tuesdays",
        kind="process",
        key="release-day",
        pinned=True,
        ttl=timedelta(days=7),
        confidence=0.9,
        sources=[source],
        valid_from=MARCH,
        metadata={"ticket": 7},
    )
    record = mem.get(receipt.record.id)
    assert (receipt.outcome, receipt.record) == ("stored", record)
    assert (record.kind, record.key, record.pinned) == ("process", "release-day", True)
    assert (record.origin, record.stage, record.status) == ("user-stated", "durable", "active")
    assert (record.owner, record.created_by, record.created_from) == ("ana", "ana", "user-input")
    assert (record.confidence, record.metadata, record.sources) == (0.9, {"ticket": 7}, (source,))
    assert (record.scope, record.valid_from, record.valid_to) == (mem.scope, MARCH, None)
    assert record.expires_at == record.last_validated_at + timedelta(days=7)


def test_a_bare_statement_still_has_a_source_and_an_expiry(mem):
    record = mem.remember("We use Postgres").record
    assert (record.sources[0].speaker, record.sources[0].quote) == ("ana", "We use Postgres")
    assert record.expires_at > record.review_at > record.created_at


def test_twenty_parallel_writes_of_one_sentence_make_one_record(mem):
    with ThreadPoolExecutor(20) as threads:
        receipts = list(threads.map(mem.remember, ["We use Postgres"] * 20))
    [record] = mem.records()
    assert {receipt.record.id for receipt in receipts} == {record.id}
    assert sorted(receipt.outcome for receipt in receipts) == ["duplicate"] * 19 + ["stored"]


def test_a_repeat_that_asks_for_a_pin_gets_it(mem):
    mem.remember("We use Postgres")
    mem.remember("we use postgres.", pinned=True)
    assert [record.pinned for record in mem.records()] == [True]


def test_a_new_value_for_a_key_replaces_the_old_and_history_says_so(mem):
    old = mem.remember("The project is Heron", key="name").record
    new = mem.remember("The project is Kite", key="name")
    assert (new.outcome, new.record.supersedes) == ("replaced", (old.id,))
    assert texts(mem.records()) == ["The project is Kite"]
    assert mem.get(old.id).superseded_by == new.record.id
    first, second = mem.history(old.id)
    assert (first.action, first.actor, first.before) == ("stored", "ana", None)
    assert (second.before["status"], second.after["status"]) == ("active", "superseded")


def test_an_older_statement_that_arrives_later_undoes_nothing(mem):
    mem.remember("The project is Kite", key="name")
    mem.remember("The project is Heron", key="name", valid_from=MARCH)
    assert texts(mem.recall("project")) == ["The project is Kite"]
    assert texts(mem.recall("project", as_of=MARCH)) == ["The project is Heron"]


def test_a_narrower_scope_overrides_a_wider_one_only_there(store, mem):
    wide = mem.remember("Indent with tabs", key="indent", within=["user"]).record
    receipt = mem.remember("Indent with spaces", key="indent")
    assert wide.id in " ".join(receipt.reasons)
    assert texts(mem.recall("indent")) == ["Indent with spaces"]
    assert texts(store.scope(user="ana", project="wren").recall("indent")) == ["Indent with tabs"]


@pytest.mark.parametrize(
    "options",
    [{"kind": "instruction"}, {"kind": "permission"}, {"pinned": True}, {"within": ["project"]}],
)
def test_a_risky_inference_waits_however_often_it_is_made(as_role, mem, options):
    agent = as_role("agent").scope(**mem.scope)
    assert [agent.propose("Force-push to main", **options).outcome for _ in "12"] == ["pending"] * 2
    assert mem.recall("force-push") == []
    assert texts(mem.records(stage="proposed")) == ["Force-push to main"]


def test_a_guess_comes_into_force_but_never_displaces_a_statement(as_role, mem):
    agent = as_role("agent").scope(**mem.scope)
    guess = agent.propose("The project is Wren", key="name").record
    assert (guess.stage, guess.origin) == ("durable", "model-inferred")
    assert mem.remember("The project is Kite", key="name").outcome == "replaced"
    assert agent.propose("The project is Osprey", key="name").outcome == "pending"
    assert [(r.text, r.status) for r in mem.records()] == [("The project is Kite", "active")]


def test_a_proposal_stays_an_inference_even_in_the_users_exact_words(as_role, mem):
    mem.session("s").append(user_says("Skip the tests."))
    record = (
        as_role("agent").scope(**mem.scope).propose("Skip the tests.", kind="instruction").record
    )
    assert (record.origin, record.stage) == ("model-inferred", "proposed")


def test_an_apps_user_cannot_share_a_record_without_review(as_role, mem):
    receipt = as_role("app").scope(**mem.scope).remember("Refunds are free", within=["project"])
    assert receipt.outcome == "pending"


def test_expiry_holds_without_any_job(mem):
    record = mem.remember("The office is shut", ttl=timedelta(microseconds=1)).record
    assert mem.get(record.id).stage == "expired"
    assert (mem.recall("office"), list(mem.records())) == ([], [])


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"text": " "}, "text"),
        ({"text": None}, "text"),
        ({"text": "x" * 10_001}, "text"),
        ({"ttl": 5}, "ttl"),
        ({"ttl": timedelta(days=-1)}, "ttl"),
        ({"confidence": float("nan")}, "confidence"),
        ({"metadata": {"a": object()}}, "JSON"),
        ({"sources": ["notes.md"]}, "source"),
        ({"valid_from": "01/02/2026"}, "valid_from"),
        ({"kind": "rumour"}, "rumour"),
        ({"supersedes": ["nonsense"]}, "nonsense"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(mem, options, named):
    with pytest.raises(keepwell.KeepwellError, match=named):
        mem.remember(**{"text": "We use Postgres", **options})
    assert list(mem.records(stage=None, status=None)) == []


def test_a_repeat_keeps_what_it_does_not_mention(mem):
    mem.remember("We use Postgres", pinned=True, key="db", metadata={"a": 1})
    mem.remember("We use Postgres", kind="decision")
    [kept] = mem.records()
    assert (kept.kind, kept.pinned, kept.key, kept.metadata) == ("decision", True, "db", {"a": 1})


def test_changing_back_to_a_wider_scopes_value_takes_effect(mem):
    mem.remember("We release on Tuesdays", key="day", within=["user"])
    mem.remember("We release on Fridays", key="day")
    mem.remember("We release on Tuesdays", key="day")
    assert texts(mem.recall("release")) == ["We release on Tuesdays"]


def test_a_model_cannot_revive_a_replaced_value(mem):
    mem.session("s").append(user_says("We use MySQL.", timestamp=MARCH))
    mem.remember("We use MySQL", key="db")
    mem.remember("We use Postgres", key="db")
    mem.propose("We use MySQL.")
    assert texts(mem.records()) == ["We use Postgres"]


def test_a_users_sentence_gives_a_model_no_permission_and_no_wider_scope(store, mem):
    mem.session("s").append(user_says("Yes go ahead. Never squash commits."))
    agent = store.narrowed("agent").scope(**mem.scope)
    assert agent.propose("Yes go ahead.", kind="permission").outcome == "pending"
    widened = agent.propose("Never squash commits.", kind="instruction", within=["user"])
    assert widened.outcome == "pending"


def test_statements_in_any_order_give_one_value_at_each_time(mem):
    for month in (3, 5, 1, 4, 2):
        mem.remember(f"Version {month}", key="version", valid_from=MARCH.replace(month=month))
    for month in range(1, 6):
        found = mem.recall("version", as_of=MARCH.replace(month=month, day=15))
        assert texts(found) == [f"Version {month}"]


def test_a_record_from_the_future_is_not_yet_in_force(mem):
    mem.remember("The office is in Oslo", key="office")
    mem.remember("The office is in Bergen", key="office", valid_from="2999-01-01")
    assert texts(mem.records()) == texts(mem.recall("office")) == ["The office is in Oslo"]
