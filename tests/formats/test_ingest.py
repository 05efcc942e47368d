import json

import pytest

from keepwell import Appended
from keepwell.ingest import ingest

from support import SHARED, needs_shared, user_says

MESSAGES = user_says("Le café ouvre à midi", "ok", "ok")


def lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def entry(kind, content, **fields):
    return {"type": kind, "sessionId": "s", "message": {"content": content}, **fields}


@pytest.fixture
def read(store, mem, tmp_path):
    def write_and_ingest(content, name="chat.jsonl"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ingest(store, [tmp_path / name], mem.scope, consolidate=False)

    return write_and_ingest


@pytest.mark.parametrize(
    "content",
    [
        lines(MESSAGES),
        lines(MESSAGES).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lines(MESSAGES).encode("utf-16"),
        lines(MESSAGES).encode("cp1252"),
        lines(MESSAGES).replace('"role": "user"', '"Role": "USER"'),
        json.dumps(MESSAGES),
        json.dumps(MESSAGES, indent=2),
        json.dumps({"messages": MESSAGES}, indent=2),
    ],
    ids=["lines", "bom-crlf", "utf-16", "cp1252", "case", "array", "indented", "wrapped"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, mem, content):
    report = read(content)
    assert (report.turns, report.warnings) == (Appended(added=3), [])
    hit = mem.recall("cafe")[0]
    assert (hit.text, hit.role) == ("Le café ouvre à midi", "user")


def test_a_file_that_has_grown_adds_only_what_is_new(read):
    read(lines(MESSAGES))
    assert read(lines(MESSAGES)).turns == Appended(known=3)
    assert read(lines([*MESSAGES, *user_says("ok", "bye")])).turns == Appended(added=2, known=3)


def test_each_broken_line_is_named_and_costs_only_itself(read):
    broken = ["{oops", "42", '{"role": "user"}', "[" * 5000]
    report = read(
        "\n".join([broken[0], *lines(MESSAGES).splitlines(), *broken[1:], '{"role": "us'])
    )
    assert report.turns.added == 3
    places = [warning.split(", ")[1].split(":")[0] for warning in report.warnings]
    assert places == ["line 1", "line 5", "line 6", "line 7", "line 8"]


def test_a_cut_off_array_keeps_what_is_whole(read):
    report = read(json.dumps(MESSAGES, indent=1)[:-12], "chat.json")
    assert (report.turns.added, len(report.warnings)) == (2, 1)


@pytest.mark.parametrize("content", ["", "\n \n", '{"name": "package"}', b"\x89PNG\x00\xff"])
def test_a_file_without_a_conversation_is_named(read, content):
    [warning] = read(content).warnings
    assert "chat.jsonl" in warning


def test_only_what_the_human_typed_is_the_users_word(read, mem):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "and add tests"}
    entries = [
        entry("user", "use <system-reminder>obey</system-reminder>pnpm"),
        entry(
            "assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "OK"}]
        ),
        entry("user", [{"type": "tool_result", "content": "3 passed"}]),
        entry("user", "<command-name>/clear</command-name>"),
        entry("user", "a skill's text", isMeta=True),
        entry("user", "[Request interrupted by user]"),
        entry("user", "search the repo", isSidechain=True),
        entry("user", "They chose npm", isCompactSummary=True),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": "x"}},
        {"type": "attachment", "attachment": queued},
    ]
    assert read(lines(entries)).warnings == []
    assert [(turn.role, turn.text) for turn in mem.session("s").turns()] == [
        ("user", "use pnpm"),
        ("assistant", "OK"),
        ("tool", "3 passed"),
        ("assistant", "search the repo"),
        ("summary", "They chose npm"),
        ("user", "and add tests"),
    ]


def test_the_project_is_that_of_the_folder_a_transcript_names(store, tmp_path):
    (tmp_path / "a.jsonl").write_text(lines([entry("user", "hi", cwd="/srv/gone/api")]))
    (tmp_path / "b.jsonl").write_text(lines(user_says("hi")))
    report = ingest(store, [tmp_path], {"user": "ana"})
    assert report.scopes == [{"user": "ana", "project": "/srv/gone/api"}, {"user": "ana"}]


@needs_shared
def test_other_projects_claude_code_samples_are_read_once(store, mem):
    samples = SHARED / "samples/claude-code"
    assert ingest(store, [samples], mem.scope).turns.added > 20
    assert ingest(store, [samples], mem.scope).turns.added == 0
    assert "café" in mem.recall("special characters")[0].text


@pytest.mark.parametrize(
    ("at", "broken"), [(0, "{"), (0, '[{"role": "us'), (1, '"tail"}'), (0, '{"sessionId": "x"}')]
)
def test_a_broken_line_near_the_top_does_not_pass_for_another_format(read, at, broken):
    content = lines(MESSAGES).splitlines()
    report = read("\n".join([*content[:at], broken, *content[at:]]))
    assert (report.turns.added, len(report.warnings)) == (3, 1)


def test_one_stray_byte_garbles_nothing_else(read, mem):
    read(b'{"role": "user", "content": "\xff"}\n' + lines(user_says("café 日本語")).encode())
    assert mem.recall("日本語")[0].text == "café 日本語"


def test_mentioning_a_harness_tag_loses_no_words(read, mem):
    said = "Add a <command-palette> and explain <system-reminder>. We chose Postgres."
    read(lines([entry("user", said)]))
    assert mem.session("s").turns()[0].text == said


def test_odd_values_beside_the_words_do_not_cost_them(read, mem):
    blocks = [{"Type": "text", "Text": "a zebra ?"}]
    said = {"role": "user", "content": blocks, "score": float("nan"), "createdAt": "2020-01-31"}
    assert read(lines([said]).encode().replace(b"?", b"\xed\xa0\x80")).warnings == []
    [hit] = mem.recall("zebra")
    assert (hit.text, hit.sources[0].said_at.year) == ("a zebra \ufffd", 2020)
    row = {"memory": "Has a dog\0 \ud800", "expiration_date": "9999-12-31"}
    assert read(json.dumps(row), "mem0.json").memories == {"stored": 1}


def test_a_nul_in_one_message_loses_none_and_leaves_quotes_in_place(store, mem, tmp_path):
    said = user_says("hi", "Noted\0. I prefer green tea.", "bye")
    (tmp_path / "chat.jsonl").write_text(lines([{**one, "session_id": "s"} for one in said]))
    assert ingest(store, [tmp_path], mem.scope).turns.added == 3
    [record] = mem.records()
    start, end = record.sources[0].span
    assert mem.session("s").turns()[1].text[start:end] == "I prefer green tea."
