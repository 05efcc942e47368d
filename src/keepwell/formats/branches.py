"""Telling the branch of a conversation that stood from those that the user went back on."""

from collections.abc import Iterable, Mapping


def rewound(entries: Iterable[tuple[str, str, bool]]) -> set[int]:
    """The positions of abandoned entries, given each one's id, parent, and if it is a prompt.

    Only two prompts under one parent are a rewind: parallel tool results fork a tree too.
    """
    parents: list[int | None] = []
    position_of: dict[str, int] = {}
    prompt_under: dict[str, tuple[int, str]] = {}
    abandoned: set[int] = set()
    for position, (own_id, parent, is_prompt) in enumerate(entries):
        parents.append(position_of.get(parent) if parent else None)
        position_of[own_id] = position
        if is_prompt and parent and parent != own_id:
            earlier, earlier_id = prompt_under.get(parent, (position, own_id))
            if earlier_id != own_id:
                abandoned.add(earlier)
            prompt_under[parent] = (position, own_id)
    for position, parent_position in enumerate(parents):
        if parent_position in abandoned:
            abandoned.add(position)
    return abandoned


def path_to(leaf: str, parent_of: Mapping[str, str]) -> list[str]:
    """The ids from the root down to `leaf`."""
    path: dict[str, None] = {}
    while leaf in parent_of and leaf not in path:
        path[leaf] = None
        leaf = parent_of[leaf]
    return list(reversed(path))
