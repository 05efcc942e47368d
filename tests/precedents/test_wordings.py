import pytest

WRONG_WRITE = "sqlite3 app.db 'INSERT INTO t VALUES (1)'"


@pytest.mark.parametrize(
    "said",
    [
        "we're on postgres here",
        "postgres it is",
        "I'd like postgres for the db",
        "Postgres for the database please",
        "lets do postgres",
        "put the data in postgres",
        "store everything in postgres pls",
        "I want us to use Postgres for storage going forward",
    ],
)
def test_a_casual_choice_is_as_binding_as_a_formal_one(mem, said):
    mem.remember(said)
    assert [precedent.clear for precedent in mem.precedents(WRONG_WRITE)] == [True]


@pytest.mark.parametrize(
    "said",
    [
        "I'd like to learn postgres",
        "we're on call for the postgres upgrade",
        "put the postgres slides in the shared drive",
        "maybe postgres for the database",
    ],
)
def test_a_mention_of_a_tool_stops_nothing(mem, said):
    mem.remember(said)
    assert not any(precedent.clear for precedent in mem.precedents(WRONG_WRITE))
