import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import suppress

import psutil
import psycopg
import pytest

from keepwell.agents.hook.paths import home_path
from keepwell.db.embedded.home import Home

from support import run_keepwell, texts


def services(chat):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_service = "keepwell.agents.service" in process.cmdline()
            if is_service and process.cwd() == str(chat.settings["KEEPWELL_HOME"] / "hooks"):
                found.append(process)
    # A process that is about to run git looks like its parent for a moment.
    return [one for one in found if one.ppid() not in {other.pid for other in found}]


def patiently(chat, event, **fields):
    chat.settings["KEEPWELL_HOOK_WAIT"] = 60
    try:
        return chat.hook(event, **fields)
    finally:
        chat.settings["KEEPWELL_HOOK_WAIT"] = ""


def test_a_cold_or_hung_service_or_store_warns_and_is_caught_up(lone_chat, mem, server, eventually):
    chat = lone_chat
    mem.remember("Answer in British English.", pinned=True)

    def is_stored(text):
        return texts(mem.session(chat.id).turns()).count(text) == 1

    with psycopg.connect(server.owner_url()) as owner:
        owner.execute("LOCK TABLE keepwell.scopes")
        assert "still starting" in chat.hook("SessionStart", source="startup")["systemMessage"]
        assert "catch up" in chat.hook("UserPromptSubmit", prompt="Store hung.")["systemMessage"]
    eventually(lambda: is_stored("Store hung."))
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    assert "British" in patiently(chat, "PreToolUse", **call)["additionalContext"]

    [service] = services(chat)
    service.send_signal(signal.SIGSTOP)
    chat.write("assistant", "Service hung.")
    try:
        assert "catch up" in chat.hook("SessionStart", source="compact")["systemMessage"]
        spool = chat.settings["KEEPWELL_HOME"] / "hooks/spool"
        assert chat.settings["KEEPWELL_API_KEY"] not in "".join(
            map(type(spool).read_text, spool.iterdir())
        )
    finally:
        service.kill()
    eventually(lambda: not services(chat))

    # The socket of a killed process can outlive it by a moment.
    eventually(lambda: "British" in str(patiently(chat, "UserPromptSubmit", prompt="Go on.")))
    eventually(lambda: is_stored("Service hung.") and not list(spool.iterdir()))
    assert is_stored("Store hung.")


def test_fifty_hooks_with_some_killed_leave_one_private_service_that_stop_ends(
    lone_chat, eventually
):
    chat, home = lone_chat, lone_chat.settings["KEEPWELL_HOME"]
    hooks = []
    for number in range(50):
        hook = subprocess.Popen(
            chat.command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=chat.environment
        )
        with hook.stdin:
            hook.stdin.write(chat.payload("Stop").encode())
        hooks.append(hook)
        if number % 5 == 4:
            hooks[number - 3].kill()
    assert {hook.wait() for hook in hooks} <= {0, -signal.SIGKILL}
    assert patiently(chat, "Stop") == {}
    assert len(services(chat)) == 1
    assert stat.S_IMODE((home / "hooks").stat().st_mode) == 0o700
    assert stat.S_IMODE((home / "hooks/service.sock").stat().st_mode) == 0o600

    assert run_keepwell("stop", KEEPWELL_HOME=home).stdout == "Stopped.\n"
    eventually(lambda: not services(chat))


def test_the_service_runs_the_schedule_and_exits_when_idle(lone_chat, mem, eventually):
    mem.session("old").append([{"role": "user", "content": "We decided to use PostgreSQL."}])
    lone_chat.settings["KEEPWELL_IDLE_SECONDS"] = 1
    assert patiently(lone_chat, "Stop") == {}
    eventually(lambda: not services(lone_chat))
    assert texts(mem.records()) == ["We decided to use PostgreSQL."]


def test_a_store_that_is_down_is_named_in_a_warning(new_chat, tmp_path):
    chat = new_chat(KEEPWELL_URL=f"postgresql:///none?host={tmp_path}")
    assert "this step has no memory" in chat.hook("UserPromptSubmit", prompt="Hi")["systemMessage"]


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["claude-code"], ""),
        (["claude-code"], "[1"),
        (["claude-code"], '{"hook_event_name": 3}'),
        (["claude-code"], '{"hook_event_name": "Stop", "session_id": "s"}'),
        (["claude-code", "--nonsense"], "{}"),
        ([], "{}"),
    ],
)
def test_bad_input_or_an_unusable_home_gives_a_warning_and_status_0(arguments, stdin, tmp_path):
    (tmp_path / "file").touch()
    done = run_keepwell("hook", *arguments, stdin=stdin, KEEPWELL_HOME=tmp_path / "file/home")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout).keys() == {"systemMessage"}


def test_the_hook_imports_nothing_beyond_json_and_socket():
    script = (
        "import json, socket, sys, time; before = set(sys.modules);"
        "import keepwell.cli, keepwell.agents.hook.client;"
        "print([name for name in set(sys.modules) - before if not name.startswith('keepwell')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.parametrize("uid", [0, 1000])
@pytest.mark.parametrize("data", ["", "relative", "/srv/data"])
@pytest.mark.parametrize("setting", ["", "~/kw", "here/../link/kw"])
def test_the_hook_and_the_store_agree_on_the_home(uid, data, setting, user_folder, monkeypatch):
    (user_folder / "link").symlink_to(user_folder.parent)
    monkeypatch.setattr(os, "geteuid", lambda: uid)
    monkeypatch.setenv("HOME", str(user_folder))
    monkeypatch.setenv("XDG_DATA_HOME", data)
    monkeypatch.setenv("KEEPWELL_HOME", setting)
    assert home_path() == str(Home().path)
