"""Taking back a plan: the records that held it end, and the summaries that tell of it go stale."""

import re
from collections.abc import Collection, Iterator, Sequence

from keepwell.consolidation import vetoes
from keepwell.consolidation.extraction import Reversal
from keepwell.consolidation.words import content_words, is_negated
from keepwell.db import consolidation
from keepwell.db.transaction import Transaction
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import CreatedFrom, Record
from keepwell.domain.scope import is_task_scope
from keepwell.domain.turn import Role, Turn
from keepwell.writing import review

_FLAGS = re.IGNORECASE | re.VERBOSE
_WORDS = r"[^,.;:!?\n—]"
_DROPPED = re.compile(
    rf"""\b(?:scrap|scratch|ditch|abandon|cancel|never\ ?mind|nvm|instead\ of|rather\ than
      |(?<!n['’]t\ )(?<!nt\ )(?<!never\ )(?<!not\ )(?<!always\ )(?<!\bi\ )forget
      |^(?:jk|just\ kidding)(?=\W*$)
      |changed\ my\ mind|reject|no\ longer\ (?:want|need|use)|(?:switch|mov)\w*\ (?:away\ )?from
      |drop(?=\ (?:that|it)\b|\ [\w\ ]{{1,30}}\ (?:plan|idea|approach))
      |(?:let['’]?s|we['’]?re|we\ are|we\ will)\ not(?:\ (?:us|do|go)(?:e|ing)?)?
      |(?:do\ not|don['’]?t|won['’]?t)\ (?:use|do|want|go\ with)
      )\b(?P<what>{_WORDS}{{0,60}})
    | (?:^(?:no|actually|wait)\b[,\ ]+(?:not|no|don['’]?t|do\ not)|,\ not)\ (?P<no>{_WORDS}{{1,50}})
    | (?:^|[,;]\ )(?P<subject>{_WORDS}{{1,40}})\ (?:won['’]?t\ work
      |is\ (?:out(?!\ of)|off\ the\ table|dead|cancell?ed|rejected|a\ bad\ idea))\b
    """,
    _FLAGS,
)
_SECOND_THOUGHT = re.compile(
    r"""(?:no|nope|actually|wait|on\ second\ thoughts?|change\ of\ plans?)\b.{0,80}?
    \b(?:instead|(?:let['’]?s|we['’]ll)\ (?:use|go\ with)|switch\ to)\b""",
    _FLAGS,
)
_OBJECT_END = re.compile(
    r"\b(?:and|but|because|since|after all|at all|we|i|let['’]?s|use|go|to|just|do)\b| - ", re.I
)
_POINTS_BACK = re.compile(r"\s*(?:(?:all )?(?:that|this|it)\b|the (?:plan|idea)|$)", re.IGNORECASE)
_PURPOSE = re.compile(rf"\bfor ({_WORDS}+)", re.IGNORECASE)
_LOCAL = re.compile(r"\b(?:here|there|for (?:this|that))\b", re.IGNORECASE)
_PLAN = re.compile(r"\b(?:plan|approach|idea)\b", re.IGNORECASE)
_MAX_SENTENCES = 8
_MAX_CHARS = 1000
_REASON = "the user took it back later in the session"


def said_in(turn: Turn, earlier: Sequence[Turn]) -> Iterator[Reversal]:
    """What a user's turn takes back."""
    own = [turn.text[start:end][:_MAX_CHARS] for start, end in turn.own_spans[:_MAX_SENTENCES]]
    found = {words: sentence for sentence in own for words in _dropped(sentence)}
    for words, sentence in found.items():
        if words or len(found) == 1:  # "Scrap that, no Redis" names what it means.
            yield Reversal(
                turn=turn,
                dropped=words,
                earlier=tuple(earlier),
                for_now=vetoes.is_for_now(sentence) or bool(_LOCAL.search(sentence)),
                names_a_plan=bool(_PLAN.search(sentence)),
            )


def _dropped(sentence: str) -> Iterator[frozenset[str]]:
    if sentence.endswith("?") or vetoes.not_their_view_from(sentence) is not None:
        return
    for found in _DROPPED.finditer(sentence):
        what = found["what"] or found["no"] or found["subject"] or ""
        what = re.sub(r"^ ?(?:to )?(?:use|do|go with) ", "", what, flags=re.IGNORECASE)
        words = content_words(_OBJECT_END.split(what)[0])
        if words or _POINTS_BACK.match(what):
            yield words
    if _SECOND_THOUGHT.match(sentence):
        purpose = _PURPOSE.search(sentence)
        yield content_words(purpose[1]) if purpose else frozenset()


