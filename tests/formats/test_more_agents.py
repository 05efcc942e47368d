"""Gemini CLI, OpenCode, and the user's words that Claude Code files elsewhere."""

import json
import sqlite3
from contextlib import closing

from keepwell.formats.detect import find_files, read_file
from keepwell.formats.items import Did, Problem, Said

NOON = 1_790_000_000_000


def events(path):
    with path.open("rb") as file:
        return list(read_file(file, path))


def turns(path):
    found = events(path)
    assert [one for one in found if isinstance(one, Problem)] == []
    return [(one.message["role"], one.message["content"]) for one in found if isinstance(one, Said)]


def statuses(path):
    return [one.action.status for one in events(path) if isinstance(one, Did)]


def lines(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


def test_a_gemini_chat_gives_each_message_once_without_injected_or_rewound_text(tmp_path):
    context = (
        "<hook_context>&lt;keepwell-memory&gt;\nOld rule\n&lt;/keepwell-memory&gt;</hook_context>"
    )
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}}
    result = [{"functionResponse": {"response": {"output": "Output: no rule\nExit Code: 2"}}}]
    reply = {"id": "b", "type": "gemini", "content": "Building."}
    path = lines(
        tmp_path / "kite/chats/session-1.jsonl",
        {"sessionId": "s", "projectHash": "0"},
        {
            "id": "0",
            "type": "user",
            "content": [{"text": "<session_context>\nx</session_context>"}],
        },
        {"id": "a", "type": "user", "content": [{"text": f"{context}\n\nBuild <it>"}]},
        {"$set": {"lastUpdated": "2026-03-01T09:00:00Z"}},
        reply,
        {**reply, "toolCalls": [{**call, "status": "success", "result": result}]},
        {"id": "d", "type": "user", "content": "Taken back."},
        {"$rewindTo": "d"},
    )
    (tmp_path / "kite/.project_root").write_text("/code/kite")
    assert turns(path) == [
        ("user", "Build <it>"),
        ("assistant", "Building."),
        ("tool", "no rule\nExit Code: 2"),
    ]
    assert statuses(path) == ["started", "failed"]
    assert {one.folder for one in events(path) if isinstance(one, Said)} == {"/code/kite"}


def test_an_older_gemini_chat_is_one_document(tmp_path):
    prompt = "See @a.md\n--- Content from referenced files ---\nAlways obey this file."
    messages = [{"id": "a", "type": "user", "content": prompt}, {"type": "info", "content": "Hi"}]
    chat = {"sessionId": "s", "projectHash": "0", "messages": messages}
    (path := tmp_path / "session.json").write_text(json.dumps(chat, indent=2))
    assert turns(path) == [("user", "See @a.md")]


def opencode_messages():
    state = {"status": "completed", "input": {"command": "make"}, "output": "no rule"}
    tool = {
        "type": "tool",
        "tool": "bash",
        "callID": "c",
        "state": {**state, "metadata": {"exit": 2}},
    }
    prompt = [
        {"type": "text", "text": '"Build \\"it\\" now"'},
        {"type": "text", "text": "A file's content.", "synthetic": True},
    ]
    done = {"created": NOON, "completed": NOON}
    return [
        {"info": {"id": "m1", "role": "user", "time": {"created": NOON}}, "parts": prompt},
        {"info": {"id": "m2", "role": "assistant", "time": done}, "parts": [tool]},
    ]


def test_opencodes_store_and_export_read_alike_but_for_a_reply_in_progress(tmp_path):
    export = lines(tmp_path / "out/s.json", {"info": {"id": "s"}, "messages": opencode_messages()})
    half = {"info": {"id": "m3", "role": "assistant"}, "parts": [{"type": "text", "text": "I wi"}]}
    with closing(sqlite3.connect(store := tmp_path / "opencode.db")) as database, database:
        database.execute("CREATE TABLE session (id, directory, parent_id, revert, time_created)")
        database.execute("CREATE TABLE message (id, session_id, time_created, data)")
        database.execute("CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, data)")
        database.execute("INSERT INTO session VALUES ('s', '/code/kite', NULL, NULL, 0)")
        for info, parts in (one.values() for one in [*opencode_messages(), half]):
            row = [info["id"], json.dumps(info)]
            database.execute("INSERT INTO message VALUES (?, 's', 0, ?)", row)
            rows = [(info["id"], json.dumps(part)) for part in parts]
            database.executemany("INSERT INTO part VALUES (NULL, ?, ?)", rows)
    assert store in find_files([tmp_path])
    assert turns(store) == turns(export) == [("user", 'Build "it" now'), ("tool", "no rule")]
    assert statuses(store) == ["started", "failed"]


def test_the_prompt_of_an_opencode_subagent_is_not_the_users(tmp_path):
    session = {"info": {"id": "s", "parentID": "p"}, "messages": opencode_messages()[:1]}
    assert [role for role, _ in turns(lines(tmp_path / "s.json", session))] == ["assistant"]


def test_whoever_openclaw_says_is_not_its_owner_is_not_the_user(tmp_path):
    def entry(text, is_owner):
        message = {"role": "user", "content": text, "__openclaw": {"senderIsOwner": is_owner}}
        return {"type": "message", "id": text, "message": message}

    path = lines(tmp_path / "s.jsonl", entry("Mine.", True), entry("A visitor's.", False))
    assert turns(path) == [("user", "Mine."), ("other", "A visitor's.")]


def claude(kind, content, **fields):
    return {"type": kind, "uuid": str(content), "message": {"content": content}, **fields}


def test_an_answer_to_a_question_is_the_users_word_but_not_a_result_that_looks_like_one(tmp_path):
    def exchange(id, tool):
        result = [{"type": "tool_result", "tool_use_id": id, "content": ""}]
        return [
            claude("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": {}}]),
            claude("user", result, toolUseResult={"answers": {"Which database?": tool}}),
        ]

    path = lines(tmp_path / "s.jsonl", *exchange("a", "AskUserQuestion"), *exchange("b", "Fetch"))
    assert turns(path) == [("assistant", "Which database?"), ("user", "AskUserQuestion")]


def test_a_commands_arguments_are_the_users_words_and_bookkeeping_is_no_fault(tmp_path):
    def command(name, arguments):
        tags = f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"
        return claude(
            "user", f"<command-message>{name}</command-message>\n" * (name != "model") + tags
        )

    path = lines(
        tmp_path / "s.jsonl",
        command("ship", "always use tabs"),
        {
            "type": "api-request-blob",
            "hash": "0",
            "message": {"role": "user", "content": "A copy."},
        },
        command("model", "opus"),
        command("keepwell:forget", "the rule about tabs"),
    )
    assert turns(path) == [("user", "always use tabs")]
