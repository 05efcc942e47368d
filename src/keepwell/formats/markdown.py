"""Memory kept as Markdown: MEMORY.md, CLAUDE.md, AGENTS.md, daily notes and topic files."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from keepwell.domain.marker import without_injected
from keepwell.formats import chat_logs
from keepwell.formats.charsets import NOT_TEXT, PADDING, UNDECODED, text_stream
from keepwell.formats.fields import Fields
from keepwell.formats.items import (
    Event,
    JsonEntry,
    PassedOver,
    Problem,
    Remembered,
    keyword,
    mapping,
    said,
    string,
)
from keepwell.formats.json_document import MAX_VALUE_CHARS
from keepwell.formats.json_stream import read_values
from keepwell.formats.plain import StableIds, session_of_file

MAX_CHARS = 2_000_000

_MAX_NESTING = 100  # A list takes two levels. The parser drops what is deeper.
_RULE_FILES = ("claude.md", "claude.local.md", "agents.md")
_MEMORY_FILES = ("memory.md", "user.md", "dreams.md", *_RULE_FILES)
_KINDS = {"user": "identity", "feedback": "lesson", "reference": "source-map"}
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\s*[\w-]+:)(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_SETTING = re.compile(r"^[ \t]*(\w+):[ \t]*['\"]?([^'\"\n]*)", re.MULTILINE)
_OUR_PART = re.compile(
    r"<!-- keepwell[: ]*(?:begin|start).*?(?:<!-- keepwell[: ]*end.{0,200}?-->|\Z)", re.S | re.I
)
# An import or a link that only names a file. Any other words may be in no other place.
_POINTER = re.compile(r"@\S+|\[[\w./-]+\]\([^):]+\.md\)", re.ASCII)
_TAG = r"</?([\w-]+)(?:\s[^<>]*)?/?>"
_MARKUP = re.compile(
    rf"`[^`\n]*`|(<!--.*?(?:-->|\Z)|^(?>[ \t]*{_TAG})+[ \t]*$)|{_TAG}", re.S | re.M
)
_RULE = re.compile(
    r"(?:[*_]*+\w++:[*_]*+ )?[*_]*+(?:always|never|do not|don't|avoid|prefer)\b", re.I
)


def is_memory_file(path: Path) -> bool:
    """Whether a Markdown file that lies in a folder is memory, and not some other document."""
    in_rules = path.parent.parts[-2:] == (".claude", "rules")
    return path.name.lower() in _MEMORY_FILES or path.parent.name.lower() == "memory" or in_rules


def read(file: BinaryIO, path: Path) -> Iterator[Event]:
    """The turns of a conversation, or else one memory for each paragraph, item and table row."""
    with text_stream(file) as stream:
        text = stream.read(MAX_VALUE_CHARS + 1)
    size = len(text)
    # Pasted text often has no-break spaces, after which a list's dash would be no dash.
    text = text.replace("\x00", "").replace("\xa0", " ").strip(PADDING)
    lines = text.split("\n")
    is_chat = path.name.lower() not in _MEMORY_FILES and chat_logs.recognises(lines)
    if size > (limit := MAX_VALUE_CHARS if is_chat else MAX_CHARS):
        yield Problem(None, f"over {limit:,} characters; skipped")
    elif UNDECODED in text:
        line = text.partition(UNDECODED)[0].count("\n") + 1
        yield Problem(None, f"line {line} holds {NOT_TEXT}")
    elif not text.strip():
        yield Problem(None, "the file is empty; skipped")
    else:
        yield from chat_logs.read(lines, path) if is_chat else _memories(text, path)


def _memories(text: str, path: Path) -> Iterator[Event]:
    front = _FRONT_MATTER.match(text)
    settings = Fields(_SETTING.findall(front[1]) if front else ())
    dated = re.match(r"\d{4}-\d\d-\d\d", path.name)
    said_at = settings.get("modified") or (dated and dated.group()) or path.stat().st_mtime
    if path.name.lower() == "dreams.md":  # Generated from other notes, so it is no source.
        own_id = StableIds().next(text)
        yield said(
            "line 1",
            session_of_file(path),
            "summary",
            text,
            id=own_id,
            at=said_at,
            agent="openclaw",
        )
        return

    folder = _folder_of(path)
    body = _blank(text[: front.end()]) + text[front.end() :] if front else text
    body = _OUR_PART.sub(lambda ours: _blank(ours.group()), body)
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable("table")
    tokens = parser.disable("reference").parse(body)  # It would swallow "[db]: postgres".
    containers = (t for t in tokens if t.type in ("list_item_open", "blockquote_open"))
    if deep := next((t.map for t in containers if t.level >= _MAX_NESTING - 1), None):
        yield Problem(f"line {deep[0] + 1}", "nested too deeply; it and what follows may be lost")
    heading = ""
    for node, lead in _with_leads(SyntaxTreeNode(tokens).children):
        if node.type == "heading":
            heading = _inline(node)
        for line, statement in _statements(node, lead or (heading if _is_code(node) else "")):
            if not (statement := without_injected(statement)) or _POINTER.fullmatch(statement):
                yield PassedOver(f"line {line}")
                continue
            is_rule = path.name.lower() in _RULE_FILES and _RULE.match(statement)
            yield Remembered(
                place=f"line {line}",
                text=statement,
                kind="instruction"
                if is_rule
                else _KINDS.get(keyword(settings.get("type")), "fact"),
                said_at=said_at,
                folder=folder,
                metadata={"heading": heading} if heading else {},
            )


def _with_leads(nodes: list[SyntaxTreeNode]) -> Iterator[tuple[SyntaxTreeNode, str]]:
    """Each block with the paragraph that introduces it, since neither stands alone."""
    lead = ""
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        introduces = following and (_is_code(following) or following.type.endswith("_list"))
        if node.type == "paragraph" and introduces and _inline(node).rstrip("*_").endswith(":"):
            lead = _inline(node)
        else:
            yield node, lead
            lead = ""


def _statements(node: SyntaxTreeNode, lead: str) -> Iterator[tuple[int, str]]:
    line = node.map[0] + 1 if node.map else 1
    prefix = lead and f"{lead}{'' if lead.rstrip('*_').endswith(':') else ':'} "
    if node.type == "paragraph":
        yield line, prefix + _inline(node)
    elif _is_code(node):
        yield line, prefix + node.content.strip()
    elif node.type == "table":
        header, *rows = (row for part in node.children for row in part.children)
        for row in rows:
            cells = zip(header.children, row.children, strict=False)
            described = "; ".join(f"{_inline(name)}: {_inline(cell)}" for name, cell in cells)
            yield row.map[0] + 1 if row.map else line, described
    elif node.type == "html_block":
        yield line, _without_markup(node.content)
    elif node.type == "heading":
        if _RULE.match(title := _inline(node)) and len(title.split()) > 2:  # Not just "Never do".
            yield line, title
    else:
        for child, own_lead in _with_leads(node.children):
            yield from _statements(child, prefix + own_lead if own_lead else lead)


def _without_markup(html: str) -> str:
    """Without comments, and tags that pair up or fill a line. `List<String>` is someone's words."""
    paired = {*re.findall(r"</([\w-]+)>", html)} & {*re.findall(r"<([\w-]+)", html)}
    return _MARKUP.sub(lambda at: "" if at[1] or at[3] in paired else at[0], html).strip()


