import pytest

from support import user_says


def lasting_kinds(mem, said):
    mem.session("s").append(user_says(said))
    mem.consolidate()
    return [record.kind for record in mem.records()]


@pytest.mark.parametrize(
    "said",
    [
        "use postgres",
        "Use MySQL, not Mongo.",
        "postgres it is",
        "Postgres for the database please",
        "put the data in sqlite",
        "build me a todo app, and store everything in postgres pls",
        "Write results to the analytics_v2 database, not analytics.",
    ],
)
def test_saying_which_database_to_use_outlasts_the_conversation(mem, said):
    assert lasting_kinds(mem, said) == ["decision"]


@pytest.mark.parametrize(
    "said",
    [
        "use sqlite for now",
        "Just for today, use sqlite.",
        "use sqlite to check that file",
        "use postgres?",
        "write a postgres query for the users",
    ],
)
def test_a_passing_use_of_a_database_does_not(mem, said):
    assert lasting_kinds(mem, said) == []


@pytest.mark.parametrize("change", ["actually use mysql", "use mysql instead", "mysql it is"])
def test_a_change_of_mind_replaces_the_choice(store, mem, change):
    lasting_kinds(mem, "use postgres")
    lasting_kinds(mem, change)
    in_hand = store.scope(**mem.scope, session="s").records()
    assert all("mysql" in record.text for record in in_hand)
    assert [record.kind for record in mem.records()] == ["decision"]


def test_naming_a_database_keeps_the_choice_of_engine(mem):
    lasting_kinds(mem, "use postgres")
    assert lasting_kinds(mem, "use the orders_v2 database") == ["decision", "decision"]
