import itertools
import pkgutil
import shlex
import subprocess
import sys
import uuid

import psycopg
import pytest
import typer.main

from keepwell.cli import commands
from keepwell.cli.app import build_app
from keepwell.cli.group import commands_in
from keepwell.cli.sections import COMMANDS

from support import ROOT, run_keepwell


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


def test_the_help_lists_every_command_under_its_own_module():
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    defined = {name: module for module in modules for name in commands_in(module)}
    assert defined == {name: command.module for name, command in COMMANDS.items()}


@pytest.mark.parametrize(
    "listed", [c for c in COMMANDS.values() if c.example], ids=lambda c: c.name
)
def test_each_example_is_shown_and_parses(cli, listed):
    assert f"Example: keepwell {listed.name} {listed.example}" in cli(listed.name, "--help").out
    command = typer.main.get_command(build_app()).commands[listed.name]
    arguments = shlex.split(listed.example)
    while hasattr(command, "commands") and arguments[0] in command.commands:
        command = command.commands[arguments.pop(0)]
    assert command.make_context(listed.name, arguments).args == []


def test_the_help_imports_no_command_and_no_heavy_library():
    script = "import sys, keepwell.cli.app as app; app.run(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert printed.index("Start:") < printed.index("Server:")
    heavy = {"numpy", "psycopg", "pydantic", "rich.console", "keepwell.cli.commands"}
    assert heavy.isdisjoint(printed.split())


def test_a_shell_completes_commands_and_their_options():
    def completed(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": len(line.split()) - 1}
        return run_keepwell(_KEEPWELL_COMPLETE="complete_bash", **words).stdout.split()

    assert completed("keepwell rev") == ["review", "revoke"]
    assert completed("keepwell remember --ki") == ["--kind"]


def test_the_start_of_an_id_names_a_record(cli, mem):
    first = mem.remember("We release on Tuesdays").record.id
    second = cli("remember", "Fridays", "--project", "kite", "--supersedes", first[:8], "--json")
    assert second.json["record"]["supersedes"] == [first]
    for verb in ("history", "revoke", "restore", "confirm"):
        assert cli(verb, second.json["record"]["id"][:6].upper()).status == 0
    assert "no record" in cli("revoke", first[:3]).err


def test_the_start_of_several_ids_changes_nothing(cli, mem, monkeypatch):
    ids = (uuid.UUID(f"abcd{number:028}") for number in itertools.count())
    monkeypatch.setattr("keepwell.db.record_writes.uuid4", lambda: next(ids))
    mem.remember("We release on Tuesdays")
    mem.remember("Bo owns the templates")
    assert "Several records" in cli("revoke", "abcd").err
    assert len(list(mem.records())) == 2


def test_settings_marks_what_is_set_and_names_a_misspelling(cli, api_key, monkeypatch):
    monkeypatch.setenv("KEEPWELL_APIKEY", "anything")
    result = cli("settings")
    assert "KEEPWELL_API_KEY (set)" in result.out
    assert "KEEPWELL_URL\n" in result.out
    assert api_key not in result.out
    assert result.err == "warning: nothing reads KEEPWELL_APIKEY. Did you mean KEEPWELL_API_KEY?\n"
