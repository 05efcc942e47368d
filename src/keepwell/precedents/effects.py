"""Effects: the single things that an action does. Mentioning a thing is not doing it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from keepwell.language.lexicon import word_list
from keepwell.language.rules import (
    Verb,
    parts,
)
from keepwell.language.tools import Tool, identifiers, tools_among

_WRITES = re.compile(
    r"\b(?:insert|update|alter|create|replace|upsert|copy|load|import|put)(?:\b|one|many)", re.I
)
_DELETES = re.compile(r"\b(?:delete|drop|truncate|flushall|flushdb)(?:\b|one|many|database)", re.I)
_PROSE_FILE = re.compile(r"\.(?:md|mdx|rst|txt|adoc|lock|csv|log)$|ignore$", re.I)
_COMMENT = re.compile(r'""".*?"""|/\*.*?(?:\*/|$)|(?:^|(?<=\s))(?:#|//|-- )[^\n]*', re.DOTALL)
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
_BROUGHT_IN = re.compile(
    r"""^[ \t]*(?:import|from|use)[ ]+([\w.]+)
      | \b(?:from|require|import)[ (]+["']@?([\w.-]+)
      | \b([a-z]\w{1,20})(?:\+\w+)?://
      | \b(?:image|provider|dialect|adapter)[ ]?[:=][ ]?["']?([\w-]+)
      | \bdb\.backends\.(\w+)
      | \b(\w+)\.connect\(
      | ^[ \t]*"([\w-]+)(?:":[ ]"[~^]?\d|[>=~]=)""",
    re.MULTILINE | re.VERBOSE,
)
_ADDRESS = re.compile(r"\b[a-z][\w+]{1,30}://[^\s\"']+")
_DATABASE_NAMED = re.compile(
    r"(?:postgres|mysql|mongodb|sqlite)[\w+]{0,20}://[^\s\"']{0,300}/([\w.-]+)"
    r"|(?:dbname|database)=[\"']?([\w.-]+)|sqlite3\.connect\([\"'](?:[^\"']*/)?([\w.-]+)"
)
_FLAG = re.compile(r"(?<!\S)-[\w-]+")
_LANGUAGES = {"py": "python", "ts": "typescript", "tsx": "typescript", "js": "javascript"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Effect:
    """`verbs` done to what `words` describe, by taking up `tools`.

    `names` are the whole names of what it acts on, and `databases` those known to be databases.
    `call` is the function, if the effect is code that calls one.
    """

    verbs: frozenset[Verb]
    text: str
    words: frozenset[str]
    tools: frozenset[Tool] = frozenset()
    names: frozenset[str] = frozenset()
    databases: frozenset[str] = frozenset()
    call: str | None = None

    @property
    def changes_something(self) -> bool:
        return not self.verbs.isdisjoint((Verb.EDIT, Verb.ADD, Verb.DELETE))

    def names_all(self, wanted: frozenset[str]) -> bool:
        """Whether `wanted` stand in it as names of their own: `raw_checks.py` is not `raw`."""
        if not wanted <= self.words:
            return False
        spaced = _FLAG.sub(lambda flag: flag[0].replace("-", " "), self.text)
        pieces = (parts(piece) for piece in re.findall(r"[\w-]+", spaced))
        return wanted <= frozenset().union(*(piece for piece in pieces if piece <= wanted))

    def has_path(self, path: str) -> bool:
        """Whether it names this file or folder, or a file with this ending."""
        start = "" if re.fullmatch(r"\.\w+", path) else r"(?<![^/\s])"
        return bool(re.search(rf"{start}{re.escape(path)}s?(?![^/\s])", self.text))


def effect(
    text: str,
    *verbs: Verb,
    tools: frozenset[Tool] = frozenset(),
    databases: frozenset[str] = frozenset(),
) -> Effect:
    return Effect(
        verbs=frozenset(verbs),
        text=text.lower(),
        words=parts(text),
        tools=tools,
        names=frozenset(identifiers(text)),
        databases=databases | {name for m in _DATABASE_NAMED.findall(text) for name in m if name},
    )


def query_verbs(query: str) -> list[Verb]:
    """What a database query does. None of them if it only reads."""
    if _DELETES.search(query):
        return [Verb.DELETE, Verb.EDIT]
    return [Verb.EDIT] if _WRITES.search(query) else []


def file_effects(path: str, new: str, old: str = "") -> Iterator[Effect]:
    """Writing `new` in place of `old` in a file. Only what it adds counts."""
    yield effect(path, Verb.EDIT)
    if _PROSE_FILE.search(path) and "requirements" not in path:
        return
    before = set(map(str.strip, old.splitlines()))
    code = _COMMENT.sub("", new)
    added = [line for line in code.splitlines() if line.strip() not in before]
    more_often = Counter(_calls(code)) - Counter(_calls(_COMMENT.sub("", old)))
    new_calls = {call.lower() for call in more_often}
    for found in code_effects("\n".join(added), path):
        if not found.call or found.call in new_calls:  # A changed line may keep a call that it had.
            yield found


def code_effects(code: str, path: str = "") -> Iterator[Effect]:
    """What code brings in, connects to and calls."""
    brought_in = [name.lower() for match in _BROUGHT_IN.findall(code) for name in match if name]
    if "requirements" in path:
        brought_in += re.findall(r"^[\w-]+", code.lower(), re.MULTILINE)
    language = _LANGUAGES.get(path.rpartition(".")[2], "")
    if brought_in:
        about = " ".join([*brought_in, *_ADDRESS.findall(code), language])
        databases = effect(code).databases
        verbs = (Verb.USE, Verb.ADD, *query_verbs(code))
        run_only = word_list("tools.run_only")
        tools = frozenset(tool for tool in tools_among(brought_in) if tool.family not in run_only)
        yield effect(about, *verbs, tools=tools, databases=databases)
    for call in dict.fromkeys(_calls(code)):
        yield replace(effect(f"{call} {language}", Verb.USE, Verb.ADD), call=call.lower())


def _calls(code: str) -> list[str]:
    return re.findall(r"(?<![\w.])([\w.]{1,80})\(", _STRING.sub("", code))
