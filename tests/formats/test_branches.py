"""Which branch stood. An entry is its kind, its id, which is its text too, and its parent."""

import json
from io import BytesIO
from pathlib import Path

import pytest

from keepwell.formats.detect import read_file
from keepwell.formats.items import Said


def claude_code(kind, own_id, parent):
    result = [{"type": "tool_result", "content": own_id}]
    fields = {
        "prompt": {"type": "user"},
        "reply": {"type": "assistant"},
        "result": {"type": "user", "message": {"content": result}},
        "note": {"type": "user", "isMeta": True},
        "leave": {"type": "user", "isMeta": True},
        "compact": {"type": "system", "subtype": "compact_boundary"},
        "subagent": {"type": "user", "isSidechain": True},
    }[kind]
    return {"uuid": own_id, "parentUuid": parent, "message": {"content": own_id}, **fields}


def openclaw(kind, own_id, parent):
    entry = {"id": own_id, "parentId": parent}
    if role := {"prompt": "user", "reply": "assistant", "result": "toolResult"}.get(kind):
        return {"type": "message", **entry, "message": {"role": role, "content": own_id}}
    types = {"note": "model_change", "leave": "branch_summary", "compact": "compaction"}
    return {"type": types[kind], **entry}


def claude_ai(kind, own_id, parent):
    sender = {"prompt": "human", "reply": "assistant"}[kind]
    return {"uuid": own_id, "parent_message_uuid": parent, "sender": sender, "text": own_id}


def entries(write, tree):
    for kind, own_id, parent in map(str.split, tree.split(",")):
        yield write(kind, own_id, None if parent == "-" else parent)


def stood(values):
    content = BytesIO("\n".join(map(json.dumps, values)).encode())
    found = read_file(content, Path("chat.jsonl"))
    return "".join(event.message["content"] for event in found if isinstance(event, Said))


START = "prompt a -, reply b a, prompt c b, reply d c"
DIALOGUES = {
    "a rewind": (f"{START}, prompt e b", "abe"),
    "a rewind of the first prompt": ("prompt a -, reply b a, prompt e -, reply f e", "ef"),
    "back to the earlier branch": (f"{START}, prompt e b, reply f e, prompt g d", "abcdg"),
    "a last reply on the earlier branch": (f"{START}, prompt e b, reply f d", "abcdf"),
    "a lost line": (f"{START}, prompt f e, reply g f", "abcdfg"),
    "a rewind to before a lost line": (f"{START}, prompt f e, prompt g b", "abg"),
    "a rewind to a lost line": (f"{START}, prompt f e, prompt g e", "abcdg"),
    "no links at all": ("prompt a -, reply b -, prompt c -, reply d -", "abcd"),
    "entries out of order": ("prompt a -, prompt c b, reply d c, reply b a", "acdb"),
    "an entry written twice": (f"{START}, prompt a -", "abcda"),
    "a loop": ("prompt a b, reply b a, prompt c b", "abc"),
}
TRANSCRIPTS = {
    **DIALOGUES,
    "a note at the fork": (f"{START}, note e b, prompt f e", "abf"),
    "a last note without a parent": (f"{START}, note e -", "abcd"),
    "a last note under an earlier reply": (f"{START}, note e b", "abcd"),
    "a reply to a late note": (f"{START}, note e b, reply f e, prompt g f", "abcdfg"),
    "a prompt hung on an old note": (
        "prompt a -, reply b a, note x b, prompt c b, reply d c, prompt e x",
        "abcde",
    ),
    "a note on the branch that was left": (f"{START}, note e d, prompt f e, prompt g d", "abcdg"),
    "a branch that was summed up": (f"{START}, leave e b, prompt f e", "abf"),
    "a compaction": (f"{START}, compact e -, prompt f e", "abcdf"),
    "rewinds around a compaction": (
        f"{START}, prompt e b, compact f -, prompt g f, prompt h f",
        "abeh",
    ),
    "parallel results": (f"{START}, reply e d, result f d, result g e, prompt h f", "abcdefgh"),
    "a late result": (f"{START}, result e b", "abcde"),
}


@pytest.mark.parametrize("write", [claude_code, openclaw])
@pytest.mark.parametrize("case", TRANSCRIPTS)
def test_the_path_to_a_transcripts_last_entry_stands(write, case):
    tree, expected = TRANSCRIPTS[case]
    assert stood(entries(write, tree)) == expected


@pytest.mark.parametrize("case", DIALOGUES)
def test_the_path_to_the_last_message_stands_in_an_export_without_a_leaf(case):
    tree, expected = DIALOGUES[case]
    assert stood([{"chat_messages": list(entries(claude_ai, tree))}]) == expected


def test_only_openclaw_goes_back_without_a_prompt():
    assert stood(entries(openclaw, f"{START}, leave e b")) == "ab"
    assert stood(entries(openclaw, f"{START}, note e -, prompt f e")) == "f"


def test_a_lost_link_does_not_cost_a_claude_code_session():
    assert stood(entries(claude_code, f"{START}, note e -, prompt f e")) == "abcdf"
    assert stood(entries(claude_code, f"{START}, prompt e -")) == "abcde"


def test_a_subagent_or_another_session_in_the_file_is_no_rewind():
    second = [{**e, "sessionId": "2"} for e in entries(claude_code, "prompt f -, reply g f")]
    assert stood([*entries(claude_code, f"{START}, subagent e -"), *second]) == "abcdefg"
    header = {"type": "session", "version": 3, "id": "2"}
    assert stood([*entries(openclaw, START), header, openclaw("prompt", "e", None)]) == "abcde"
