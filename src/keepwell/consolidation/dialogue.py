"""What only shows between turns: an objection, a change of plan, a yes, a lesson from a failure."""

import re
from collections.abc import Iterator, Sequence

from keepwell.consolidation import clauses, reversals, vetoes
from keepwell.consolidation.extraction import Dispute, Extracted, Extraction, Tier
from keepwell.domain.embedding import Embedding
from keepwell.domain.quotations import own_sentences
from keepwell.domain.record import Origin
from keepwell.domain.text import Span
from keepwell.domain.turn import Role, Turn
from keepwell.inference.encoder import Encoder

_FLAGS = re.IGNORECASE | re.VERBOSE
_OBJECTION = re.compile(
    r"""(?:(?:no+|nope|nah|hmm+|um|uh|wait|actually|sorry|ugh)\b[,.!\ -]*){0,3}(?P<outright>
      (?:(?:that|this|it)(?:['’]?s|\ is)|you['’]?re?|you\ are|u\ ?r)\ (?:just\ |totally\ |all\ )?
      (?:wrong|incorrect|false|mistaken|outdated|out\ of\ date|stale|old\ info
        |(?:not|no\ longer)\ (?:right|true|correct|the\ case))(?:\ any\ ?more|\ now)?
    | (?:that|this)\ isn['’]?t\ (?:right|true|correct)(?:\ any\ ?more)?|that(?:['’]?s
        |\ has)?\ changed
    | (?:wrong|incorrect|not\ true|not\ any\ ?more)(?=\s*(?:[,.!:;—-]|$))
    )?[,.!:;\s—–-]*""",
    _FLAGS,
)
_NO = re.compile("no|nah|actually", re.IGNORECASE)
_YES = re.compile(
    r"""(?:(?:yes|yeah?|ya|yep|yup|sure|ok(?:ay)?|alright|agreed?|deal|perfect|great|cool
      |please|pls|thanks|\+1|lgtm|👍
      |(?:sounds|looks)\ (?:good|great|right)|good\ (?:idea|call|point|plan)|makes\ sense|i\ agree
      |(?:let['’]?s\ )?(?:do|go\ with)\ (?:it|that)|go\ (?:ahead|for\ it)
        |(?:that\ )?works(?:\ for\ me)?
      |from\ now\ on|going\ forward)[,.!\ ]*)+(?:$|(?<=[,.!]\ )|(?<=\ )(?=and\ |then\ ))""",
    _FLAGS,
)
_BUT = re.compile(
    r"\b(?:but|no|not|don['’]?t|instead|rather|however|later|why|wait|hold on|let me think)\b",
    re.IGNORECASE,
)
_SUGGESTION = re.compile(
    r"""\b(?:i(?:['’]d|\ would)?\ (?:suggest|recommend|propose)(?:\ that)?|how\ about|what\ if
    |(?:shall|should)\ (?:we|i)|we\ (?:should|could)|let['’]s|(?:do\ you\ )?want\ (?:me\ )?to
    |would\ you\ like\ (?:me\ )?to|my\ (?:suggestion|recommendation)\ is(?:\ to)?)\ """,
    _FLAGS,
)
_CHOICE = re.compile(
    r"""\b(?:us(?:e|ing)|adopt|switch|standardi[sz]|go(?:ing)?\ with|pin|stor(?:e|ing)|keep|requir
    |migrat(?:e|ing)|mov(?:e|ing)\ to|default|enforc|every)""",
    _FLAGS,
)
_LESSON = re.compile(
    r"""\b(?:lessons?(?:\ learn(?:ed|t))?(?:\ is|:)|note\ to\ self|takeaway|next\ time|from\ now\ on
    |in\ (?:the\ )?future|going\ forward|i\ should\ have|i(?:['’]ve)?\ learn(?:ed|t)|turns\ out
    |for\ future\ reference|(?:must|has\ to|have\ to|needs?\ to)\ [^.]{1,60}\ (?:before
        |first)\b)""",
    _FLAGS,
)
_FAILURE = re.compile(
    r"\b(?:fail|error|exception|traceback|broke|crash|mistake|denied|timed out|exit code [1-9]"
    r"|(?:did|does)n['’]?t work|not found|refused|lesson learn)",
    re.IGNORECASE,
)
_LOOK_BACK = 8
_READ_CHARS = 4000


def read(turns: Sequence[Turn], first_new: int, encoder: Encoder) -> Extraction:
    reading = Extraction()
    for at in range(first_new, len(turns)):
        turn, earlier = turns[at], turns[max(0, at - _LOOK_BACK) : at]
        if turn.role is Role.ASSISTANT:
            reading.findings += _lessons(turn, earlier)
        elif turn.own_spans and not vetoes.is_automated(turn.text):
            reading.reversals += reversals.said_in(turn, earlier)
            spoken = [t for t in earlier if t.role in (Role.USER, Role.ASSISTANT) and t.text]
            if spoken and spoken[-1].role is Role.ASSISTANT and turn.own_spans[0][0] == 0:
                reading.disputes += _disputes(turn, spoken, encoder)
                reading.findings += _accepted(turn, spoken[-1])
    return reading


def _disputes(turn: Turn, spoken: Sequence[Turn], encoder: Encoder) -> Iterator[Dispute]:
    objection = _OBJECTION.match(turn.text)
    if objection is None:
        return
    if not objection["outright"] and len(spoken) >= 3 and _is_bare_objection(spoken[-2]):
        spoken = spoken[:-2]  # The assistant asked what is right, and this turn may say so.
    elif not objection["outright"] and not _NO.search(objection[0]):
        return
    rest = ((max(a, objection.end()), b) for a, b in turn.own_spans if b > objection.end())
    remedy = next((span for sentence in rest for span in clauses.split(turn.text, sentence)), None)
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
    if len(turn.text) > 200 or not _YES.match(turn.text) or _BUT.search(turn.text):
        return
    for start, end in reversed(_sentences(answer)[-4:]):
        offer = _SUGGESTION.search(answer.text, start, end)
        what = answer.text[offer.end() : end].rstrip("?.! ") if offer else ""
        is_rule = vetoes.is_meant_to_last(answer.text[start:end])
        if not offer or not (is_rule or _CHOICE.search(what)):
            continue
        if len(what.split()) < 3 or vetoes.leans_on_context(what) or " or " in what:
            continue
        for_now = vetoes.is_for_now(what) or vetoes.is_for_now(turn.text)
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
    if not _LESSON.search(turn.text, 0, _READ_CHARS):
        return
    witnesses = [t for t in (*earlier[-4:], turn) if t.role is Role.TOOL or len(t.text) < 800]
    if not any(_FAILURE.search(witness.text) for witness in witnesses):
        return
    for start, end in _sentences(turn):
        text = turn.text[start:end]
        is_whole = len(text.split()) >= 6 and not vetoes.leans_on_context(text)
        if _LESSON.search(text) and is_whole and not vetoes.is_no_statement(text):
            yield Extracted(
                turn=turn,
                span=(start, end),
                text=text,
                kind="lesson",
                tier=Tier.PROPOSED,
                why="an agent stated it after a failure",
                origin=Origin.MODEL_INFERRED,
            )
            return


def _sentences(answer: Turn) -> list[Span]:
    return own_sentences(answer.text[: 4 * _READ_CHARS])