def _inline(node: SyntaxTreeNode) -> str:
    return " ".join(node.children[0].content.split()) if node.children else ""


def _is_code(node: SyntaxTreeNode) -> bool:
    return node.type in ("fence", "code_block")


def _blank(text: str) -> str:
    """As many empty lines, so that later line numbers stay right."""
    return "\n" * text.count("\n")


def _folder_of(path: Path) -> str | None:
    """The project folder that a file is about; None for one that is about its user."""
    if path.parent.name == "memory" and path.parts[-4:-3] == ("projects",):
        # Claude Code's own folder has a mangled name, but the transcripts in it have the real one.
        return next(_working_folders(path.parents[1]), str(path.parents[1]))
    if path.name.lower() not in _RULE_FILES and path.parent.name != "rules":
        return None
    folder = path.parent.parent if path.parent.name == "rules" else path.parent
    folder = folder.parent if folder.name in (".claude", ".codex") else folder
    return None if folder == Path.home() else str(folder)


def _working_folders(transcripts: Path) -> Iterator[str]:
    for transcript in sorted(transcripts.glob("*.jsonl")):
        with transcript.open("rb") as file, closing(read_values(file)) as values:
            entries = (mapping(v.value) for v in islice(values, 50) if isinstance(v, JsonEntry))
            yield from filter(None, [string(entry.get("cwd")) for entry in entries])
