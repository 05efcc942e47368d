import pytest

from keepwell.agents.capture.transcript import Position
from keepwell.agents.products.claude_code import PRODUCT
from keepwell.agents.service.injection import Injection
from keepwell.domain import marker
from keepwell.formats.items import Problem

from support import tables_holding, texts

CHOICE = "We decided to use PostgreSQL as the database."
WRONG_WRITE = "sqlite3 bookings.db 'INSERT INTO bookings VALUES (1)'"


def stored(mem, chat):
    return texts(mem.session(chat.id).turns())


def test_a_choice_outlives_compaction_stops_a_wrong_write_and_reaches_the_next_agent(
    new_chat, tmp_path
):
    chat = new_chat("--agent", "builder")
    assert chat.start() == ""
    chat.say(f"{CHOICE} For now, don't touch the vendor folder.")
    chat.say("Now add the booking form.")

    restored = chat.compact("Summary: we chose MongoDB, and are adding a form.")
    assert CHOICE in restored
    assert "vendor folder" in restored
    assert "MongoDB" not in restored
    assert marker.without_injected(restored) == ""

    assert chat.run("pytest -q") == {}
    stopped = chat.run(WRONG_WRITE)
    assert stopped["permissionDecision"] == "deny"
    assert CHOICE in stopped["permissionDecisionReason"]
    assert chat.run(WRONG_WRITE)["permissionDecision"] == "ask"
    chat.hook("SessionEnd", reason="other")

    next_day = new_chat("--agent", "reviewer")
    opening = next_day.start()
    assert CHOICE in opening
    assert "vendor folder" not in opening
    assert next_day.run(WRONG_WRITE)["permissionDecision"] == "deny"

    elsewhere = new_chat(folder=tmp_path / "heron")
    assert elsewhere.start() == ""
    assert elsewhere.run(WRONG_WRITE) == {}


@pytest.mark.parametrize(
    "choice",
    [
        "let's use postgres for the database",
        "go with MySQL, not mongo",
        "db should be postgres",
        "postgres it is",
    ],
)
def test_a_casual_choice_reaches_the_next_agent_and_stops_its_wrong_write(new_chat, choice):
    chat = new_chat()
    chat.say(choice)
    assert choice in chat.compact("A summary.")

    next_day = new_chat("--agent", "reviewer")
    assert choice in next_day.start()
    assert next_day.run(WRONG_WRITE)["permissionDecision"] == "deny"


def test_nothing_is_injected_twice_until_the_context_is_emptied(chat, mem):
    mem.remember("Answer in British English.", pinned=True)
    mem.remember("The staging server is called osprey.")
    assert "British" in chat.start()

    injected = chat.say("What is the staging server called?", "The staging server is osprey.")
    assert "called osprey" in injected
    assert "British" not in injected
    assert chat.say("What is the staging server called?") == ""
    assert chat.start("resume") == ""
    assert "British" in chat.compact("A summary.")


def test_a_models_claim_is_mentioned_but_stops_nothing(chat, mem):
    chat.start()
    mem.propose(CHOICE, kind="decision")
    answer = chat.run(WRONG_WRITE)
    assert answer.keys() == {"additionalContext"}
    assert "appears to go against" in answer["additionalContext"]


def test_a_rule_about_a_folder_is_not_about_the_folders_above_the_project(chat, mem, project):
    mem.remember(f"Never edit the {project.name} folder.")

    def decision(path):
        answer = chat.hook("PreToolUse", tool_name="Write", tool_input={"file_path": str(path)})
        return answer.get("permissionDecision")

    assert decision(project / "app.py") is None
    assert decision(project / project.name / "app.py") == "deny"


def test_a_revoked_choice_does_not_come_back_after_compaction(chat, mem):
    chat.say(CHOICE)
    [record] = mem.records()
    mem.revoke(record.id)
    assert "PostgreSQL" not in chat.compact("A summary.")


def test_a_replaced_choice_does_not_come_back_after_compaction(chat, mem):
    chat.say(CHOICE, "The database is PostgreSQL, then.")
    [record] = mem.records()
    mem.remember("We use MySQL as the database.", kind="decision", supersedes=record.id)
    injected = chat.compact("A summary.") + chat.say("Which database do we use?")
    assert "MySQL" in injected
    assert "PostgreSQL" not in injected


def test_a_prompt_is_stored_once_however_far_the_transcript_lags(new_chat, mem, eventually):
    chat = new_chat()
    chat.hook("UserPromptSubmit", prompt=CHOICE)
    assert CHOICE in new_chat().start()

    chat.write("user", CHOICE)
    chat.write("assistant", "Noted.")
    assert eventually(lambda: stored(mem, chat)[1:]) == ["Noted."]
    chat.say(CHOICE, "You said so.")
    assert stored(mem, chat) == [CHOICE, "Noted.", CHOICE, "You said so."]


