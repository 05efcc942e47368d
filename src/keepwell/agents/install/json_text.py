"""Editing JSON or JSON5 as text, so that the user's layout and comments stay as they are."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_TOKEN = re.compile(
    r"""(?P<space>[\s\ufeff]+|//[^\n]*|/\*.*?(?:\*/|\Z))
      | "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | [\w$+.-]+ | .""",
    re.DOTALL | re.VERBOSE,
)
_CLOSERS = {"{": "}", "[": "]"}

Key = str | int


@dataclass(slots=True)
class _Node:
    """A value. As a member it begins at `lead`, with its key, and may be followed by a `comma`."""

    start: int
    end: int
    lead: int = 0
    comma: int | None = None
    children: dict[Key, "_Node"] = field(default_factory=dict)


class JsonText:
    """A document whose top is an object. Raises `ValueError` for anything else."""

    def __init__(self, text: str) -> None:
        self._set(text)

    def get(self, *path: Key) -> Any:
        """The value at `path`, or None."""
        node = self._find(path)
        return None if node is None else self._value(node)

    def add(self, path: Sequence[str], key: str | None, value: object) -> None:
        """Add a last member to the object at `path`, or with no `key` to the array there."""
        node = self._find(path)
        if node is None:
            self.add(path[:-1], path[-1], [value] if key is None else {key: value})
            return
        if self.text[node.start] != ("[" if key is None else "{"):
            raise ValueError(f"{'.'.join(path)} is not {'a list' if key is None else 'an object'}")
        found = re.search(r"\n([ \t]+)\S", self.text)
        step, newline = found[1] if found else "  ", "\r\n" if "\r\n" in self.text else "\n"
        member = json.dumps(value, indent=step, ensure_ascii=False)
        member = member if key is None else f"{json.dumps(key)}: {member}"
        member = f"\n{member}".replace("\n", newline + step * (len(path) + 1))
        if node.children:
            at = max(child.end for child in node.children.values())
            self._splice(at, at, f",{member}")
        else:
            closing = newline + step * len(path) if node.end - node.start == 2 else ""
            self._splice(node.start + 1, node.start + 1, member + closing)

    def remove(self, *path: Key) -> None:
        """Take out the member at `path`, with the comma and space that `add` would have put in."""
        parent, node = self._find(path[:-1]), self._find(path)
        if parent is None or node is None:
            return
        text = self.text
        earlier = [child.comma for child in parent.children.values() if child.end <= node.lead]
        comma = max(filter(None, earlier), default=node.comma)
        start = len(text[: node.lead].rstrip())
        if "//" in text[text.rfind("\n", 0, start) + 1 : start] and text[start - 1] not in ",{[":
            start = node.lead  # The line break ends a comment.
        cuts = [(start, node.end)] + ([(comma, comma + 1)] if comma else [])
        for cut_from, cut_to in sorted(cuts, reverse=True):
            text = text[:cut_from] + text[cut_to:]
        end = parent.end - (len(self.text) - len(text))
        if not text[parent.start + 1 : end - 1].strip():
            text = text[: parent.start + 1] + text[end - 1 :]
        self._set(text)

    def _splice(self, start: int, end: int, new: str) -> None:
        self._set(self.text[:start] + new + self.text[end:])

    def _set(self, text: str) -> None:
        tokens = (token for token in _TOKEN.finditer(text) if not token["space"])
        try:
            root = _parse(next(tokens), tokens)
        except StopIteration:
            raise ValueError("it ends too soon") from None
        if text[root.start] != "{" or next(tokens, None):
            raise ValueError("it is not one object")
        self.text, self._root = text, root

    def _find(self, path: Sequence[Key]) -> _Node | None:
        node: _Node | None = self._root
        for key in path:
            node = node and node.children.get(key)
        return node

    def _value(self, node: _Node) -> Any:
        values = {key: self._value(child) for key, child in node.children.items()}
        if self.text[node.start] in _CLOSERS:
            return values if self.text[node.start] == "{" else list(values.values())
        return _scalar(self.text[node.start : node.end])


def _parse(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(first.start(), first.end())
    closer = _CLOSERS.get(first[0])
    if closer is None:
        _expect(first[0] not in "]},:\"'/", first)
        return node
    token = next(tokens)
    while token[0] != closer:
        lead = token
        key: Key = len(node.children)
        if closer == "}":
            key = str(_scalar(token[0]))
            _expect(next(tokens)[0] == ":" and key not in node.children, token)
            token = next(tokens)
        child = node.children[key] = _parse(token, tokens)
        child.lead, token = lead.start(), next(tokens)
        _expect(token[0] in (",", closer), token)
        if token[0] == ",":
            child.comma, token = token.start(), next(tokens)
    node.end = token.end()
    return node


def _expect(is_so: bool, token: re.Match[str]) -> None:
    if not is_so:
        line = token.string.count("\n", 0, token.start()) + 1
        raise ValueError(f"line {line} has a mistake or a repeated key")


def _scalar(token: str) -> Any:
    try:
        return json.loads(token)
    except ValueError:  # JSON5's bare keys and single quotes.
        return token.strip("'")
