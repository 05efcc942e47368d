import io
import json
import os
import pty
import shlex
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from datetime import UTC, datetime

import pytest

from keepwell.agents import health
from keepwell.agents.install.json_text import JsonText
from keepwell.agents.products.claude_code import PRODUCT
from keepwell.db.embedded.companions import stop_companions

from support import texts

pytestmark = pytest.mark.usefixtures("shared_home")

OWN_HOOK = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "./check"}]}'


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is not None:
        path.write_bytes(text.encode())
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "text",
    [
        None,
        "{}",
        '{"hooks": {"Stop": []}}',
        '{\r\n\t"model": "ö",\r\n\t"n": [1.50,  2]\r\n}',
        f'{{\n    "hooks": {{"PreToolUse": [{OWN_HOOK}]}},\n    "env": {{}}\n}}\n',
    ],
)
def test_installing_twice_and_uninstalling_leaves_every_byte_as_it_was(cli, user_folder, text):
    path = put(user_folder / ".claude/settings.json", text)
    before = files(user_folder)

    assert path in map(type(path), cli("install", "claude-code", "--mcp", "--json").json["changed"])
    hooks = json.loads(path.read_bytes())["hooks"]
    assert [str(hooks[event]).count("keepwell hook claude-code") for event in PRODUCT.events] == [
        1
    ] * 8
    assert (
        "mcp"
        in json.loads(path.with_name(".claude.json").read_bytes())["mcpServers"]["keepwell"]["args"]
    )
    assert cli("install", "claude-code", "--mcp", "--json").json["changed"] == []
    cli("install", "claude-code", "--agent", "scout")
    assert path.read_text().count("hook claude-code") == path.read_text().count("scout") == 8

    for _ in range(2):
        assert cli("uninstall", "claude-code").status == 0
        assert files(user_folder) == before


def test_what_the_user_adds_after_installing_survives_and_so_does_a_link(cli, user_folder):
    real = put(user_folder / "dotfiles/settings.json", '{"a": 1}')
    real.chmod(0o640)
    put(user_folder / ".claude/settings.json", None).symlink_to(real)
    cli("install", "claude-code")
    settings = json.loads(real.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "./mine"})
    real.write_text(json.dumps(settings))
    cli("uninstall", "claude-code")
    kept = {"a": 1, "hooks": {"Stop": [{"hooks": [{"command": "./mine"}]}]}}
    assert (json.loads(real.read_text()), real.stat().st_mode & 0o777) == (kept, 0o640)


@pytest.mark.parametrize("text", ['{"a": ', "[]", '{"hooks": []}', '{"a": 1,}', '{"a":1,"a":2}'])
def test_settings_that_cannot_be_understood_are_left_alone(cli, user_folder, text):
    path = put(user_folder / ".claude/settings.json", text)
    result = cli("install", "claude-code")
    assert (result.status, path.read_text()) == (1, text)
    assert str(path) in result.err


