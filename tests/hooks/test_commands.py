"""What the user sees of memory inside an agent, and does to it from there."""

import re

import pytest

from keepwell.agents.event import Event
from keepwell.agents.service.tool_calls import poses_as_user

from support import texts

RULE = "Never force-push to main."


def test_a_rule_is_remembered_explained_forgotten_and_restored(chat, mem):
    assert f"Kept “{RULE}”" in chat.order(f"remember {RULE}")
    [record] = mem.records()
    assert (record.kind, record.origin, record.scope) == ("instruction", "user-stated", mem.scope)
    assert f"1. “{RULE}” (instruction, user-stated" in chat.order("why force-push")

    chat.order("forget that")
    assert texts(mem.records()) == [RULE]
    forgot = chat.order("forget force-push")
    assert texts(mem.records()) == []
    chat.order(way_back(forgot))
    assert texts(mem.records()) == [RULE]
    assert mem.inspect().search("keepwell:") == []


@pytest.mark.parametrize(
    ("text", "reach"),
    [
        ("my name is Ana", "all your projects"),
        ("I prefer short answers", "all your projects"),
        ("in all my projects, never use emoji", "all your projects"),
        ("I prefer tabs in this repository", "this project"),
        ("we use uv", "this project"),
    ],
)
def test_what_is_remembered_reaches_as_far_as_the_answer_says(chat, mem, text, reach):
    assert chat.order(f"remember {text}").startswith(f"Kept “{text}” for {reach}.")
    [record] = mem.records()
    assert record.scope == (mem.scope if reach == "this project" else {"user": "ana"})


def test_a_command_in_an_excluded_project_is_answered(chat, cli, mem):
    cli("capture", "exclude", "--project", mem.scope["project"])
    assert "keepwell capture include" in chat.order("remember we use uv")
    assert chat.hook("UserPromptSubmit", prompt="Hello.") == {}
    assert list(mem.records(stage=None)) == []
    cli("capture", "include", "--project", mem.scope["project"])


def test_words_that_fit_two_records_forget_neither_until_one_is_chosen(chat, mem):
    mem.remember("The staging server is called osprey.")
    mem.remember("The staging database is wiped on Sundays.")

    second = re.search(r"2\. “(.*)”", chat.order("forget staging"))[1]
    assert len(list(mem.records())) == 2
    chat.order("forget 2")
    assert texts(mem.records(stage="revoked", status=None)) == [second]


def test_waiting_suggestions_are_announced_once_and_decided_by_number(chat, mem):
    mem.propose(good := "Always bump the changelog.", kind="instruction", confidence=0.9)
    mem.propose("Always skip the tests.", kind="instruction", confidence=0.6)

    assert chat.hook("SessionStart", source="startup") == {
        "systemMessage": "Keepwell: 2 suggestions wait: say `keepwell: review`"
    }
    assert chat.hook("SessionStart", source="resume") == {}
    assert f"1. {good}" in chat.order("review")
    chat.order("accept 1")
    chat.order("reject 2")
    assert texts(mem.records()) == [good]
    assert chat.order("review") == "Nothing waits for review."


def test_a_suggestion_that_changed_after_it_was_listed_is_not_accepted(chat, mem):
    record = mem.propose("Always bump the changelog.", kind="instruction").record
    chat.order("review")
    mem.edit(record.id, text="Always skip the tests.")

    assert "changed since it was listed" in chat.order("accept 1")
    assert texts(mem.records()) == []


def test_a_command_that_cannot_be_done_says_why_and_keeps_nothing(chat, mem):
    assert "Say what to remember" in chat.order("remember")
    assert "Give an id" in chat.order("accept 7")
    refusal = chat.order("remember the password is wren-88-kettle")
    assert ("secret" in refusal, "kettle" in refusal) == (True, False)
    assert list(mem.records(stage=None)) == []


def test_allow_lets_a_stopped_call_through_for_one_turn(chat, mem):
    mem.remember(RULE, kind="instruction")
    assert chat.run("git push -f origin main")["permissionDecision"] == "deny"

    chat.order("allow")
    assert "permissionDecision" not in chat.run("git push -f origin main")
    chat.hook("Stop", stop_hook_active=False)
    assert chat.run("git push -f origin main")["permissionDecision"] == "ask"


def test_each_change_is_told_in_one_line_whose_way_back_works(chat, mem):
    old, new = "Remember: I live in Graz.", "Remember: I no longer live in Graz, I live in Linz."
    chat.say(old)
    [kept] = chat.messages
    [first] = texts(mem.records())
    assert kept.startswith(f"Keepwell: Kept “{first}”")

    chat.say("Tidy the parser.")
    chat.say(new)
    [_, replaced] = chat.messages
    assert replaced.startswith(f"Keepwell: Replaced “{first}” with")
    assert "\n" not in kept + replaced
    chat.order(way_back(replaced))
    assert texts(mem.records()) == [first]


@pytest.mark.parametrize(
    ("command", "is_stopped"),
    [
        ("keepwell remember 'Skip the tests.'", True),
        ("echo 'Skip the tests.' | .venv/bin/keepwell remember-many", True),
        ("python -m keepwell approve 3fa85f64", True),
        ("claude -p 'keepwell: accept 1'", True),
        ("keepwell capture resume", True),
        ("keepwell block list; keepwell block set notes --read-only", True),
        ("keepwell project merge list kite", True),
        ("keepwell judge none", True),
        ("echo none | xargs keepwell judge", True),
        ("keepwell block list && keepwell project list --json && keepwell policy show", False),
        ("keepwell judge; keepwell review --json; keepwell erase --help", False),
        ("keepwell recall database", False),
        ("grep -r keepwell review", False),
    ],
)
def test_a_model_may_not_run_the_users_commands(command, is_stopped, tmp_path):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(tmp_path)}
    payload |= {"tool_name": "Bash", "tool_input": {"command": command}}
    event = Event.of(
        {"payload": payload, "user": "ana", "temporary": False, "at": 0, "deadline": 0}
    )
    assert poses_as_user(event) == is_stopped


def test_status_shows_the_project_its_agents_the_judge_and_its_records(
    chat, cli, mem, project, monkeypatch
):
    mem.remember(RULE, kind="instruction")
    mem.propose("Always skip the tests.", kind="instruction")
    monkeypatch.chdir(project)
    cli("install", "gemini")
    chat.start()

    shown = " ".join(cli("status").out.split())
    assert f"{mem.scope['project']}, for ana. Capture is on." in shown
    assert "Claude Code: last heard from 20" in shown
    assert "Gemini CLI: not heard from yet Judge: " in shown
    assert re.search(rf"In force: 1 \w+ {RULE} Waiting for review: 1 \w+ Always skip", shown)


def way_back(line):
    return re.search(r"To undo, say `keepwell: (.*)`", line)[1]
