import json
from io import BytesIO
from pathlib import Path

import pytest

from keepwell.formats import json_document
from keepwell.formats.detect import read_file
from keepwell.formats.items import Problem, Remembered, Said

ROWS = {"count": 3, "results": [{"memory": text} for text in ("tea", "Oslo", "pnpm")]}


def events(kind, content):
    found = read_file(BytesIO(content.encode()), Path("export.json"))
    return [event for event in found if isinstance(event, kind)]


def letta(role, text):
    return {"agents": [{"messages": [{"role": role, "content": text}]}], "blocks": []}


def chatgpt(role, text):
    content = {"content_type": "Text", "parts": [text]}
    return {"mapping": {"a": {"message": {"author": {"role": role}, "content": content}}}}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_row_of_a_mem0_export_costs_only_itself(indent):
    content = json.dumps(ROWS, indent=indent).replace('"Oslo"', "Oslo")
    assert [row.text for row in events(Remembered, content)] == ["tea", "pnpm"]
    assert len(events(Problem, content)) == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_a_cut_off_mem0_export_keeps_its_whole_rows(indent):
    content = json.dumps(ROWS, indent=indent).partition("pm")[0]
    assert [row.text for row in events(Remembered, content)] == ["tea", "Oslo"]
    assert ["cut off" in problem.cause for problem in events(Problem, content)] == [True]


def test_the_line_of_a_fault_inside_one_document_is_named():
    content = json.dumps(letta("user", "hello"), indent=2).replace('"hello"', "hello")
    [problem] = events(Problem, content)
    assert (problem.place, "expecting value" in problem.cause) == ("line 7", True)


@pytest.mark.parametrize("export", [letta, chatgpt])
@pytest.mark.parametrize(("role", "text"), [("User", "hello"), ("user", '{"type": "module"}')])
def test_a_users_words_survive_a_capital_role_and_looking_like_json(export, role, text):
    [turn] = events(Said, json.dumps(export(role, text)))
    assert (turn.message["role"], turn.message["content"]) == ("user", text)


# Four turns stood. The second prompt was first "npm", which the user then edited.
TREE = [
    ("a", None, "user", "hi"),
    ("b", "a", "assistant", "Hello"),
    ("c", "b", "user", "npm"),
    ("d", "b", "user", "pnpm"),
    ("e", "d", "assistant", 'Say {"role": "user", "sender": "human", "content": "x"}'),
]
STOOD = [(role, text) for own_id, _, role, text in TREE if own_id != "c"]


def chatgpt_tree(session="s", *, with_children=True):
    nodes = {}
    for own_id, parent, role, text in TREE:
        message = {"author": {"role": role}, "content": {"parts": [text]}, "metadata": {"n": 1}}
        nodes[own_id] = {"id": own_id, "message": message, "parent": parent}
        if with_children:
            nodes[own_id]["children"] = [node[0] for node in TREE if node[1] == own_id]
    return {"title": "t", "mapping": nodes, "current_node": "e", "id": session}


def chatgpt_without_children(session="s"):
    return chatgpt_tree(session, with_children=False)


def claude_ai_tree(session="s"):
    messages = [
        {"uuid": own_id, "content": [{"text": text}], "sender": role, "parent_message_uuid": parent}
        for own_id, parent, role, text in TREE
    ]
    return {
        "uuid": session,
        "name": "t",
        "current_leaf_message_uuid": "e",
        "chat_messages": messages,
    }


def letta_agent(session="s"):
    messages = [
        {"role": role, "content": [{"text": text}], "created_at": f"2026-03-0{day}"}
        for day, (role, text) in enumerate(STOOD, 1)
    ]
    blocks = [{"label": "human", "value": "Likes tea"}, {"label": "task", "value": "Ship it"}]
    return {"agents": [{"name": session, "messages": messages}], "blocks": blocks}


def plain_conversation(session="s"):
    return {"session_id": session, "messages": [{"role": r, "content": t} for r, t in STOOD]}


EXPORTS = [chatgpt_tree, chatgpt_without_children, claude_ai_tree, letta_agent, plain_conversation]


def turns(content):
    return [(e.session, e.message["role"], e.message["content"]) for e in events(Said, content)]


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("text", ["hi", "Hello", "pnpm"])
@pytest.mark.parametrize("damage", ["{}", '"{}', '"{}" and"', '"\\x{}"'])
def test_a_broken_message_costs_only_itself(export, indent, text, damage):
    clean = json.dumps([export("one"), export("two"), export("three")], indent=indent)
    before, _, after = clean.rpartition(f'"{text}"')
    for content, session in [
        (clean.replace(f'"{text}"', damage.format(text), 1), "one"),
        (before + damage.format(text) + after, "three"),
    ]:
        expected = [t for t in turns(clean) if not (t[0].startswith(session) and t[2] == text)]
        assert (turns(content), len(expected)) == (expected, 11)
        assert events(Problem, content)


