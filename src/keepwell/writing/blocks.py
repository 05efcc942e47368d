"""Changing blocks. Each change reads the block afresh under a lock, so none is lost."""

from collections.abc import Callable
from dataclasses import replace

from keepwell.db import blocks, pauses
from keepwell.db.transaction import Transaction
from keepwell.domain.block import Block
from keepwell.domain.errors import InvalidInput, NotFound, PolicyError
from keepwell.domain.scope import Scope, describe
from keepwell.writing import pins
from keepwell.writing.screen import refuse_forbidden


def find(tx: Transaction, name: str) -> Block:
    """The block with this id, or with this label: an attached one first, then the narrowest."""
    visible = blocks.visible(tx)
    found = [block for block in visible if name in (block.id, block.label)]
    if not found:
        labels = ", ".join(dict.fromkeys(block.label for block in visible)) or "none"
        raise NotFound(f"This scope has no block {name!r}. It has: {labels}.")
    return max(found, key=lambda block: (block.attached, len(block.scope)))


def create(
    tx: Transaction, scope: Scope, label: str, value: str, about: str, limit: int, read_only: bool
) -> Block:
    """Make a block in `scope`, attached to the handle that makes it."""
    scope = tx.resolved(scope)
    scope_id = tx.open_scope("write", scope)
    if "user" not in scope:
        tx.require("approve", scope)
    tx.lock_for_write(scope)
    if any((block.label, block.scope) == (label, scope) for block in blocks.visible(tx)):
        raise InvalidInput(f"{describe(scope)} has a block {label!r}. Edit it, or choose another.")
    _check(tx, label, f"{label}\n{about}", value, limit)
    return attach(tx, blocks.insert(tx, scope_id, label, value, about, limit, read_only))


def edit(tx: Transaction, name: str, change: Callable[[Block], str]) -> Block:
    """Give a writable block the text that `change` makes of it."""

    def with_new_text(block: Block) -> Block:
        if block.read_only:
            raise PolicyError(
                f"The block {block.label!r} is read-only. Ask its owner to change it."
            )
        return replace(block, value=change(block))

    pauses.refuse_if_paused(tx)
    return update(tx, name, with_new_text)


def update(tx: Transaction, name: str, change: Callable[[Block], Block]) -> Block:
    """Change a block's text or settings, even if it is read-only."""
    tx.lock_for_write(find(tx, name).scope)
    before = find(tx, name)
    after = change(before)
    _check(tx, after.label, after.description, after.value, after.limit)
    blocks.save(tx, after)
    if len(after.value + after.description) > len(before.value + before.description):
        pins.check_room(tx, after.scope)
    return find(tx, after.id)


def attach(tx: Transaction, name: str) -> Block:
    scope_id = tx.open_scope("write", tx.scope)
    tx.lock_for_write()
    block = find(tx, name)
    blocks.attach(tx, scope_id, block.id)
    pins.check_room(tx, tx.scope)
    return find(tx, block.id)


def detach(tx: Transaction, name: str) -> Block:
    tx.require("write", tx.scope)
    block = find(tx, name)
    blocks.detach(tx, tx.scope, block.id)
    block = find(tx, block.id)
    if block.attached and not tx.look_down:
        raise InvalidInput(
            f"The block {block.label!r} is attached to a wider scope. Detach it there."
        )
    return block


def _check(tx: Transaction, label: str, about: str, value: str, limit: int) -> None:
    refuse_forbidden(f"{about}\n{value}", tx.policy)
    if len(value) > limit:
        raise PolicyError(
            f"The block {label!r} would have {len(value):,} characters, and its limit is"
            f" {limit:,}. Shorten it, or raise the limit."
        )
