"""The extractor that needs no LLM. It keeps little, and suggests the next best.

What the user asks to have remembered comes into force, and so do plain statements. The
classifier ranks the rest as suggestions. An order for the present task is working state.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from keepwell.consolidation import classifier, dialogue, speakers
from keepwell.consolidation.classifier import Features, features
from keepwell.consolidation.extraction import Extracted, Extraction, Tier
from keepwell.consolidation.plain_statements import Ground, kind_of, plain_parts
from keepwell.consolidation.statements import OwnStatement, statements
from keepwell.domain.embedding import Embedding, Floats
from keepwell.domain.turn import Turn
from keepwell.inference.encoder import Encoder
from keepwell.language.authorship import may_be_pasted
from keepwell.language.lexicon import cue
from keepwell.language.requests import to_forget, to_remember
from keepwell.language.sentences import Span, unwrapped

WORTH_ENCODING = 0.15
PERSONAL = 0.5
AGREES = 0.45
_PLAIN_CONFIDENCE = 0.9
# The chance from which a statement is suggested. One in a form that often lasts needs less.
_BARS = {None: 0.42, Ground.LIKELY: 0.25}


@dataclass(frozen=True, slots=True)
class _Contender:
    """A statement that is worth encoding. `ground` is None unless its form is plain."""

    turn: Turn
    statement: OwnStatement
    features: Features
    ground: Ground | None


def read(
    turns: Sequence[Turn], first_new: int, stored: Mapping[str, Floats], encoder: Encoder
) -> Extraction:
    """What the turns from `first_new` on hold. `stored` has vectors of whole turns, by id."""
    own = speakers.own_spans(turns)
    extraction = dialogue.read(turns, first_new, own, encoder)
    contenders: list[_Contender] = []
    for turn in turns[first_new:]:
        asked_for = list(to_remember(turn.text, own[turn.id]))
        extraction.findings += (_remembered(turn, span) for span in asked_for)
        rest = [
            span
            for span in own[turn.id]
            if not _overlaps(span, asked_for) and not to_forget(turn.text[slice(*span)])
        ]
        for statement in statements(turn.text, rest):
            extraction.findings += _working_state(turn, statement)
            contenders += _contenders(turn, statement)
    extraction.findings += _ranked(contenders, stored, encoder)
    extraction.findings = _without_copied_rules(extraction.findings)
    return extraction


def _without_copied_rules(found: list[Extracted]) -> list[Extracted]:
    """Only a decision's working copy ends with it. A standing rule is in every context anyway."""
    lasting = {(one.turn.id, one.span) for one in found if one.tier is Tier.LASTING}
    return [
        one
        for one in found
        if one.tier is not Tier.TASK
        or one.kind == "decision"
        or (one.turn.id, one.span) not in lasting
    ]


def _remembered(turn: Turn, span: Span) -> Extracted:
    statement = next(statements(turn.text, [span]), None)
    return Extracted(
        turn=turn,
        span=span,
        text=unwrapped(turn.text[slice(*span)]),
        kind=kind_of(statement) if statement else "fact",
        tier=Tier.TASK if statement and statement.is_for_now else Tier.LASTING,
        why="the user asked to have it remembered",
    )


def _working_state(turn: Turn, statement: OwnStatement) -> Iterator[Extracted]:
    for at, clause in enumerate(statement.clauses):
        is_constraint = cue("keeping.constraint").search(clause.text)
        if is_constraint or (clause.is_order and cue("keeping.limited").search(clause.text)):
            part = statement.part(at)
            is_vague = cue("keeping.leaning").search(part.text) or " " not in part.text
            if not is_vague and not may_be_pasted(turn.text, part.span[0]):
                yield _extracted(turn, part, Tier.TASK, "the user said it of the present task")
            return


def _contenders(turn: Turn, statement: OwnStatement) -> Iterator[_Contender]:
    for part, ground in plain_parts(statement):
        yield _Contender(turn, part, features(part), ground)
    whole = features(statement)
    if not statement.is_for_now and classifier.shipped().chance("gate", whole) >= WORTH_ENCODING:
        yield _Contender(turn, statement, whole, None)


def _ranked(
    contenders: Sequence[_Contender], stored: Mapping[str, Floats], encoder: Encoder
) -> Iterator[Extracted]:
    model = classifier.shipped()
    fitted_on = model.encoder_beside(encoder)
    vectors = _vectors(contenders, stored if fitted_on is encoder else {}, fitted_on)
    kept: dict[str, list[Span]] = {}
    for one in contenders:
        turn, text, span = one.turn, one.statement.text, one.statement.span
        vector = vectors[text]
        chance = model.chance("lasting", one.features, vector)
        if one.ground and _is_borne_out(one, chance, vector):
            tier, why, chance = Tier.LASTING, one.ground.value, _PLAIN_CONFIDENCE
        elif chance >= _BARS.get(one.ground, 1) and not _overlaps(span, kept.get(turn.id, [])):
            tier, why = Tier.SUGGESTED, "it may be worth keeping"
        else:
            continue
        kept.setdefault(turn.id, []).append(span)
        embedding = Embedding(fitted_on.identity, [(0, len(text))], vector[None])
        yield _extracted(
            turn, one.statement, tier, why, chance, embedding if fitted_on is encoder else None
        )


def _is_borne_out(one: _Contender, chance: float, vector: Floats) -> bool:
    if one.ground is Ground.PERSONAL:
        is_personal = classifier.shipped().chance("personal", one.features, vector) >= PERSONAL
        is_likely = cue("keeping.likely").search(one.statement.text) and chance >= AGREES
        return bool(is_personal or is_likely)
    return one.ground is not Ground.LIKELY or chance >= AGREES


def _extracted(
    turn: Turn,
    statement: OwnStatement,
    tier: Tier,
    why: str,
    chance: float | None = None,
    embedding: Embedding | None = None,
) -> Extracted:
    return Extracted(
        turn=turn,
        span=statement.span,
        text=statement.text,
        kind=kind_of(statement),
        tier=tier,
        why=why,
        confidence=chance and round(chance, 2),
        embedding=embedding,
    )


def _vectors(
    wanted: Sequence[_Contender], stored: Mapping[str, Floats], encoder: Encoder
) -> dict[str, Floats]:
    vectors = {
        one.turn.text: stored[one.turn.id]
        for one in wanted
        if one.turn.id in stored and one.statement.text == one.turn.text
    }
    if missing := list({one.statement.text for one in wanted} - vectors.keys()):
        vectors.update(zip(missing, encoder.encode(missing), strict=True))
    return vectors


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
