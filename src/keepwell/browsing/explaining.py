"""A context, with the reason for everything that it leaves out."""

from keepwell.admin import mentions
from keepwell.db import blocks, browsing, records
from keepwell.db.transaction import Transaction
from keepwell.domain.browsing import Explanation, Window
from keepwell.domain.embedding import Embedding
from keepwell.domain.hit import Context, LeftOut
from keepwell.domain.lifecycle import WAITING
from keepwell.recall.query import Found

_CLOSE = 0.35
_MOST_ENDED = 20
_MOST_RULES = 200


def explain(
    tx: Transaction, context: Context, found: Found, prompt: Embedding | None, most: int
) -> Explanation:
    """The ranker reports only what it has indexed, so the rest is looked for here."""
    reasons = {item.id: item.reason for item in [*found.left_out, *context.left_out]}
    given = [item.id for section in context.sections for item in section.items]
    for record in browsing.ended_or_waiting_near(tx, prompt, _CLOSE, _MOST_ENDED) if prompt else ():
        state = record.status if record.stage == "durable" else record.stage
        reasons.setdefault(record.id, "waiting for review" if state in WAITING else state)
    for record in records.standing(tx, _MOST_RULES)[0]:
        is_trusted = record.is_vouched_for or record.pinned
        reasons.setdefault(
            record.id, "overridden" if is_trusted else "no person has vouched for it"
        )
    left_out = [LeftOut(id, reason) for id, reason in reasons.items() if id not in given]
    listed = left_out[:most]
    subjects = mentions.by_id(tx, [*given, *(item.id for item in listed)])
    # A context knows a block by its label.
    attached = mentions.by_id(tx, [block.id for block in blocks.visible(tx) if block.attached])
    subjects |= {one.block.label: one for one in attached.values() if one.block}
    return Explanation(
        context=context, left_out=Window(listed, 0, len(left_out)), subjects=subjects
    )
