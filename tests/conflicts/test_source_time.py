"""When a thing was said decides, and not when it was stored."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

from hypothesis import example, given, settings
from hypothesis import strategies as st

from keepwell.ingest import ingest

from support import texts

SAID = [
    "We use npm",
    "We use pnpm",
    "We switched from npm to pnpm",
    "We no longer use npm",
    "We use npm for the docs",
    "We release on Tuesdays",
    "We now release on Fridays",
    "We now release on Tuesdays",
]


def day(number):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=10 * number)


def converse(mem, number, sentence):
    message = {"role": "user", "content": f"Remember: {sentence}", "timestamp": day(number)}
    mem.session(f"s{number}").append([message])
    mem.consolidate()


def in_force_after(store, conversations):
    mem = store.scope(user=uuid4().hex, project="kite")
    for number, sentence in conversations:
        converse(mem, number, sentence)
    return sorted(texts(mem.records()))


@st.composite
def shuffled_histories(draw):
    said = draw(st.lists(st.sampled_from(SAID), min_size=3, max_size=5))
    return draw(st.permutations(list(enumerate(said))))


def test_the_order_of_ingesting_conversations_does_not_change_what_ends_in_force(store):
    @settings(max_examples=10, deadline=None, derandomize=True)
    @given(shuffled_histories())
    @example([(0, SAID[0]), (2, SAID[0]), (1, SAID[3])])
    @example([(1, SAID[4]), (2, SAID[3]), (0, SAID[3])])
    def check(history):
        in_order = in_force_after(store, sorted(history))
        assert in_order
        assert in_force_after(store, history) == in_order

    check()


def test_a_repeat_counts_from_its_own_date(mem):
    mem.remember("We use npm", valid_from=day(0))
    mem.remember("We use npm")
    late = mem.remember("We no longer use npm", valid_from=day(1)).record
    assert texts(mem.records()) == ["We use npm"]
    assert late.valid_from < late.valid_to


def test_a_change_that_is_said_again_ends_what_came_in_between(mem):
    for number, sentence in enumerate([SAID[3], SAID[4], SAID[3]]):
        mem.remember(sentence, valid_from=day(number))
    assert texts(mem.records()) == [SAID[3]]


def test_an_older_choice_that_arrives_later_does_not_stop_the_newer_one(mem):
    mem.remember("use postgres", kind="decision", valid_from=day(30))
    mem.remember("use mysql", kind="decision", valid_from=day(10))
    assert not any(found.conflicts for found in mem.precedents("pip install psycopg"))
    against = [found for found in mem.precedents("pip install pymysql") if found.conflicts]
    assert texts(against) == ["use postgres"]


def test_an_import_that_names_a_newer_record_does_not_replace_it(mem):
    cited = [{"path": "memories.json"}]
    newer = mem.import_memory("Use Postgres", sources=cited, valid_from=day(30)).record
    mem.import_memory("Use MySQL", sources=cited, valid_from=day(10), supersedes=newer.id)
    assert texts(mem.records()) == ["Use Postgres"]


def test_a_person_who_names_a_record_replaces_it_whatever_date_they_give(mem):
    wrong = mem.remember("The office is in Oslo").record
    assert mem.remember("We sit in Rome", supersedes=wrong.id, valid_from=day(0)).record.holds
    assert not mem.get(wrong.id).holds


def test_the_items_of_one_document_leave_each_other_alone(store, mem, tmp_path):
    items = ["Database: MySQL", "Database: SQLite", "Port: 80", "The port is now 81"]
    (tmp_path / "CLAUDE.md").write_text("".join(f"- {item}\n" for item in items))
    ingest(store, [tmp_path / "CLAUDE.md"], dict(mem.scope))
    assert [record.status for record in mem.records()] == ["active"] * len(items)