def take_back(tx: Transaction, reversal: Reversal) -> list[Record]:
    """End what this session alone had settled on and the user now drops."""
    turn, dropped = reversal.turn, reversal.dropped
    own = [
        record
        for record in consolidation.records_from(tx, turn)
        if _is_only_from(record, turn) and (is_task_scope(record.scope) or not reversal.for_now)
    ]
    spoken = [t for t in reversal.earlier if t.role in (Role.USER, Role.ASSISTANT)]
    answers = [t for t in spoken if t.role is Role.ASSISTANT]
    if dropped:
        ended = [record for record in own if _favours(record, dropped)]
        plans = [answer for answer in answers if _mentions(answer.text, dropped)]
    else:
        ended = _said_last(own, spoken, reversal.names_a_plan)
        plans = [answer for answer in answers if answer is spoken[-1]]
    # A choice that may last is held twice: as working state, and as a record beyond it.
    ended += [r for r in own if r not in ended and any(r.text == one.text for one in ended)]
    topics = [dropped, *(content_words(record.text) for record in ended)]
    stale = [
        summary
        for summary in consolidation.summaries_before(tx, turn, ())
        if any(_mentions(summary.text, topic) for topic in topics)
        or (not dropped and _is_latest(summary, spoken))
    ]
    if stale or plans:
        consolidation.add_reversals(tx, [earlier.id for earlier in (*stale, *plans)], turn)
    ended.sort(key=lambda record: not is_task_scope(record.scope))  # Copies before originals.
    return [_end(tx, record) for record in ended]


def outdate_summaries(tx: Transaction, by: Turn, replaced: Sequence[Record]) -> None:
    """Mark the summaries that tell of a record which `by` has replaced, in any of its sessions."""
    sessions = {s.session_id for record in replaced for s in record.sources if s.session_id}
    stale = [
        summary.id
        for summary in consolidation.summaries_before(tx, by, sessions)
        if any(_mentions(summary.text, content_words(record.text)) for record in replaced)
    ]
    if stale:
        consolidation.add_reversals(tx, stale, by)


def _is_only_from(record: Record, turn: Turn) -> bool:
    is_untouched = record.created_from is CreatedFrom.EXTRACTION and record.approved_by is None
    is_local = all(source.session_id == turn.session_id for source in record.sources)
    return is_untouched and is_local and "user" in record.scope


def _said_last(own: list[Record], spoken: Sequence[Turn], names_a_plan: bool) -> list[Record]:
    """What "scrap that" means: a choice in the last exchange, or all that its user said."""
    ended = [
        record
        for last in [turn for turn in spoken if turn.role is Role.USER][-1:]
        for record in own
        if any(source.turn_id == last.id for source in record.sources)
        and (record.kind == "decision" or len(record.text) * 3 >= len(last.text) * 2)
    ]
    plans = [record for record in own if record.kind == "decision" and is_task_scope(record.scope)]
    return ended or (sorted(plans, key=lambda plan: plan.valid_from)[-1:] if names_a_plan else [])


def _mentions(text: str, words: Collection[str]) -> bool:
    return bool(words) and len(content_words(text).intersection(words)) * 2 >= len(words)


def _favours(record: Record, dropped: frozenset[str]) -> bool:
    """An earlier "don't use Redis" agrees with dropping Redis, and so it stays."""
    parts = re.sub(r"(?<!do) (?:instead of|not) ", ", not ", record.text).split(",")
    wanted = " ".join(part for part in parts if not is_negated(part))
    if is_task_scope(record.scope):
        return _mentions(wanted, dropped)
    return record.kind == "decision" and dropped <= content_words(wanted)


def _is_latest(summary: Turn, spoken: Sequence[Turn]) -> bool:
    return all(turn.position < summary.position for turn in spoken if turn.role is Role.USER)


def _end(tx: Transaction, record: Record) -> Record:
    end = review.revoke if record.stage is Stage.DURABLE else review.reject
    return end(tx, record.id, _REASON).record
