"""Refusing a pin that could not fit, when it is written and not when it is read."""

from keepwell.db import blocks
from keepwell.db.transaction import Transaction
from keepwell.domain.errors import PolicyError
from keepwell.domain.scope import Scope


def check_room(tx: Transaction, scope: Scope) -> None:
    """Call after adding to the working layer of `scope`. Raising rolls that addition back."""
    needed, limit = blocks.pinned_tokens(tx, scope), tx.policy.kinds.pin_tokens
    if needed > limit:
        raise PolicyError(
            f"Pins and blocks would take {needed} tokens, and the policy allows {limit}."
            " Shorten this, unpin something, or raise kinds.pin_tokens."
        )
