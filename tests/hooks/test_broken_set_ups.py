"""One agent's trouble is reported, and holds up no other."""

import os
import time

import pytest

from keepwell.agents import health
from keepwell.agents.marks import Marks


def test_a_broken_settings_file_holds_up_no_other_agent(cli, shared_home, user_folder, monkeypatch):
    monkeypatch.setenv("PATH", str(user_folder))
    for name in (".claude", ".gemini", ".config/opencode"):
        (user_folder / name).mkdir(parents=True)
    (broken := user_folder / ".gemini/settings.json").write_text('{"a": ')
    plugin = user_folder / ".config/opencode/plugins/keepwell.js"

    for command, is_installed in ((["install", "--yes"], True), (["uninstall"], False)):
        result = cli(*command)
        assert (result.status, plugin.exists(), broken.read_text()) == (1, is_installed, '{"a": ')
        assert "Claude Code and OpenCode" in result.out
        assert str(broken) in result.err


@pytest.fixture
def marks(cli, shared_home):
    cli("install", "claude-code")
    (marks := Marks(shared_home / "hooks")).note_heard("claude-code")
    return marks


def fault():
    return next(one.fault for one in health.connected_agents() if one.name == "claude-code")


@pytest.mark.usefixtures("marks")
def test_the_doctor_notices_hooks_that_have_stopped_but_not_a_long_turn(chat, shared_home):
    os.utime(shared_home / "hooks/heard/claude-code", (time.time() - 3600,) * 2)
    chat.write("assistant", "Still working.")
    assert fault() is None
    chat.write("user", "Tidy the parser.")
    assert "stopped firing" in fault()


def test_hooks_that_were_changed_have_to_fire_again(cli, chat, marks):
    cli("install", "claude-code")
    assert marks.heard_at("claude-code")
    cli("install", "claude-code", "--agent", "scout")
    chat.write("user", "Tidy the parser.")
    assert "never fired" in fault()
