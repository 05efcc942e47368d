import psycopg
import pytest

from support import ROOT


def test_ingest_answers_with_who_said_it_when_and_where(cli):
    result = cli("ingest", ROOT / "examples", "--project", "kite", "--ask", "database")
    assert (result.status, result.err) == (0, "")
    best = result.out.split("\n1. ")[1].split("\n2. ")[0]
    for part in ("PostgreSQL", "ana", "2026-03-02 09:07", "claude-code-storage.jsonl"):
        assert part in best


def test_an_empty_file_is_a_warning_and_no_failure(cli, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    result = cli("ingest", tmp_path)
    assert result.status == 0
    assert "empty.jsonl" in result.err


def test_memory_belongs_to_the_working_folders_project(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    receipt = cli("remember", "We use Postgres", "--json").json
    assert receipt["record"]["scope"] == {"user": "ana", "project": str(tmp_path.resolve())}
    [hit] = cli("recall", "postgres", "--json").json
    assert hit["id"] == receipt["record"]["id"]
    assert "We use Postgres" in cli("context", "do we use postgres?").out
    assert cli("recall", "postgres", "--no-project", "--json").json == []


def test_stored_text_cannot_steer_the_terminal(cli):
    cli("remember", "[red]alarm[/red] \x1b[2J")
    out = cli("recall", "alarm").out
    assert "[red]alarm[/red]" in out
    assert "\x1b" not in out


def test_db_url_gives_the_runtime_login_unless_asked_for_the_owner(cli):
    for flags, login in [((), "keepwell_app"), (("--owner",), "keepwell_owner")]:
        with psycopg.connect(cli("db", "url", *flags).out.strip()) as connection:
            assert connection.info.user == login


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["remember", ""], "text"),
        (["remember", "x", "--kind", "rumour"], "rumour"),
        (["remember", "x", "--user", ""], "user"),
        (["remember", "x", "--project", "a", "--no-project"], "--no-project"),
        (["recall"], "query"),
        (["recall", "x", "--limit", "0"], "--limit"),
        (["ingest", ROOT / "examples", "no-such-file"], "no-such-file"),
        (["remmeber"], "remmeber"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, store, arguments, named):
    result = cli(*arguments)
    assert result.status != 0
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert named in result.err
    assert store.scope(user="ana").inspect().recall("x") == []
