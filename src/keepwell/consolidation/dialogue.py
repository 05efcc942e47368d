"""What only shows between turns: an objection, a change of plan, a yes, a lesson from a failure."""

import re
from collections.abc import Iterator, Mapping, Sequence

from keepwell.consolidation import reversals
from keepwell.consolidation.extraction import Dispute, Extracted, Extraction, ForgetRequest, Tier
from keepwell.consolidation.speakers import reply_before
from keepwell.consolidation.statements import is_for_now, statements
from keepwell.domain.embedding import Embedding
from keepwell.domain.record import Origin
from keepwell.domain.turn import Role, Turn
from keepwell.inference.encoder import Encoder
from keepwell.language.analysis import analyze
from keepwell.language.authorship import own_sentences
from keepwell.language.lexicon import cue
from keepwell.language.requests import is_about_last_turn, to_forget
from keepwell.language.sentences import Span

_OBJECTION = re.compile(
    rf"""(?:(?:(?P<no>{cue("dialogue.no").pattern})|{cue("dialogue.hesitation").pattern})"""
    rf"""[,.! -]*+){{0,3}}(?P<outright>{cue("dialogue.objection").pattern})?[,.!:;\s—–-]*+""",
    re.IGNORECASE,
)
_LOOK_BACK = 8
_READ_CHARS = 4000
_YES_CHARS = 200


def read(
    turns: Sequence[Turn], first_new: int, own: Mapping[str, Sequence[Span]], encoder: Encoder
) -> Extraction:
    """`own` has the user's own sentences in each turn, by its id."""
    found = Extraction()
    for at in range(first_new, len(turns)):
        turn, earlier = turns[at], turns[max(0, at - _LOOK_BACK) : at]
        if turn.role is Role.ASSISTANT:
            found.findings += _lessons(turn, earlier)
        if not (sentences := own[turn.id]):
            continue
        if requests := _forget_requests(turn, sentences, turns[:at]):
            found.to_forget += requests
            continue
        found.reversals += reversals.said_in(turn, sentences, earlier)
        spoken = [t for t in earlier if t.role in (Role.USER, Role.ASSISTANT) and t.text]
        if spoken and spoken[-1].role is Role.ASSISTANT and sentences[0][0] == 0:
            found.disputes += _disputes(turn, sentences, spoken, encoder)
            found.findings += _accepted(turn, spoken[-1])
    return found


def _forget_requests(
    turn: Turn, sentences: Sequence[Span], earlier: Sequence[Turn]
) -> list[ForgetRequest]:
    if is_about_last_turn(turn.text, reply=reply_before(earlier)):
        last = next((one for one in reversed(earlier) if one.role is Role.USER), None)
        return [ForgetRequest(turn=turn, last=last)] if last else []
    found = filter(None, (to_forget(turn.text[start:end]) for start, end in sentences))
    return [ForgetRequest(turn=turn, topic=topic, is_sure=is_sure) for topic, is_sure in found]


def _disputes(
    turn: Turn, sentences: Sequence[Span], spoken: Sequence[Turn], encoder: Encoder
) -> Iterator[Dispute]:
    objection = _OBJECTION.match(turn.text)
    if objection is None:
        return
    if not objection["outright"] and len(spoken) >= 3 and _is_bare_objection(spoken[-2]):
        spoken = spoken[:-2]  # The assistant asked what is right, and this turn may say so.
    elif not objection["outright"] and not objection["no"]:
        return
    rest = ((max(a, objection.end()), b) for a, b in sentences if b > objection.end())
    clauses = ((a, clause) for a, b in rest for clause in analyze(turn.text[a:b]))
    remedy = next(((at + one.span[0], at + one.span[1]) for at, one in clauses), None)
    if remedy or objection["outright"]:
        asked = [earlier.text for earlier in spoken if earlier.role is Role.USER]
        answer = spoken[-1].text[:_READ_CHARS]
        vectors = encoder.encode([answer])
        yield Dispute(
            turn=turn,
            answer=spoken[-1],
            question=asked[-1][:_READ_CHARS] if asked else "",
            outright=bool(objection["outright"]),
            remedy=remedy,
            answer_embedding=Embedding(encoder.identity, [(0, len(answer))], vectors),
        )


def _is_bare_objection(turn: Turn) -> bool:
    objection = _OBJECTION.fullmatch(turn.text[:_READ_CHARS])
    return turn.role is Role.USER and bool(objection and objection["outright"])


def _accepted(turn: Turn, answer: Turn) -> Iterator[Extracted]:
    """A suggestion of how things are to be done. A yes to "shall I run it?" is not one."""
    is_yes = len(turn.text) <= _YES_CHARS and cue("dialogue.yes").match(turn.text)
    if not is_yes or cue("dialogue.reservation").search(turn.text):
        return
    for start, end in reversed(own_sentences(answer.text[: 4 * _READ_CHARS])[-4:]):
        offer = cue("dialogue.offer").search(answer.text, start, end)
        what = answer.text[offer.end() : end].strip("?.! ") if offer else ""
        is_vague = cue("keeping.leaning").search(what) or cue("dialogue.alternative").search(what)
        if cue("dialogue.lasting_offer").search(what) and not is_vague:
            for_now = is_for_now(analyze(what) + analyze(turn.text))
            for tier in (Tier.TASK,) if for_now else (Tier.PROPOSED, Tier.TASK):
                yield Extracted(
                    turn=answer,
                    span=(start, end),
                    text=f"Agreed: {what}",
                    kind="decision",
                    tier=tier,
                    why="the assistant suggested it and the user accepted",
                    origin=Origin.MODEL_INFERRED,
                    accepted_in=turn,
                )
            return


def _lessons(turn: Turn, earlier: Sequence[Turn]) -> Iterator[Extracted]:
    """A tutorial that mentions errors is no failure: one has to be seen, or owned up to."""
    text = turn.text[:_READ_CHARS]
    if not cue("dialogue.lesson").search(text):
        return
    witnesses = [t for t in (*earlier[-4:], turn) if t.role is Role.TOOL or len(t.text) < 800]
    if not any(cue("dialogue.failure").search(witness.text) for witness in witnesses):
        return
    for one in statements(text, own_sentences(text)):
        is_whole = len(one.text.split()) >= 6 and not cue("keeping.leaning").search(one.text)
        if is_whole and cue("dialogue.lesson").search(one.text):
            yield Extracted(
                turn=turn,
                span=one.span,
                text=one.text,
                kind="lesson",
                tier=Tier.PROPOSED,
                why="an agent stated it after a failure",
                origin=Origin.MODEL_INFERRED,
            )
            return
