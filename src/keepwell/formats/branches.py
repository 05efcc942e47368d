"""Telling the branch of a conversation that stood from those that the user went back on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from keepwell.formats.items import string


class Node(NamedTuple):
    """An entry's place in its tree. `parent` is blank at the start, and None if it is not known."""

    id: str
    parent: str | None
    session: str = ""
    is_choice: bool = True  # Off the path it was gone back on, as a parallel tool result was not.
    may_end: bool = True  # A late tool result does not say where the conversation stands.


def parent_in(entry: dict[str, Any], field: str, *, may_start: bool) -> str | None:
    """The parent that an entry names. Null means the start only if it can begin a conversation."""
    return string(entry.get(field)) or ("" if may_start and field in entry else None)


def rewound(entries: Iterable[Node]) -> set[int]:
    """The positions of the choices off the path to a session's last entry, and of their sequels."""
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
    abandoned: set[str] = set()
    pending = list(standing)
    while pending:
        for child in side_branches[parent := pending.pop()]:
            pending.append(child)
            if child in choices or parent in abandoned:
                abandoned.add(child)
    return {position for position, node in enumerate(nodes) if node.id in abandoned}


def _linked(nodes: list[Node], choices: set[str]) -> tuple[dict[str, str], list[str]]:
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
        if (node.id in choices or (node.may_end and node.parent)) and node.id not in followed:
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
