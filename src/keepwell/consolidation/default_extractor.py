"""The default extractor, which needs no LLM: vetoes, then the classifier, then the tiers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from keepwell.consolidation import classifier, clauses, dialogue, vetoes
from keepwell.consolidation.choices import settles_the_database
from keepwell.consolidation.classifier import Judgement
from keepwell.consolidation.extraction import Extracted, Extraction, Tier
from keepwell.domain.embedding import Embedding, Floats
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn
from keepwell.inference.encoder import Encoder

WORTH_ENCODING = 0.04
IN_FORCE = 0.8
IN_FORCE_IF_MEANT_TO_LAST = 0.65
OBSERVED = 0.15
TASK_STATE = 0.55

# Past this a turn is a brief or a paste, whose plain statements describe the current task.
_LONG_TURN_SENTENCES = 12
_MAX_SENTENCES = 60
_REMEMBER_THAT = re.compile(r"\bremember(?: that|:) +$", re.IGNORECASE)
_OWN_SUBJECT = re.compile(r"(?:i|we|my|our|the|you)\b|[A-Z]")  # Not "remember that bug we had".


@dataclass(frozen=True, slots=True)
class OwnClause:
    """Part of a user's turn that no veto rules out. `for_now` looks at its whole sentence."""

    turn: Turn
    span: Span
    for_now: bool

    @property
    def text(self) -> str:
        return self.turn.text[slice(*self.span)]

    @property
    def is_asked_for(self) -> bool:
        """Whether the user asked outright to have it remembered."""
        start = self.span[0]
        before = self.turn.text[max(start - 40, 0) : start]
        return bool(_REMEMBER_THAT.search(before) and _OWN_SUBJECT.match(self.text))


def read(
    turns: Sequence[Turn], first_new: int, stored: Mapping[str, Floats], encoder: Encoder
) -> Extraction:
    """What the turns from `first_new` on hold. `stored` has vectors of whole turns, by id."""
    reading = dialogue.read(turns, first_new, encoder)
    model = classifier.shipped()
    worthwhile = [
        clause
        for turn in turns[first_new:]
        for clause in clauses_of(turn)
        if clause.is_asked_for
        or model.may_matter(clause.text) >= WORTH_ENCODING
        or settles_the_database(clause.text)
    ]
    judges = model.encoder_beside(encoder)
    vectors = _vectors(worthwhile, stored if judges is encoder else {}, judges)
    several_people = (
        len({turn.speaker for turn in turns if turn.role is Role.USER and turn.name}) > 1
    )
    for clause in worthwhile:
        text, turn = clause.text, clause.turn
        judgement = model.judge(text, vectors[text])
        if clause.is_asked_for:
            judgement = replace(judgement, keep=1.0)
        is_guest = several_people and not _is_the_user(turn)
        embedding = Embedding(judges.identity, [(0, len(text))], vectors[text][None])
        reading.findings += [
            Extracted(
                turn=turn,
                span=clause.span,
                text=text,
                kind=_kind(text, judgement, tier),
                tier=tier,
                why=why,
                confidence=round(judgement.task if tier is Tier.TASK else judgement.keep, 2),
                embedding=embedding if judges is encoder else None,
            )
            for tier, why in _tiers(clause, judgement, is_guest)
        ]
    return reading


def clauses_of(turn: Turn) -> Iterator[OwnClause]:
    """The clauses of a person's own sentences that could be statements of theirs."""
    if turn.role is not Role.USER or vetoes.is_automated(turn.text):
        return
    spans, half = turn.own_spans, _MAX_SENTENCES // 2
    if len(spans) > _MAX_SENTENCES:  # In a long paste, a person's own words are at either end.
        spans = spans[:half] + spans[-half:]
    for start, end in spans:
        borrowed_at = vetoes.not_their_view_from(turn.text[start:end])
        for_now = False
        for span in clauses.split(turn.text, (start, end)):
            text = turn.text[slice(*span)]
            if borrowed_at is not None and span[1] > start + borrowed_at:
                break
            # "Just for today - never retry" limits what follows; "it broke today" does not.
            limit = vetoes.is_for_now(text)
            if not vetoes.is_no_statement(text) and not vetoes.is_unsure(text):
                yield OwnClause(turn, span, limit or for_now)
            for_now = limit and len(text.split()) <= 4


def _vectors(
    wanted: Sequence[OwnClause], stored: Mapping[str, Floats], encoder: Encoder
) -> dict[str, Floats]:
    vectors = {
        clause.text: stored[clause.turn.id]
        for clause in wanted
        if clause.turn.id in stored and clause.text == clause.turn.text
    }
    if missing := list({clause.text for clause in wanted} - vectors.keys()):
        vectors.update(zip(missing, encoder.encode(missing), strict=True))
    return vectors


def _tiers(clause: OwnClause, judgement: Judgement, is_guest: bool) -> Iterator[tuple[Tier, str]]:
    text, keep = clause.text, judgement.keep
    is_order = judgement.kind == "instruction" or not clauses.has_subject(text)
    if clause.for_now:
        if judgement.task + keep * is_order >= TASK_STATE and not is_guest:
            yield Tier.TASK, "the user said it of the current task"
        return
    is_lasting = clause.is_asked_for or vetoes.is_meant_to_last(text)
    is_long = len(clause.turn.own_spans) > _LONG_TURN_SENTENCES
    if settles_the_database(text) and not (is_guest or is_long):
        yield Tier.TASK, "the user chose it in this session"
        yield Tier.LASTING, "the user said which database to use"
        return
    needed = IN_FORCE_IF_MEANT_TO_LAST if is_lasting else IN_FORCE
    if is_guest:
        doubt = "someone other than the user said it"
    elif vetoes.leans_on_context(text):
        doubt = "it may not make sense alone"
    elif not is_lasting and (
        is_long or (is_order and not (judgement.kind == "decision" and _is_choice(text)))
    ):
        doubt = "nothing shows that it is meant to last"
    elif keep < (OBSERVED if vetoes.is_declared(text) else needed):
        doubt = "it may not be worth keeping"
    else:
        if judgement.kind == "decision" and _is_choice(text):  # It is the session's plan as well.
            yield Tier.TASK, "the user chose it in this session"
        yield Tier.LASTING, "the user said it plainly"
        return
    steers = is_order or judgement.kind == "decision"
    if judgement.task + keep * steers >= TASK_STATE and not is_guest:
        yield Tier.TASK, "the user said it of the current task"
    if keep >= OBSERVED:
        yield Tier.OBSERVED, doubt


def _kind(text: str, judgement: Judgement, tier: Tier) -> str:
    if settles_the_database(text):
        return "decision"
    if tier is Tier.TASK:
        return "decision" if clauses.has_subject(text) or _is_choice(text) else "instruction"
    return judgement.kind


def _is_choice(text: str) -> bool:
    return text.lower().replace("’", "'").startswith(("let", "go with", "we'll", "we will"))


def _is_the_user(turn: Turn) -> bool:
    name, user = turn.speaker.casefold(), turn.scope["user"].casefold()
    return user.partition("@")[0] in (name, *name.split())
