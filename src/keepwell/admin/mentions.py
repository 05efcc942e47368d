"""Finding every mention of some words, and working out how a correction would change each."""

import re
from collections.abc import Collection

from keepwell.db import blocks, browsing, records
from keepwell.db.transaction import Transaction
from keepwell.domain.block import Block
from keepwell.domain.errors import InvalidInput
from keepwell.domain.governance import Change, Correction, Mention
from keepwell.domain.hit import Layer
from keepwell.domain.lifecycle import HOLDING, WAITING
from keepwell.domain.record import Record
from keepwell.domain.run import Skipped
from keepwell.domain.turn import Role, Turn

# Scripts without spaces have no word boundaries to respect.
_LETTER = r"[^\W_\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"


def find(tx: Transaction, words: str, *, ended: bool, turns: int | None) -> list[Mention]:
    """Pins, blocks and records, then the latest `turns` turns."""
    found = [
        _of_record(record)
        for record in browsing.records_containing(tx, words)
        if ended or record.holds or (record.stage in WAITING and record.status in HOLDING)
    ]
    found += [_of_block(b) for b in blocks.visible(tx) if words.lower() in b.value.lower()]
    found.sort(key=lambda mention: mention.layer is not Layer.WORKING)
    return found + [_of_turn(turn) for turn in browsing.turns_containing(tx, words, turns)]


def by_id(tx: Transaction, ids: Collection[str]) -> dict[str, Mention]:
    """The records, turns and blocks with these ids, as far as they can be seen."""
    found = {record.id: _of_record(record) for record in records.by_id(tx, ids)} if ids else {}
    if rest := set(ids) - found.keys():
        found |= {turn.id: _of_turn(turn) for turn in browsing.turns_by_id(tx, rest)}
    if rest := rest - found.keys():
        found |= {block.id: _of_block(block) for block in blocks.visible(tx) if block.id in rest}
    return found


def plan_correction(
    tx: Transaction, old: str, new: str, *, project: str | None = None, count_turns: bool = True
) -> Correction:
    if old == new:
        raise InvalidInput("The old and the new name are the same. Give the new one second.")
    changes, skipped, turns = [], [], 0
    for found in find(tx, old, ended=False, turns=None if count_turns else 0):
        if project not in (None, found.scope.get("project")):
            continue
        after = rewritten(found.text, old, new)
        if found.turn:
            turns += 1
        elif after == found.text:
            skipped.append(Skipped(found.id, "the old name is only part of a longer word or name"))
        elif found.record and _has_both(found.text, old, new):
            skipped.append(Skipped(found.id, "it has both names, so it may describe the change"))
        else:
            changes.append(
                Change(
                    id=found.id, kind=found.kind, scope=found.scope, before=found.text, after=after
                )
            )
    return Correction(changes=changes, skipped=skipped, turns=turns)


def rewritten(text: str, old: str, new: str) -> str:
    """`text` with `new` for each whole `old`, in lower or upper case where that was."""

    def in_its_case(match: re.Match[str]) -> str:
        found = match.group()
        if match.lastgroup == "already":
            return found
        if found == old:
            return new
        if found.islower() or found.isupper():
            return new.lower() if found.islower() else new.upper()
        return new[:1].upper() + new[1:] if found[0].isupper() else new

    # If "Kite" becomes "Kite Pro", a "Kite Pro" that is there already stays.
    already = f"(?P<already>{_whole(new)})|" if len(new) > len(old) else ""
    return re.sub(already + _whole(old), in_its_case, text, flags=re.IGNORECASE)


def _whole(name: str) -> str:
    before = f"(?<!{_LETTER})" if re.match(_LETTER, name[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, name[-1]) else ""
    return before + re.escape(name) + after


def _has_both(text: str, old: str, new: str) -> bool:
    without_old = re.sub(_whole(old), " ", text, flags=re.IGNORECASE)
    return re.search(_whole(new), without_old, re.IGNORECASE) is not None


def _of_record(record: Record) -> Mention:
    kind, layer = ("pin", Layer.WORKING) if record.pinned else ("record", Layer.SEMANTIC)
    return Mention(
        id=record.id, kind=kind, layer=layer, text=record.text, scope=record.scope, record=record
    )


def _of_block(block: Block) -> Mention:
    layer, text = Layer.WORKING, block.value
    return Mention(
        id=block.id, kind="block", layer=layer, text=text, scope=block.scope, block=block
    )


def _of_turn(turn: Turn) -> Mention:
    kind = "summary" if turn.role is Role.SUMMARY else "turn"
    return Mention(
        id=turn.id, kind=kind, layer=Layer.EPISODIC, text=turn.text, scope=turn.scope, turn=turn
    )
