"""Letta's block tools, as plain functions for any agent."""

from collections.abc import Callable
from typing import NamedTuple

from keepwell.domain.block import Block
from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound, PolicyError
from keepwell.memory import Memory


class BlockTools(NamedTuple):
    """The three tools. `list(tools)` is what most frameworks take."""

    memory_replace: Callable[..., str]
    memory_insert: Callable[..., str]
    memory_rethink: Callable[..., str]


def block_tools(memory: Memory) -> BlockTools:
    """Tools that edit the writable blocks attached to `memory`, and no others.

    A refused edit returns `Error:` and the reason, so that the model can try again.
    """
    blocks = memory.blocks

    def edit(label: str, change: Callable[[str], Block]) -> str:
        try:
            block = blocks.get(label)
            if not block.attached:
                raise AccessDenied(f"The block {label!r} is not attached to this agent.")
            block = change(block.id)
        except (AccessDenied, InvalidInput, NotFound, PolicyError) as refusal:
            return f"Error: {refusal}"
        return f"Edited {label!r}. It has {len(block.value):,} of {block.limit:,} characters."

    def memory_replace(label: str, old_string: str, new_string: str) -> str:
        """Change one passage of a memory block.

        Args:
            label: The block's label.
            old_string: The exact text to change. It has to occur exactly once.
            new_string: What to put in its place. Empty deletes it.
        """
        return edit(label, lambda id: blocks.replace(id, old_string, new_string))

    def memory_insert(label: str, new_string: str, insert_line: int = -1) -> str:
        """Add text to a memory block.

        Args:
            label: The block's label.
            new_string: The text to add.
            insert_line: The line to add it after: 0 is the top, and -1 the end.
        """
        return edit(label, lambda id: blocks.insert(id, new_string, line=insert_line))

    def memory_rethink(label: str, new_memory: str) -> str:
        """Rewrite a whole memory block, to condense or reorganise it.

        Args:
            label: The block's label.
            new_memory: The block's whole new text.
        """
        return edit(label, lambda id: blocks.rewrite(id, new_memory))

    return BlockTools(memory_replace, memory_insert, memory_rethink)
