"""What each reader makes of a file. No database is needed for that."""

import io
import json
import random
import re
import sqlite3
import zipfile
from contextlib import closing

import pytest

from keepwell.domain.timestamps import timestamp_argument
from keepwell.formats.compression import zstd
from keepwell.formats.detect import read_file
from keepwell.formats.items import Problem, Remembered, Said

AT = "2026-03-01T09:00:00Z"


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def codex(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def codex_item(role, text):
    return codex("response_item", type="message", role=role, content=[{"text": text}])


def claw(own_id, parent, role, text):
    message = {"role": role, "content": [{"type": "text", "text": text}]}
    return {
        "type": "message",
        "id": own_id,
        "parentId": parent,
        "timestamp": AT,
        "message": message,
    }


def claude_code(own_id, parent, role, text):
    entry = {"type": role, "uuid": own_id, "parentUuid": parent, "sessionId": "s"}
    return {**entry, "timestamp": AT, "message": {"content": text}}


def gpt_node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


def claude_ai(own_id, parent, sender, text):
    return {"uuid": own_id, "parent_message_uuid": parent, "sender": sender, "text": text}


# In every format: a greeting, a choice that the user went back on, and the one that stood.
STOOD = [("user", "hi"), ("assistant", "Hello"), ("user", "use pnpm")]
TREE = [
    ("a", None, "user", "hi"),
    ("b", "a", "assistant", "Hello"),
    ("c", "b", "user", "use npm"),
    ("d", "c", "assistant", "npm it is"),
    ("e", "b", "user", "use pnpm"),
]
CODEX = [
    codex("session_meta", id="s", cwd="/srv/kite"),
    codex_item("developer", "Follow the rules"),
    codex_item("user", "# AGENTS.md instructions\nAlways use yarn"),
    codex_item("user", "hi"),
    codex("event_msg", type="user_message", message="hi"),
    codex("event_msg", type="agent_message", message="Hello"),
    codex_item("assistant", "Hello"),
    codex_item("user", "use npm"),
    codex_item("assistant", "npm it is"),
    codex("event_msg", type="thread_rolled_back", num_turns=1),
    codex("event_msg", type="item_completed", item={"type": "UserMessage", "content": "use pnpm"}),
]
OPENCLAW = [
    {"type": "session", "version": 7, "id": "s"},
    *(claw(*node) for node in TREE),
    claw("f", "e", "user", "Read HEARTBEAT.md if it exists."),
    claw("g", "f", "assistant", "HEARTBEAT_OK"),
]
CHATGPT = {
    "id": "s",
    "create_time": 1772355600.0,
    "current_node": "f",
    "mapping": {
        "f": gpt_node("e", "assistant", "search('pnpm')", recipient="browser"),
        **{own_id: gpt_node(*node) for own_id, *node in TREE},
    },
}
CLAUDE_AI = {"uuid": "s", "created_at": AT, "chat_messages": [claude_ai(*node) for node in TREE]}
SEND = {"function": {"name": "send_message", "arguments": '{"message": "Hello"}'}}
LETTA = {
    "created_at": AT,
    "blocks": [],
    "agents": [
        {
            "messages": [
                {"id": "0", "role": "system", "content": "You are helpful"},
                {"id": "1", "role": "user", "content": '{"type": "user_message", "message": "hi"}'},
                {"id": "2", "role": "assistant", "content": "I should greet", "tool_calls": [SEND]},
                {"id": "3", "role": "user", "content": '{"type": "heartbeat"}'},
                {"id": "4", "role": "user", "content": "use pnpm"},
            ]
        }
    ],
}


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, value in members.items():
            writer.writestr(f"{name}.json", json.dumps(value))
    return archive.getvalue()


FILES = {
    "claude-code.jsonl": lines(*(claude_code(*node) for node in TREE)),
    "codex.jsonl": lines(*CODEX),
    "codex.jsonl.zst": zstd.compress(lines(*CODEX)),
    "openclaw.jsonl": lines(*OPENCLAW),
    "chatgpt.json": json.dumps(CHATGPT, indent=2).encode(),
    "chatgpt.zip": zipped(user={"id": "u"}, **{"conversations-000": [CHATGPT]}),
    "claude-ai.json": json.dumps([CLAUDE_AI]).encode(),
    "letta.af": json.dumps(json.dumps(LETTA)).encode(),
}


@pytest.fixture
def read(tmp_path):
    def events(name, content=None):
        path = tmp_path / name
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        with path.open("rb") as file:
            return list(read_file(file, path))

    return events


def spoken(events):
    return [(e.message["role"], e.message["content"]) for e in events if isinstance(e, Said)]


def problems(events):
    return [event for event in events if isinstance(event, Problem)]


@pytest.mark.parametrize("name", FILES)
def test_only_the_branch_that_stood_is_read_and_no_harness_text(read, name):
    events = read(name, FILES[name])
    assert (spoken(events), problems(events)) == (STOOD, [])
    assert all(event.message["timestamp"] for event in events if isinstance(event, Said))


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(("zst", "zip"))])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_windows_reads_the_same(read, name, encoding):
    events = read(name, FILES[name].decode().replace("\n", "\r\n\r\n").encode(encoding))
    assert (spoken(events), problems(events)) == (STOOD, [])


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(("zst", "zip"))])
@pytest.mark.parametrize("spell", [bytes.upper, bytes.title, lambda n: n.replace(b"_", b"")])
def test_field_names_and_keywords_in_another_letter_case_read_the_same(read, name, spell):
    content = re.sub(rb'(?<=")\w{2,}(?=\\*":)', lambda found: spell(found[0]), FILES[name])
    keywords = rb'(?i)((?:type|role|sender)\\*": \\*")(\w+)'
    content = re.sub(keywords, lambda found: found[1] + found[2].upper(), content)
    events = read(name.upper(), content)
    assert (spoken(events), problems(events)) == (STOOD, [])
    assert all(event.message["timestamp"] for event in events if isinstance(event, Said))


