"""The few statements that are beyond doubt, and so come into force with no model to judge them."""

from collections.abc import Iterator
from enum import StrEnum

from keepwell.consolidation.statements import OwnStatement, is_sure
from keepwell.language.authorship import may_be_pasted
from keepwell.language.lexicon import cue, entry, forms
from keepwell.language.sentences import LIST_ITEM
from keepwell.language.tools import TOOLS

# In a longer turn, "always" and "we use" mostly describe the feature that is being asked for.
_SHORT_TURN_CHARS = 200
_OPENING_CHARS = 600
_TOOL_CHOICES = forms("keeping.tool_choice")


class Ground(StrEnum):
    """Why a statement is taken to last. The value goes on its receipt."""

    FOR_GOOD = "the user said that it holds from now on"
    RULE = "the user gave it as a rule"
    DECISION = "the user said that it is decided"
    PRACTICE = "the user said it plainly"
    LIKELY = "the user said it in a form that lasts"
    PERSONAL = "the user said it of themselves"


def plain_parts(statement: OwnStatement) -> Iterator[tuple[OwnStatement, Ground]]:
    """The parts of a statement that have a lasting form."""
    for part in _parts(statement):
        if not is_sure(part.clauses) or part.is_for_now or cue("keeping.leaning").search(part.text):
            continue
        ground = _ground(part)
        if ground and not _lacks_a_part(part) and not may_be_pasted(part.turn_text, part.span[0]):
            yield part, ground


def kind_of(statement: OwnStatement) -> str:
    text = statement.text
    if chooses_a_tool(text):
        return "decision"
    kinds = (kind for kind in entry("keeping.kinds") if cue(f"keeping.kinds.{kind}").match(text))
    is_order = statement.clauses[0].is_order or cue("keeping.addressed").search(text)
    return next(kinds, "instruction" if is_order else "fact")


def chooses_a_tool(text: str) -> bool:
    """Whether `text` only names the tool to use, as "use uv, not pip" does."""
    choices = (form.fullmatch(text.rstrip(".! ")) for form in _TOOL_CHOICES)
    return any(choice and choice["tool"].lower() in TOOLS for choice in choices)


def _parts(statement: OwnStatement) -> Iterator[OwnStatement]:
    """A clause stays with the one before it, unless it starts on something new."""
    first = 0
    for at, clause in enumerate(statement.clauses[1:], 1):
        before = statement.part(first, at)
        gap = statement.turn_text[before.span[1] : statement.offset + clause.span[0]]
        if "\n" in gap or cue("keeping.contrast").search(gap):
            continue
        follows_a_request = not _ground(before) and not before.is_for_now
        if follows_a_request or cue("keeping.fresh_start").match(clause.text):
            yield before
            first = at
    yield statement.part(first)


def _lacks_a_part(part: OwnStatement) -> bool:
    """Whether it opens a list that it does not hold, or is an item under a limiting heading."""
    text, (start, end) = part.turn_text, part.span
    is_cut = "\n" in text[start:end] and _is_item(text[end : end + _SHORT_TURN_CHARS])
    if is_cut or text.startswith(":", end) or part.text.endswith(":"):
        return True
    *above, line = text[: start + 1].splitlines()
    heading = next((one for one in reversed(above) if one.strip() and not _is_item(one)), "")
    return _is_item(line) and bool(cue("keeping.limiting_heading").search(heading))


def _is_item(line: str) -> bool:
    return bool(LIST_ITEM.match(line.lstrip()))


def _ground(part: OwnStatement) -> Ground | None:
    text, is_short = part.text, len(part.turn_text) <= _SHORT_TURN_CHARS

    def has(form: str) -> bool:
        return bool(cue(f"keeping.{form}").search(text))

    if has("for_good") and (part.clauses[0].is_order or has("addressed") or has("committed")):
        return Ground.FOR_GOOD
    if is_short and has("standing_order") and (has("addressed") or not has("specification")):
        return Ground.RULE
    if is_short and (has("decision") or chooses_a_tool(text)):
        return Ground.DECISION
    if is_short and has("practice"):
        return Ground.PRACTICE
    if part.span[0] < _OPENING_CHARS and has("about_me") and not has("passing"):
        return Ground.PERSONAL
    return Ground.LIKELY if has("likely") else None
