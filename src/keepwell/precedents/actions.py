"""Reading an action: a tool call, a shell command, or a sentence that says what will be done."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.language.analysis import analyze
from keepwell.language.lexicon import cue
from keepwell.language.rules import (
    VERBS,
    Verb,
    parts,
)
from keepwell.language.tools import DATABASE, TOOLS, identifiers, tools_among
from keepwell.precedents.effects import Effect, effect, file_effects, query_verbs
from keepwell.precedents.shell import PROGRAMS, shell_effects

_READ_CHARS = 20_000
_SHELL_SYNTAX = re.compile(
    r"\.?/|\w++=|\$?[({]|(?:for|while|until|if) [^\n;]{1,200}[;\n]\s*+(?:do|then)\b"
)
_LOOKING_TOOLS = ("Grep", "Glob", "LS", "WebSearch", "WebFetch", "TodoWrite", "Task", "Agent")


@dataclass(frozen=True, slots=True)
class PlannedAction:
    """Something about to be done: its text, stems, effects and kinds of tool."""

    text: str
    words: frozenset[str]
    effects: tuple[Effect, ...]
    families: frozenset[str]


def read_action(given: object) -> PlannedAction:
    """An action from text, or from a tool call as `{"tool_name": ..., "tool_input": {...}}`."""
    if isinstance(given, Mapping):
        tool, arguments = given.get("tool_name"), given.get("tool_input", {})
        if not isinstance(tool, str) or not isinstance(arguments, Mapping):
            raise InvalidInput("A tool call needs a tool_name, and a mapping as its tool_input.")
        text = "\n".join(_strings(arguments))[:_READ_CHARS].strip() or tool
        effects = _call_effects(tool, arguments, text)
    else:
        text = text_argument("The action", given, limit=10_000_000)[:_READ_CHARS]
        effects = _text_effects(text)
    words, done = parts(text), tuple(effects)
    families = {tool.family for effect in done for tool in effect.tools}
    if parts(DATABASE) <= words.union(*(effect.words for effect in done)):
        families.add(DATABASE)
    return PlannedAction(text, words, done, frozenset(families))


def _call_effects(tool: str, arguments: Mapping[str, Any], text: str) -> Iterator[Effect]:
    def field(*keys: str, of: Mapping[str, Any] = arguments) -> str:
        return next((of[key][:_READ_CHARS] for key in keys if isinstance(of.get(key), str)), "")

    path = field("file_path", "notebook_path", "path")
    edits = arguments.get("edits")
    if tool in _LOOKING_TOOLS:
        return
    if command := field("command", "cmd"):
        yield from shell_effects(command)
    elif path and re.search("write|edit|create", tool, re.IGNORECASE):
        for edit in edits if isinstance(edits, list) else [arguments]:
            if isinstance(edit, Mapping):
                new = field("content", "new_string", "new_source", of=edit)
                yield from file_effects(path, new, field("old_string", of=edit))
    elif path and "read" in tool.lower():
        yield effect(path, Verb.READ)
    else:  # Another server's tool. Its name says what it does, and its short arguments to what.
        name, query = tool.replace("_", " "), field("sql", "query", "statement")
        tools = tools_among(identifiers(name))
        is_database = any(one.family == DATABASE for one in tools) or "sql" in arguments
        verbs = query_verbs(f"{name} {query}" if is_database else name)
        targets = [value for value in _strings(arguments) if " " not in value]
        about = " ".join([name, *targets, f"database {query}" * is_database])
        database = frozenset(identifiers(field("database", "db", "dbname")))
        if verbs or not re.search(r"\b(?:get|list|search|read|find|query|recall)\b", name):
            yield effect(about, Verb.RUN, Verb.USE, *verbs, tools=tools, databases=database)


def _text_effects(text: str) -> Iterator[Effect]:
    text = re.sub(r"^(?:bash|shell|run|execute)\b:?\s++(?!-)|^\$ ", "", text.strip(), flags=re.I)
    first = text.split(maxsplit=1)[0].rstrip(";")
    is_program = first in PROGRAMS or first in TOOLS or _SHELL_SYNTAX.match(text)
    if is_program and not re.match(r"\S+ (?:the|a|an) ", text):
        yield from shell_effects(text)
        return
    for command in text.split("`")[1:-1:2]:
        yield from shell_effects(command)
    steps = (step for clause in analyze(text) for step in cue("rules.then").split(clause.text))
    for step in steps:
        if cue("rules.looking").match(step.lstrip(" -*`")):
            yield effect(step, Verb.READ)
            continue
        step = cue("rules.forbidding").split(cue("rules.left_behind").sub("", step))[0]
        named = identifiers(step)
        verbs = {VERBS[word] for word in named if word in VERBS} - {Verb.READ}
        removes = Verb.DELETE in verbs and Verb.USE not in verbs
        tools = tools_among([] if removes else named)
        about = f"{step} {DATABASE * any(tool.family == DATABASE for tool in tools)}"
        yield effect(about, Verb.RUN, *(verbs if removes else {*verbs, Verb.USE}), tools=tools)


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value[:_READ_CHARS]
    elif isinstance(value, Mapping | list) and depth < 10:
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item, depth + 1)