@pytest.mark.parametrize("export", [chatgpt_tree, letta_agent, claude_ai_tree])
@pytest.mark.parametrize("replacement", ["", "oops"])
def test_no_lost_line_costs_two_messages_or_changes_one(export, replacement):
    lines = json.dumps(export(), indent=2).splitlines()
    for number in range(len(lines)):
        content = "\n".join([*lines[:number], replacement, *lines[number + 1 :]])
        if not events(Problem, content):  # A whole field went, and the rest is valid.
            assert json.loads(content)
            continue
        found = {turn[1:] for turn in turns(content)}
        assert len(found & {*STOOD}) >= 3, lines[number]
        # In Claude.ai only the edit's own link says that the first prompt was edited.
        assert found <= {*STOOD, ("user", "npm")}
        assert not {("user", "npm"), ("user", "pnpm")} <= found or export is claude_ai_tree


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_torn_conversation_gives_what_came_before_the_tear(export, indent):
    content = json.dumps(export(), indent=indent).partition("Say")[0]
    assert [turn[1:] for turn in turns(content)] == STOOD[:3]
    [problem] = events(Problem, content)
    assert problem.place.partition(",")[0] == f"line {len(content.splitlines())}"
    assert "cut off" in problem.cause


def test_a_letta_file_that_is_encoded_twice_is_salvaged_too():
    inner = json.dumps(letta_agent(), indent=2)
    content = json.dumps(inner.replace('"Hello"', "Hello").replace('"Ship it"', "Ship"))
    assert [turn[2] for turn in turns(content)] == ["hi", "pnpm", STOOD[3][1]]
    assert [block.text for block in events(Remembered, content)] == ["Likes tea"]
    assert len(events(Problem, content)) == 2
    assert [turn[1:] for turn in turns(json.dumps(inner).partition("Say")[0])] == STOOD[:3]


def test_a_fault_far_along_a_line_is_given_its_column():
    content = json.dumps([chatgpt_tree()] * 300 + [claude_ai_tree()]).replace('"name"', "name")
    assert events(Problem, content)[0].place == f"line 1, column {content.index('name') + 1}"


def test_a_row_is_not_kept_without_the_user_that_its_damage_hides():
    rows = [{"memory": t, "metadata": {"n": 1}, "user_id": "bo"} for t in ("tea", "Oslo")]
    content = json.dumps({"results": rows}, indent=2).replace('"metadata": {', "", 1)
    assert [(row.text, row.user) for row in events(Remembered, content)] == [("Oslo", "bo")]


def test_messages_that_a_broken_entry_quotes_are_not_taken_as_said():
    call = {"type": "tool_use", "input": plain_conversation()}
    content = json.dumps({"type": "assistant", "message": {"content": [call]}})[:-3]
    assert (turns(content), len(events(Problem, content))) == ([], 1)


@pytest.mark.parametrize("export", [chatgpt_tree, claude_ai_tree, letta_agent])
@pytest.mark.parametrize("bad", ["7", '"assistnt"'])
def test_a_message_with_a_bad_value_is_named_and_costs_only_itself(export, bad):
    content = json.dumps(export()).replace('"assistant"', bad, 1)
    assert [turn[1:] for turn in turns(content)] == [STOOD[0], *STOOD[2:]]
    [problem] = events(Problem, content)
    assert "message" in problem.place


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": 7},
        {"role": "user", "content": [{"type": "text"}]},
        {"content": "hi"},
    ],
)
def test_a_transcripts_message_without_speaker_or_words_is_named(message):
    codex = [{"type": "response_item", "payload": {"type": "message", **message}}]
    claw = [{"type": "session", "id": "s", "version": 3}, {"type": "message", "message": message}]
    for entries in (codex, claw):
        [problem] = events(Problem, "\n".join(map(json.dumps, entries)))
        assert problem.place == f"line {len(entries)}"


@pytest.mark.parametrize("indent", [None, 2])
def test_an_element_over_the_limit_costs_only_itself(indent, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_VALUE_CHARS", 100_000)
    said = [{"role": "user", "content": text} for text in ("one", "x" * 500_000, "two")]
    content = json.dumps(said, indent=indent)
    assert [turn[2] for turn in turns(content)] == ["one", "two"]
    assert ["over 100,000" in problem.cause for problem in events(Problem, content)] == [True]


@pytest.mark.parametrize("start", ["Exported on Monday\n", "\0" * 9 + "oops\n"])
def test_a_stray_first_line_costs_nothing(start):
    content = start + json.dumps([chatgpt_tree()], indent=2)
    assert [turn[1:] for turn in turns(content)] == STOOD
    assert [problem.place for problem in events(Problem, content)] == ["line 1"]


def test_a_turn_with_an_unclear_time_takes_that_of_the_turn_before():
    said = [{"role": "user", "content": "x", "timestamp": at} for at in ("1 March 2020", "1/2/20")]
    assert {e.message["timestamp"] for e in events(Said, json.dumps(said))} == {"1 March 2020"}
    assert len(events(Problem, json.dumps(said))) == 1


def test_a_torn_line_among_indented_ones_costs_only_itself():
    one, two = (json.dumps({"role": "user", "content": text}) for text in ("one", "two"))
    content = f"  {one}\n  {one[:15]}\n  {two}\n"
    assert [turn[2] for turn in turns(content)] == ["one", "two"]
    assert [problem.place for problem in events(Problem, content)] == ["line 2"]