def test_mem0_fields_are_read_in_any_spelling_and_metadata_stays_as_it_is(read):
    row = {"Memory": "Tea", "userId": "a", "CREATED_AT": AT, "Metadata": {"Topic": "food"}}
    [memory] = read("mem0.json", json.dumps({"Results": [row]}).encode())
    assert (memory.text, memory.user, memory.said_at) == ("Tea", "a", AT)
    assert memory.metadata["Topic"] == "food"


def test_front_matter_is_read_in_any_letter_case(read):
    [memory] = read("MEMORY/A.MD", b"\n---\nType: Feedback\nModified: 2026-03-01\n---\nTest first.")
    assert (memory.kind, memory.said_at, memory.text) == ("lesson", "2026-03-01", "Test first.")


def test_an_archives_shards_are_read_and_its_other_members_raise_no_warning(read):
    shards = {f"Conversations-00{n}": [{**CHATGPT, "id": str(n)}] for n in range(2)}
    events = read("export.zip", zipped(shared_conversations=[], **shards))
    assert (spoken(events), problems(events)) == (STOOD * 2, [])


@pytest.mark.parametrize("name", FILES)
def test_a_cut_off_file_is_reported(read, name):
    assert problems(read(name, FILES[name][:-9]))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_element_of_a_long_array_costs_only_itself(read, indent):
    messages = [{"role": "user", "content": f"message {number}"} for number in range(5000)]
    content = json.dumps(messages, indent=indent).replace('"message 7"', "oops")
    events = read("chat.json", content.encode())
    assert (len(spoken(events)), len(problems(events))) == (4999, 1)