def test_the_installed_command_works_without_keepwells_settings(cli, chat, mem, user_folder):
    mem.remember("Answer in British English.", pinned=True)
    cli("install", "claude-code")
    hooks = json.loads((user_folder / ".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    (user_folder / "json.py").write_text("raise SystemExit(2)")
    chat.command = ["sh", "-c", f"unset KEEPWELL_HOME KEEPWELL_USER; {command}"]
    assert "--home" in shlex.split(command)
    assert "British" in chat.start()


def test_past_conversations_are_read_only_when_wanted(cli, new_chat, mem, tmp_path):
    kept, temporary, excluded = new_chat(), new_chat(), new_chat(folder=tmp_path / "secret")
    kept.write("user", "We decided to use PostgreSQL as the database.")
    temporary.write("user", "keepwell: temporary")
    excluded.write("user", "Said in private.")
    cli("capture", "exclude", "--project", tmp_path / "secret")

    assert "--read-history" in cli("install", "claude-code").out
    assert mem.recall("database") == []
    assert (
        "1 conversation of Claude Code: 1 new turn"
        in cli("install", "claude-code", "--read-history").out
    )
    assert texts(mem.records()) == ["We decided to use PostgreSQL as the database."]
    cli("capture", "include", "--project", tmp_path / "secret")


def test_in_a_terminal_install_offers_to_read_them(chat, mem):
    chat.write("user", "The staging server is called osprey.")
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    command = [sys.executable, "-m", "keepwell", "install", "claude-code"]
    subprocess.run(command, stdin=theirs, stdout=theirs, env=chat.environment, check=True)
    assert b"Read 1 past conversation into memory?" in os.read(ours, 10_000)
    assert mem.recall("staging server")
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "text", [None, 'model = "x" # mine', '[mcp_servers.docs]\ncommand = "d"\n\n[tui]\na = 1\n']
)
def test_codex_gets_the_server_and_only_rules_that_hold_everywhere(cli, mem, user_folder, text):
    mem.remember("Always answer briefly.", kind="instruction", within=["user"])
    mem.remember("Never touch the kite schema.", kind="instruction")
    config = put(user_folder / ".codex/config.toml", text)
    rules = put(user_folder / ".codex/AGENTS.override.md", "Mine.\n")
    before = files(user_folder)

    for _ in range(2):
        assert cli("install", "codex").status == 0
    server = tomllib.loads(config.read_text())["mcp_servers"]["keepwell"]
    assert server["args"][-3:] == ["mcp", "--user", "ana"]
    assert rules.read_text().count("answer briefly") == 1
    assert "kite schema" not in rules.read_text()
    cli("uninstall", "codex")
    assert files(user_folder) == before


def test_openclaw_keeps_its_comments_and_its_own_workspace(cli, mem, user_folder):
    mem.remember("Always answer briefly.", kind="instruction", within=["user"])
    text = "// Mine\n{\n  agents: { defaults: { workspace: '~/den' } }, // here\n}\n"
    config = put(user_folder / ".openclaw/openclaw.json", text)

    for _ in range(2):
        assert cli("install", "openclaw").status == 0
    assert "--no-project" in JsonText(config.read_text()).get("mcp", "servers", "keepwell", "args")
    assert "answer briefly" in (user_folder / "den/MEMORY.md").read_text()
    cli("uninstall", "openclaw")
    assert files(user_folder) == {config: text.encode()}


def test_codex_is_followed_from_the_install_on_but_not_where_capture_is_off(
    cli, store, mem, server, user_folder, project, tmp_path, eventually
):
    def say(session, folder, text):
        path = put(user_folder / f".codex/sessions/rollout-{session}.jsonl", None)
        entries = [] if path.exists() else [("session_meta", {"id": session, "cwd": str(folder)})]
        entries.append(("event_msg", {"type": "user_message", "message": text}))
        with path.open("a") as file:
            for kind, payload in entries:
                now = datetime.now(UTC).isoformat()
                print(json.dumps({"timestamp": now, "type": kind, "payload": payload}), file=file)

    stop_companions(server.home)  # The next service is started with this test's key.
    say("b", project, "Said before the install.")
    cli("capture", "exclude", "--project", tmp_path / "hidden")
    cli("install", "codex")
    cli("capture", "pause")
    say("b", project, "Said during a pause.")
    cli("capture", "resume")
    say("a", tmp_path / "hidden", "Said in an excluded project.")
    say("b", project, choice := "We decided to use PostgreSQL as the database.")

    assert eventually(lambda: texts(mem.records())) == [choice]
    assert texts(store.scope(user="ana").inspect().recall("said", layers=["episodic"])) in (
        [],
        [choice],
    )
    cli("capture", "include", "--project", tmp_path / "hidden")
    cli("uninstall", "codex")


def test_openclaw_is_followed_through_its_sqlite_log_without_its_heartbeats(
    cli, store, server, user_folder, eventually
):
    def say(text, at=None):
        number = database.execute("SELECT count(*) FROM transcript_events").fetchone()[0]
        message = {"role": "user", "content": [{"type": "text", "text": text}]}
        entry = {"type": "message", "id": f"m{number}", "message": message}
        row = [number, json.dumps(entry), at or datetime.now(UTC).isoformat()]
        database.execute("INSERT INTO transcript_events VALUES ('s', ?, ?, ?)", row)

    stop_companions(server.home)  # The next service is started with this test's key.
    personal = store.scope(user="ana")
    path = put(user_folder / ".openclaw/agents/main/agent/openclaw-agent.sqlite", None)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, created_at)")
        say("Said before the install.", at="2020-01-01T00:00:00Z")
        cli("install", "openclaw")
        say(choice := "We decided to use PostgreSQL as the database.")
        assert eventually(lambda: texts(personal.records())) == [choice]

        say("Read HEARTBEAT.md if it exists.")
        say("Thanks.")
        assert eventually(lambda: texts(personal.session("s").turns())[1:]) == ["Thanks."]
    cli("uninstall", "openclaw")


def test_the_doctor_finds_a_missing_program_and_a_stuck_spool(cli, user_folder, monkeypatch):
    cli("install", "claude-code")
    monkeypatch.setenv("KEEPWELL_HOME", str(user_folder / "home"))
    assert health.service_faults() == []
    assert [(one.name, one.fault) for one in health.connected_agents()] == [("claude-code", None)]

    settings = user_folder / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(sys.executable, "/gone/python"))
    os.utime(put(user_folder / "home/hooks/spool/old.json", "{}"), (1, 1))
    [agent], [stuck] = health.connected_agents(), health.service_faults()
    assert "/gone/python, which is gone" in agent.fault
    assert "overdue for capture: 1" in stuck


def test_the_hooks_of_release_0_1_0_are_replaced_and_none_is_doubled(cli, user_folder):
    old = {"type": "command", "command": "/old/python -P -m keepwell hook claude-code"}
    events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "PreCompact", "SessionEnd")
    hooks = {event: [{"hooks": [old]}] for event in events}
    hooks["PreToolUse"].append(json.loads(OWN_HOOK))
    path = put(user_folder / ".claude/settings.json", json.dumps({"hooks": hooks}))
    assert "no hook for SubagentStart" in health.connected_agents()[0].fault

    cli("install", "claude-code")
    assert "/old/python" not in path.read_text()
    assert path.read_text().count("hook claude-code") == len(PRODUCT.events)
    cli("uninstall", "claude-code")
    assert json.loads(path.read_text()) == {"hooks": {"PreToolUse": [json.loads(OWN_HOOK)]}}


def test_with_no_name_all_that_are_present_are_connected_after_one_question(
    cli, user_folder, monkeypatch
):
    monkeypatch.setenv("PATH", str(user_folder))
    assert "no agent was found" in cli("install").out

    put(user_folder / ".gemini/settings.json", "// Mine\n{}\n")
    put(user_folder / ".config/opencode/opencode.json", "{}")
    before = files(user_folder)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert (cli("install").status, files(user_folder)) == (1, before)

    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "set up for Gemini CLI and OpenCode" in cli("install").out
    assert cli("install", "--yes", "--json").json["changed"] == []
    cli("uninstall")
    assert files(user_folder) == before
