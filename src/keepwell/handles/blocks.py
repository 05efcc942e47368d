"""The handle of a scope's blocks."""

import builtins
from dataclasses import replace

from keepwell.db import blocks as stored
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.block import Block, BlockRevision, inserted, replaced
from keepwell.domain.errors import InvalidInput
from keepwell.domain.scope import Within, narrowed_to
from keepwell.domain.text import storable
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.writing import blocks


class Blocks(ScopedHandle):
    """Named texts that are in every context. Each call takes a block's label or its id."""

    @operation("blocks/create", writes=True)
    def create(
        self,
        label: str,
        value: str = "",
        *,
        description: str = "",
        limit: int = 2000,
        read_only: bool = False,
        within: Within = None,
    ) -> Block:
        """Make a block, attached to this handle.

        Args:
            label: The block's name.
            value: Its first text.
            description: What it is for. Agents see this.
            limit: How many characters it may hold.
            read_only: Whether agents are kept from editing it.
            within: The labels of this scope to keep. To share a block, keep fewer, and `attach` it
                from each other handle.
        """
        scope = narrowed_to(self._access.scope, within)
        label, limit = text_argument("label", label), positive_argument("limit", limit)
        value, description = _text("value", value), _text("description", description)
        with self._noting_refusal(), self._begin() as tx:
            return blocks.create(tx, scope, label, value, description, limit, bool(read_only))

    @operation("blocks/get")
    def get(self, label: str) -> Block:
        """One block. Raises `NotFound` if this handle sees none of that name.

        Args:
            label: The block's name.
        """
        with self._begin() as tx:
            return blocks.find(tx, label)

    @operation("blocks/list")
    def list(self) -> list[Block]:
        """Every block that this handle sees, attached or not."""
        with self._begin() as tx:
            return stored.visible(tx)

    @operation("blocks/history")
    def history(self, label: str) -> builtins.list[BlockRevision]:
        """The changes to a block's text, oldest first.

        Args:
            label: The block's name.
        """
        with self._begin() as tx:
            return stored.history(tx, blocks.find(tx, label).id)

    @operation("blocks/attach", writes=True)
    def attach(self, label: str) -> Block:
        """Put a block in this handle's context, and let its agent edit it.

        Args:
            label: The block's name.
        """
        with self._begin() as tx:
            return blocks.attach(tx, label)

    @operation("blocks/detach", writes=True)
    def detach(self, label: str) -> Block:
        """Take a block out of this handle's context. Its text stays.

        Args:
            label: The block's name.
        """
        with self._begin() as tx:
            return blocks.detach(tx, label)

    @operation("blocks/replace", writes=True)
    def replace(self, label: str, old: str, new: str) -> Block:
        """Replace some of a block's text.

        Args:
            label: The block's name.
            old: Text that is in the block exactly once.
            new: What to put in its place.
        """
        old, new = _text("old", old), _text("new", new)
        with self._noting_refusal(), self._begin() as tx:
            return blocks.edit(tx, label, lambda block: replaced(block, old, new))

    @operation("blocks/insert", writes=True)
    def insert(self, label: str, text: str, *, line: int = -1) -> Block:
        """Add text to a block.

        Args:
            label: The block's name.
            text: What to add.
            line: The line that it follows: 0 is the top, and -1 the end.
        """
        text = _text("text", text)
        with self._noting_refusal(), self._begin() as tx:
            return blocks.edit(tx, label, lambda block: inserted(block, text, line))

    @operation("blocks/rewrite", writes=True)
    def rewrite(self, label: str, value: str, *, revision: int | None = None) -> Block:
        """Set a block's whole text.

        Args:
            label: The block's name.
            value: The new text.
            revision: The revision that you read. With it, no later edit can be lost.
        """
        value = _text("value", value)

        def change(block: Block) -> str:
            if revision not in (None, block.revision):
                raise InvalidInput(f"The block {block.label!r} has changed since. Read it again.")
            return value

        with self._noting_refusal(), self._begin() as tx:
            return blocks.edit(tx, label, change)

    @operation("blocks/configure", writes=True)
    def configure(
        self,
        label: str,
        *,
        description: str | None = None,
        limit: int | None = None,
        read_only: bool | None = None,
    ) -> Block:
        """Change a block's settings.

        Args:
            label: The block's name.
            description: What the block is for.
            limit: How many characters it may hold.
            read_only: Whether agents are kept from editing it.
        """

        def change(block: Block) -> Block:
            about = block.description if description is None else description
            return replace(
                block,
                description=_text("description", about),
                limit=block.limit if limit is None else positive_argument("limit", limit),
                read_only=block.read_only if read_only is None else bool(read_only),
            )

        with self._noting_refusal(), self._begin() as tx:
            return blocks.update(tx, label, change)

    @operation("blocks/delete", writes=True)
    def delete(self, label: str) -> None:
        """Remove a block and its history for good. `detach` is the way that can be reversed.

        Args:
            label: The block's name.
        """
        with self._begin() as tx:
            stored.delete(tx, blocks.find(tx, label))


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{name} must be text, not {type(value).__name__}.")
    return storable(value)
