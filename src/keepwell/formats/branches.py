"""Telling the branch of a conversation that stood from those that the user went back on."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from keepwell.formats.items import string


class TreeEntry(NamedTuple):
    """An entry's place in its tree. `parent` is blank at the start, and None if it is not known."""

    id: str
    parent: str | None
    session: str = ""
    is_choice: bool = True  # Off the path it was gone back on, as a parallel tool result was not.
    is_reply: bool = False  # Notes and late tool results do not say where a conversation stands.


def parent_in(entry: dict[str, Any], field: str, *, may_start: bool) -> str | None:
    """The parent that an entry names. Null means the start only if it can begin a conversation."""
    return string(entry.get(field)) or ("" if may_start and field in entry else None)


def rewound(entries: Iterable[TreeEntry]) -> set[int]:
    """The positions of the choices that another took the place of, and of their sequels."""
    nodes = list(entries)
    choices = {node.id for node in nodes if node.is_choice}
    parent_of, ends = _linked([node for node in nodes if node.id], choices)
    standing: set[str] = set()
    for own_id in ends:
        while own_id and own_id not in standing:
            standing.add(own_id)
            own_id = parent_of.get(own_id, "")
    side_branches = defaultdict(list)
    for own_id, parent in parent_of.items():
        if own_id not in standing:
            side_branches[parent].append(own_id)
    written_at = {node.id: position for position, node in enumerate(nodes)}
    spoken = choices | {node.id for node in nodes if node.is_reply}
    abandoned: set[str] = set()
    pending = [
        fork
        for choice in standing & choices
        for fork in _forks(choice, parent_of, spoken, written_at)
    ]
    while pending:
        parent, until = pending.pop()
        for child in side_branches.pop(parent, ()):
            pending.append((child, until))
            if parent in abandoned or (child in choices and written_at[child] < until):
                abandoned.add(child)
    return {position for position, node in enumerate(nodes) if node.id in abandoned}


def _forks(
    choice: str, parent_of: Mapping[str, str], spoken: set[str], written_at: Mapping[str, int]
) -> Iterator[tuple[str, float]]:
    """The entries that `choice` answers, each with the position before which it replaces others.

    A harness may hang a prompt on a note of long ago. That takes back nothing said since the note.
    """
    entry, until, seen = parent_of[choice], math.inf, set()
    while entry not in seen:
        yield entry, until
        if entry in spoken or entry not in parent_of:
            return
        seen.add(entry)
        entry, until = parent_of[entry], written_at.get(entry, -1)


def _linked(nodes: list[TreeEntry], choices: set[str]) -> tuple[dict[str, str], list[str]]:
    """Each entry's parent and each session's end. A gap in a chain goes on from the end so far."""
    known = {node.id for node in nodes}
    has_links = any(node.parent in known for node in nodes)  # Some writers leave every parent null.
    parent_of: dict[str, str] = {}
    followed: set[str | None] = set()
    ends: dict[str, str] = {}
    for node in nodes:
        if node.id in parent_of:
            continue
        start = f"start of {node.session}"
        end = ends.setdefault(node.session, start)
        if node.parent and node.parent != node.id:
            parent_of[node.id] = node.parent
            if node.parent not in known:
                parent_of.setdefault(node.parent, end)
        else:
            parent_of[node.id] = start if node.parent == "" and has_links else end
        if (node.id in choices or (node.is_reply and node.parent)) and node.id not in followed:
            ends[node.session] = node.id
        followed.add(node.parent)
    return parent_of, list(ends.values())


def path_to(leaf: str, parent_of: Mapping[str, str]) -> list[str]:
    """The ids from the root down to `leaf`."""
    path: dict[str, None] = {}
    while leaf in parent_of and leaf not in path:
        path[leaf] = None
        leaf = parent_of[leaf]
    return list(reversed(path))