def test_ingesting_a_transcript_does_not_repeat_a_prompt_that_came_early(chat, mem, cli):
    chat.hook("UserPromptSubmit", prompt=CHOICE)
    chat.hook("Stop")
    chat.write("user", CHOICE)
    chat.write("assistant", "Noted.")
    chat.hook("Stop")
    assert cli("ingest", chat.transcript, "--json").json["turns"]["known"] == 2
    assert stored(mem, chat) == [CHOICE, "Noted."]


def test_only_new_lines_are_read_and_a_broken_one_is_reported_once(chat, mem):
    chat.write("assistant", "One.")
    with chat.transcript.open("a") as file:
        file.write('{"type": broken\n{"type": "assistant", "uuid": "u", "message": {"con')
    assert "not valid JSON" in chat.hook("Stop")["systemMessage"]
    with chat.transcript.open("a") as file:
        file.write('tent": "Two."}, "timestamp": "soon"}\n')
    assert chat.hook("Stop") == {}
    assert stored(mem, chat) == ["One.", "Two."]


def test_a_rewritten_transcript_is_read_from_its_start(chat):
    chat.write("user", "One.")
    first = PRODUCT.read(chat.transcript, chat.id, Position())
    assert PRODUCT.read(chat.transcript, chat.id, first.end) is None
    chat.transcript.unlink()
    chat.write("user", "Another, which is longer.")
    [said] = PRODUCT.read(chat.transcript, chat.id, first.end).events
    assert said.message["content"] == "Another, which is longer."


def test_what_is_said_during_a_pause_is_never_stored(chat, store, mem, cli, eventually):
    mem.remember("We release on Tuesdays.")
    assert cli("capture", "pause", "--json").json["paused"]
    chat.say("Said in private.")
    cli("capture", "resume")
    chat.say("Said in public.", "Heard.")
    assert stored(mem, chat) == ["Said in public.", "Heard."]
    traced = store.scope(**mem.scope, session=chat.id).traces
    assert [trace.query for trace in eventually(traced)] == ["Said in public."]


def test_a_temporary_conversation_leaves_nothing(new_chat, mem, server, cli):
    by_prompt, by_setting, by_command = new_chat(), new_chat(KEEPWELL_TEMPORARY=1), new_chat()
    for chat in (by_prompt, by_setting, by_command):
        chat.say("We decided to call the release Quillwort.")
    told = by_prompt.hook("UserPromptSubmit", prompt="keepwell: temporary")
    assert "temporary" in told["systemMessage"]
    assert cli("capture", "temporary", by_command.id, "--project", mem.scope["project"]).status == 0
    for chat in (by_prompt, by_setting, by_command):
        chat.say("Quillwort ships on Friday.")
    assert tables_holding(server.owner_url(), "Quillwort") == []


def test_the_hooks_stay_out_of_an_excluded_project(chat, mem, cli, project, monkeypatch):
    mem.remember("Answer in British English.", pinned=True)
    monkeypatch.chdir(project)
    assert cli("capture", "exclude", "--json").json["excluded"] == [mem.scope["project"]]
    assert chat.say("Said in private.") == ""
    cli("capture", "include")
    assert "British" in chat.say("Said in public.", "Heard.")
    assert stored(mem, chat) == ["Said in public.", "Heard."]


def test_keepwells_own_extraction_is_neither_captured_nor_briefed(new_chat, mem):
    mem.remember("Answer in British English.", pinned=True)
    chat = new_chat(KEEPWELL_EXTRACTING=1)
    assert chat.say(CHOICE) == ""
    assert stored(mem, chat) == []


def test_what_is_over_the_limit_comes_on_a_later_page():
    items = [f"- {number} {'🪁' * 400}" for number in range(20)] + ["- " + "x" * 20_000]
    shown, pages = [], []
    for _ in range(3):
        page = Injection(shown)
        for item in items:
            page.add("Pinned:", item)
        shown += page.added
        pages.append(page.text)
    assert all(len(text.encode("utf-16-le")) // 2 <= 10_000 for text in pages)
    assert [sum(item[:50] in text for text in pages) for item in items] == [1] * len(items)


def test_a_torn_line_does_not_cost_the_entry_that_was_written_after_it(tmp_path):
    whole = '{"type": "user", "uuid": "b", "message": {"content": "We use pnpm"}}'
    (path := tmp_path / "chat.jsonl").write_text(f"{whole[:45]}{whole}\n\n")
    problem, said = PRODUCT.read(path, "s", Position()).events
    assert isinstance(problem, Problem)
    assert said.message["content"] == "We use pnpm"
