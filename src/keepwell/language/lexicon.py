"""The word lists and phrases in `data/`. The name "grammar.stop" is `stop` in `grammar.toml`.

An entry is a string of words, or a list of phrases. A phrase is a regular expression in which a
space matches any white space, `'` matches either apostrophe or none, and `{name}` stands for
another entry of the same file.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

# A character class or a look-behind is taken as it is written.
_SHORTHAND = re.compile(r"\\.|\[(?:\\.|[^\]\\]){1,200}\]|\(\?<[!=][^)]{1,200}\)|\{[a-z_.]+\}|[ ']")
_SIGNS = {" ": r"(?:\s{1,40}+)", "'": "(?:['’]?)"}


@cache
def entry(name: str) -> Any:
    """A whole file, or one entry of it, as it is written."""
    table, _, key = name.rpartition(".")
    if table:
        return entry(table)[key]
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text("utf-8"))


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(entry(name).split())


def meanings(name: str) -> dict[str, str]:
    """The key of each word, in a table whose values are strings of words."""
    return {word: key for key, group in entry(name).items() for word in group.split()}


@cache
def cue(name: str) -> re.Pattern[str]:
    """A pattern that finds any word or phrase of an entry, as whole words and in any case."""
    return _compiled(_source(name))


def forms(name: str) -> list[re.Pattern[str]]:
    """A pattern for each phrase of an entry, for phrases that have named groups."""
    return [_compiled(_expanded(phrase, name)) for phrase in entry(name)]


def _compiled(source: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{source})(?!\w)", re.IGNORECASE)


def _source(name: str) -> str:
    phrases = entry(name).split() if isinstance(entry(name), str) else entry(name)
    return "|".join(_expanded(phrase, name) for phrase in phrases)


def _expanded(phrase: str, name: str) -> str:
    def written_out(sign: re.Match[str]) -> str:
        if sign[0].startswith("{"):
            other = sign[0][1:-1]
            return f"(?:{_source(other if '.' in other else name.split('.')[0] + '.' + other)})"
        return _SIGNS.get(sign[0], sign[0])

    return _SHORTHAND.sub(written_out, phrase)
