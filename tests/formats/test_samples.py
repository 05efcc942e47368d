"""Other projects' sample files, each against what its raw JSON says."""

import json
import re
from collections import Counter
from datetime import UTC, datetime

import pytest

from keepwell.formats.detect import find_files, read_file
from keepwell.formats.items import Problem, Remembered, Said
from keepwell.ingest import ingest

from support import SHARED, needs_shared

pytestmark = needs_shared

SAMPLES = SHARED / "samples"
HARNESS = re.compile(r"<(?:environment_context|command-|local-command-|task-notif)|Caveat: The")
PARENT = "claude-code/0a1b2c3d-4e5f-4061-8071-2a3b4c5d6e7f"
# The lines on which each role speaks, and those that are broken. Model-labelled.
TRANSCRIPTS = {
    f"{PARENT}.jsonl": {"user": [2], "assistant": [3]},
    f"{PARENT}/subagents/agent-a0ad4f44468bdf20d.jsonl": {"assistant": [1, 2], "tool": [3]},
    "claude-code/dialogue.jsonl": {
        "user": [1, 5, 7, 9],
        "assistant": [2, 4, 6, 8, 10],
        "tool": [3],
    },
    "claude-code/edge-cases.jsonl": {
        "user": [1, 3, 7, 12],
        "assistant": [2, 9],
        "tool": [5],
        "other": [18],
        "broken": [10, 11, 13, 14, 15, 16],
    },
    "claude-code/queued-commands.jsonl": {"user": [1]},
    "claude-code/record-catalogue.jsonl": {
        "user": [39, 62, 87],
        "assistant": [7, 8, 18, 19, 29, 47, 55],
        "tool": [9, 10, 30],
        "summary": [22],
        "other": [49, 60, 63],
    },
    "codex/cleanup.jsonl": {"user": [2], "assistant": [9], "tool": [5, 6, 7, 8], "broken": [1]},
    "codex/dialogue.jsonl": {
        "user": [2, 11, 13, 15, 17, 19],
        "assistant": [5, 9, 12, 14, 16, 18, 20],
        "tool": [7],
    },
    "codex/record-catalogue.jsonl": {
        "user": [4, 71, 85, 101],
        "assistant": [23, 102, 110],
        "tool": [11, 21, 28, 105, 115],
        "summary": [47, 69, 81, 89, 111],
    },
    "codex/tool-calls.jsonl": {"user": [4], "assistant": [12], "tool": [7, 9]},
    "openclaw/cleanup.jsonl": {"user": [2], "assistant": [7], "tool": [6, 9], "broken": [3]},
    "openclaw/dialogue.jsonl": {"user": [6], "assistant": [7, 9], "tool": [8, 11]},
    "openclaw/tool-calls.jsonl": {"user": [2], "assistant": [5], "tool": [4]},
}


def events(path, kind):
    with path.open("rb") as file:
        return [event for event in read_file(file, path) if isinstance(event, kind)]


def line_of(event):
    return int(re.match(r"line (\d+)", event.place)[1])


def exports(folder):
    paths = sorted((SAMPLES / folder).iterdir())
    assert paths
    for path in paths:
        raw = json.loads(path.read_bytes())
        assert events(path, Problem) == []
        yield path, json.loads(raw) if isinstance(raw, str) else raw


def turns(path):
    found = events(path, Said)
    return [(e.session, *map(e.message.get, ("id", "role", "timestamp"))) for e in found]


