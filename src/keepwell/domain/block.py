"""Blocks: named, size-limited texts in every context of the agents they are attached to."""

from dataclasses import dataclass
from datetime import datetime

from keepwell.domain.errors import InvalidInput
from keepwell.domain.scope import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Block:
    """A block as one handle sees it.

    Attributes:
        label: Its name.
        value: Its text.
        description: What it is for.
        limit: How many characters it may hold.
        read_only: Whether agents are kept from editing it.
        attached: Whether it is in this handle's context.
    """

    id: str
    label: str
    value: str
    description: str
    limit: int
    read_only: bool
    attached: bool
    scope: Scope
    revision: int
    updated_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class BlockRevision:
    """One change to a block's text.

    Attributes:
        block_id: The block's id.
        before: The text before. None for the first revision.
        after: The text afterwards.
    """

    block_id: str
    number: int
    actor: str
    role: str
    at: datetime
    run_id: str | None
    policy_version: int
    before: str | None
    after: str


def replaced(block: Block, old: str, new: str) -> str:
    """The block's text with `new` in place of `old`, which has to be in it exactly once."""
    found = block.value.count(old)
    if found != 1:
        raise InvalidInput(
            f"The text to replace is in the block {block.label!r} {found} times, not once."
            " Read the block again, and quote enough to single it out."
        )
    return block.value.replace(old, new)


def inserted(block: Block, text: str, line: int) -> str:
    """The block's text with `text` after line `line`: 0 is the top and -1 the end."""
    lines = block.value.split("\n") if block.value else []
    if not isinstance(line, int) or not -1 <= line <= len(lines):
        raise InvalidInput(f"The line must be -1, or from 0 to {len(lines)}, not {line!r}.")
    lines.insert(len(lines) if line == -1 else line, text)
    return "\n".join(lines)