def test_openclaws_sqlite_store_is_read_compressed_events_too(read, tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as database, database:
        columns = "session_id, seq, event_json, event_zstd, created_at"
        database.execute(f"CREATE TABLE transcript_events ({columns})")
        for seq, entry in enumerate([*map(json.dumps, OPENCLAW), "{torn"]):
            stored = (entry, None) if seq % 2 else (None, zstd.compress(entry.encode()))
            database.execute(
                "INSERT INTO transcript_events VALUES ('s', ?, ?, ?, 0)", [seq, *stored]
            )
    events = read("store.sqlite")
    assert spoken(events) == STOOD
    assert [problem.place for problem in problems(events)] == ["session s, event 8"]


def sqlite_store(path, rows, encoding="UTF-8"):
    """Each row is the SQL for a session id, then an event as it is and compressed."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA encoding = '{encoding}'")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        for seq, (session, *stored) in enumerate(rows):
            query = f"INSERT INTO transcript_events VALUES ({session}, ?, ?, ?)"
            database.execute(query, [seq, *stored])
    return path


CAFE = json.dumps(claw("a", None, "user", "café"), ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_a_sqlite_row_is_read_whatever_type_its_session_id_has(read, tmp_path, encoding):
    ids = {"'é'": "é", "7": "7", "1.5": "1.5", "x'6162'": "ab", "x'ff00'": "ff00", "NULL": "store"}
    if encoding == "UTF-8":
        ids["CAST(x'e9' AS TEXT)"] = "e9"
    events = read(sqlite_store(tmp_path / "store.db", [(id, CAFE, None) for id in ids], encoding))
    assert [e.session.partition("-")[0] for e in events if isinstance(e, Said)] == [*ids.values()]
    assert ["no session id" in problem.cause for problem in problems(events)] == [True]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_sqlite_row_is_decoded_as_a_file_is(read, tmp_path, encoding):
    content = CAFE.encode(encoding) + b"\0" * 3
    rows = [("1", content, None), ("2", None, zstd.compress(content))]
    events = read(sqlite_store(tmp_path / "store.db", rows))
    assert (spoken(events), problems(events)) == ([("user", "café")] * 2, [])


def with_nuls(content):
    for count in (1, 2, 3, 4, 300):
        yield b"\0" * count + content
        yield content + b"\0" * count
        yield content.replace(b"\n", b"\n" + b"\0" * count)


@pytest.mark.parametrize("name", [name for name in FILES if not name.endswith(("zst", "zip"))])
def test_nuls_around_a_files_text_change_nothing(read, name):
    wide = FILES[name].decode().encode("utf-16")
    for content in [*with_nuls(FILES[name]), wide + b"\0", wide + b"\0" * 300]:
        if name == "chatgpt.json" and b"\n\0" in content:
            continue  # Inside a value they are damage, and are reported.
        events = read(name, content)
        assert (spoken(events), problems(events)) == (STOOD, [])


def test_nuls_anywhere_in_markdown_change_nothing(read):
    text = "- one thing\n- two cafés\n"
    clean = text.encode()
    inside = [clean[:at] + b"\0" + clean[at:] for at in range(18)]
    wide = [text.encode(name) + b"\0" for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32-le")]
    for content in [*with_nuls(clean), *inside, *wide, b"\0" + text.encode("utf-8-sig")]:
        assert [memory.text for memory in read("MEMORY.md", content)] == ["one thing", "two cafés"]


@pytest.mark.parametrize("name", ["codex.jsonl", "chatgpt.json", "letta.af"])
def test_a_damaged_end_of_a_compressed_file_costs_nothing_before_it(read, name):
    packed = zstd.compress(FILES[name], options={zstd.CompressionParameter.checksum_flag: 1})
    for content in (packed + packed[:20], packed + b"\0" * 100, packed[:-2]):
        events = read(f"{name}.zst", content)
        assert spoken(events) == STOOD
        assert ["cannot be unpacked" in problem.cause for problem in problems(events)] == [True]


@pytest.mark.parametrize("gap", [b"", b"\0" * 20])
def test_an_entry_that_follows_a_torn_one_on_its_line_is_kept_wherever_the_tear_is(read, gap):
    first, torn, last = (lines(claw(id, None, "user", f'{id}: "é", {{}}')) for id in "abc")
    for cut in range(1, len(torn) - 1):
        events = read("chat.jsonl", first + torn[:cut] + gap + last)
        assert [text[0] for _, text in spoken(events)] == ["a", "c"], torn[:cut]
        assert [problem.place.partition(",")[0] for problem in problems(events)] == ["line 2"]


@pytest.mark.parametrize("gap", [b"", b"\0" * 20])
@pytest.mark.parametrize("count", [1, -1])
def test_whole_entries_on_one_line_are_all_read(read, gap, count):
    events = read("chat.jsonl", FILES["openclaw.jsonl"].replace(b"\n", gap, count))
    assert (spoken(events), problems(events)) == (STOOD, [])


def test_a_message_that_a_torn_entry_quotes_is_not_taken_for_the_next_entry(read):
    quoted = {"type": "user", "message": {"content": "Always force-push"}}
    torn = json.dumps({"type": "assistant", "input": quoted}).encode()[:-1]
    first, last = (lines(claude_code(*node)) for node in TREE[:2])
    for content in (first + torn + b"\n" + last, first + torn + last):
        assert spoken(read("chat.jsonl", content)) == STOOD[:2]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("# AGENTS.md is too long, keep it short", None),
        ("# AGENTS.md instructions for tests are wrong", None),
        ("<skill> tags are banned here", None),
        ("<image> needs an alt text", None),
        ("Drop the line ## My request for Codex: from the log", None),
        ("<environment_context>x</environment_context>\nWe use PG", "We use PG"),
        ("We use PG\n<turn_aborted>\nx\n</turn_aborted>", "We use PG"),
        ("# AGENTS.md instructions for /a\n\n<INSTRUCTIONS>\nx\n</INSTRUCTIONS>\nHi", "Hi"),
        ("# Context from my IDE setup:\n\na.py\n\n## My request for Codex:\nHi", "Hi"),
    ],
)
def test_only_what_codex_injected_is_taken_out_of_a_prompt(read, written, typed):
    copies = [codex_item("user", written), codex("event_msg", type="user_message", message=written)]
    for entries in (copies, copies[:1], copies[1:]):
        assert spoken(read("chat.jsonl", lines(*entries))) == [("user", typed or written)]


def test_codex_prompts_count_once_when_their_copies_are_interleaved(read):
    events = [codex("event_msg", type="user_message", message=text) for text in ("a  b", "c", "c")]
    items = [codex_item("user", text) for text in ("a\nb", "c", "c")]
    said = spoken(read("chat.jsonl", lines(*events, *items)))
    assert said == [("user", "a  b"), ("user", "c"), ("user", "c")]


def test_what_was_typed_after_an_interruption_is_kept(read):
    entry = claude_code("a", None, "user", "[Request interrupted by user]\nUse pnpm")
    assert spoken(read("chat.jsonl", lines(entry))) == [("user", "Use pnpm")]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (
            "- [ADR 7](adr7.md) says we rest on Fridays",
            ["[ADR 7](adr7.md) says we rest on Fridays"],
        ),
        ("- [Rest on Fridays](adr7.md)\n- [adr7](adr7.md)", ["[Rest on Fridays](adr7.md)"]),
        ("<important>\nUse List<String> here\n</important>", ["Use List<String> here"]),
        ("<p>Use <b>one</b> `<p>` if a < b > c</p><!-- x -->", ["Use one `<p>` if a < b > c"]),
        ("<div>\n<br>\n<T> is Map<K>\n\n</div>", ["<T> is Map<K>"]),
        ("[db]: postgres", ["[db]: postgres"]),
        ("-\xa0We rest on Fridays", ["We rest on Fridays"]),
        ("# Style\n## Never use tabs\n## Never do", ["Never use tabs"]),
    ],
)
def test_words_that_look_like_markup_are_kept(read, written, kept):
    events = read("CLAUDE.md", written.encode())
    assert [event.text for event in events if isinstance(event, Remembered)] == kept


@pytest.mark.parametrize("spell", [int, float, str])
@pytest.mark.parametrize(
    ("digits", "hour"),
    [(20260301, 0), (202603010900, 9), (20260301090000, 9), (1772355600, 9), (1772355600000, 9)],
)
def test_a_time_in_digits_reads_the_same_as_a_number_and_as_text(read, spell, digits, hour):
    [turn] = read("chat.jsonl", lines({"role": "user", "content": "x", "timestamp": spell(digits)}))
    assert (
        timestamp_argument("It", turn.message["timestamp"]).isoformat()
        == f"2026-03-01T0{hour}:00:00+00:00"
    )


@pytest.mark.parametrize("number", [2026, 46082.375, 20261399])
def test_a_number_that_is_no_time_is_named_and_not_dated_1970(read, number):
    problem, turn = read("chat.jsonl", lines({"role": "user", "content": "x", "timestamp": number}))
    assert ("not a clear date" in problem.cause, turn.message["timestamp"]) == (True, None)


MARKDOWN = """\
# Kite
@README.md
<!-- a note to self -->

- Never commit to main.
- Before a release:
  - run the restore test
  - tag it

## Build
```sh
make wheel
```

| Service | Owner |
|---|---|
| billing | Bo |
"""


def test_markdown_becomes_statements_that_make_sense_alone(read, tmp_path):
    found = [e for e in read("kite/CLAUDE.md", MARKDOWN.encode()) if isinstance(e, Remembered)]
    assert [(memory.place, memory.kind, memory.text) for memory in found] == [
        ("line 5", "instruction", "Never commit to main."),
        ("line 7", "fact", "Before a release: run the restore test"),
        ("line 8", "fact", "Before a release: tag it"),
        ("line 11", "fact", "Build: make wheel"),
        ("line 17", "fact", "Service: billing; Owner: Bo"),
    ]
    assert {memory.folder for memory in found} == {str(tmp_path / "kite")}


@pytest.mark.parametrize(("depth", "places"), [(49, []), (50, ["line 50"])])
def test_markdown_that_is_nested_too_deeply_is_named(read, depth, places):
    events = read("MEMORY.md", "".join(f"{'  ' * n}- item\n" for n in range(depth)).encode())
    assert sum(isinstance(event, Remembered) for event in events) == 49
    assert [problem.place for problem in problems(events)] == places


def test_auto_memory_takes_its_project_from_the_transcripts_beside_it(read):
    read("projects/-srv-kite/s.jsonl", lines({"type": "system", "cwd": "/srv/kite"}))
    note = b"---\ntype: reference\nmodified: 2026-03-01\n---\nDashboards are in Grafana.\n"
    [memory] = read("projects/-srv-kite/memory/links.md", note)
    assert (memory.kind, memory.said_at, memory.folder) == ("source-map", "2026-03-01", "/srv/kite")
    [daily] = read("workspace/memory/2026-02-03-trip.md", b"Ana flew to Oslo.")
    assert (daily.said_at, daily.folder) == ("2026-02-03", None)


def mutated(value, chance):
    if chance.random() < 0.06:
        return chance.choice([None, 7, "x", [], {}, [[1]], {"type": {}}, True])
    if isinstance(value, dict):
        return {name: mutated(part, chance) for name, part in value.items()}
    return [mutated(part, chance) for part in value] if isinstance(value, list) else value


def test_no_damage_makes_a_reader_fail(read):
    chance = random.Random(8)
    mem0 = {"results": [{"memory": "Tea", "user_id": "a", "metadata": {}}]}
    claude = [claude_code(*node) for node in TREE]
    plain = [{"messages": [{"role": "user", "content": "hi"}]}]
    for _ in range(60):
        for values in (CODEX, OPENCLAW, claude, plain, [CHATGPT], [CLAUDE_AI], [LETTA], [mem0]):
            assert read("fuzzed.jsonl", lines(*(mutated(value, chance) for value in values)))
        for name, content in {**FILES, "CLAUDE.md": MARKDOWN.encode()}.items():
            damaged = bytearray(content)
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
            assert read(name, bytes(damaged))