def test_every_transcript_among_the_samples_is_listed():
    found = {path for path in find_files([SAMPLES]) if path.suffix == ".jsonl"}
    assert found == {(SAMPLES / name).resolve() for name in TRANSCRIPTS}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_a_transcript_gives_each_turn_its_speaker_time_and_session(name):
    path, found = SAMPLES / name, {}
    lines = path.read_bytes().splitlines()
    for turn in events(path, Said):
        found.setdefault(turn.message["role"], []).append(line_of(turn))
        raw = json.loads(lines[line_of(turn) - 1])
        header = raw if "broken" in TRANSCRIPTS[name] and "codex" in name else json.loads(lines[0])
        session = raw.get("sessionId") or header.get("payload", header).get("id")
        assert turn.session == session if session else turn.session.startswith(path.stem)
        if "record-catalogue" not in name or raw["timestamp"][0].isdigit():  # Else it is blanked.
            assert turn.message["timestamp"] == raw.get("timestamp")
        assert not HARNESS.search(turn.message["content"])
    if broken := [line_of(p) for p in events(path, Problem) if p.cause.endswith("skipped")]:
        found["broken"] = broken
    assert found == TRANSCRIPTS[name]


def test_a_chatgpt_export_gives_the_visible_dialogue_on_the_way_to_its_current_node():
    prompts = []
    for path, raw in exports("chatgpt"):
        expected, node = [], raw["mapping"][raw["current_node"]]
        while message := node["message"]:
            role, content = message["author"]["role"], message["content"]
            is_text = content["content_type"] == "text" and any(content["parts"])
            if is_text and role in ("user", "assistant") and message["recipient"] == "all":
                expected.insert(
                    0, (raw["conversation_id"], node["id"], role, message["create_time"])
                )
            node = raw["mapping"][node["parent"]]
        assert [turn for turn in turns(path) if turn[2] != "tool"] == expected
        prompts.append(sum(turn[2] == "user" for turn in expected))
    assert prompts == [1, 7, 2]


def test_a_claude_ai_export_gives_every_message():
    roles = {"human": "user", "assistant": "assistant"}
    for path, raw in exports("claude-ai"):
        assert [turn for turn in turns(path) if turn[2] != "tool"] == [
            (chat["uuid"], message["uuid"], roles[message["sender"]], message["created_at"])
            for chat in (raw if isinstance(raw, list) else [raw])
            for message in chat["chat_messages"]
        ]


def mem0_rows(raw):
    return raw if isinstance(raw, list) else raw["results"]


def test_a_mem0_export_gives_every_row_its_user_and_time():
    for path, raw in exports("mem0"):
        assert [(row.text, row.user, row.said_at) for row in events(path, Remembered)] == [
            (row["memory"], row["user_id"], row.get("updated_at") or row["created_at"])
            for row in mem0_rows(raw)
        ]


def test_a_letta_file_gives_all_of_its_blocks_and_none_of_its_system_prompt():
    for path, raw in exports("letta"):
        found = events(path, Remembered)
        assert [(m.metadata["letta"]["block"], w) for m in found for w in m.text.split()] == [
            (block["label"], word) for block in raw["blocks"] for word in block["value"].split()
        ]
        assert {memory.said_at for memory in found} == {raw["created_at"]}
        [agent] = raw["agents"]
        replies = [message for message in agent["messages"] if message["role"] == "assistant"]
        assert [turn[1:] for turn in turns(path)] == [
            (reply["id"], "assistant", reply["created_at"]) for reply in replies
        ]


def test_samples_are_stored_once_with_their_speakers_and_times(store, mem):
    names = [name for name in TRANSCRIPTS if name.endswith(("dialogue.jsonl", "calls.jsonl"))]
    paths = [*(SAMPLES / name for name in names), SAMPLES / "mem0"]
    options = {"consolidate": False, "detect_project": False}
    first, again = (ingest(store, paths, mem.scope, **options) for _ in range(2))
    rows = sum(len(mem0_rows(raw)) for _, raw in exports("mem0"))
    assert (first.memories, again.memories) == ({"stored": rows}, {"duplicate": rows})
    assert again.turns.added == 0
    for name in names:
        lines = (SAMPLES / name).read_bytes().splitlines()
        expected = Counter(
            (role, datetime.fromisoformat(json.loads(lines[number - 1])["timestamp"]))
            for role, numbers in TRANSCRIPTS[name].items()
            for number in numbers
        )
        stored = mem.session(turns(SAMPLES / name)[0][0]).turns()
        assert Counter((turn.role, turn.said_at.astimezone(UTC)) for turn in stored) == expected
