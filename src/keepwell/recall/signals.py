"""The signals that a score is the weighted sum of. `weights.toml` explains each."""

from typing import Any

import numpy as np

from keepwell.domain.embedding import Floats
from keepwell.domain.record import Origin
from keepwell.domain.turn import Role
from keepwell.language.dates import Period
from keepwell.language.turns import time_terms
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.matching import WordMatch
from keepwell.recall.parsing import ParsedQuery
from keepwell.recall.postings import hashed
from keepwell.recall.wording import hashes_of

# The best match of words counts as this many deviations, which is about what the best cosine has.
_BEST_WORDS = np.float32(5)
# A few rows say little about how cosines spread, so some typical unrelated ones are counted in.
_UNRELATED_ROWS, _UNRELATED_MEAN, _UNRELATED_SPREAD = 30, 0.1, 0.1
# A cosine far above the rest is often an echo of the query's wording, so the excess counts less.
_CLEARLY_CLOSE, _EXCESS_SHARE = np.float32(2.5), np.float32(0.3)
_DAY = 86_400
_HALF_LIFE = 180 * _DAY
_FULL_TERMS = 30
_MOST_KEYWORDS = 3
_TIME_WORDS, _RULE_WORDS = frozenset(hashed(time_terms())), hashes_of("recall.rule_words")
_BAN_WORDS = hashes_of("recall.ban_words")


def signals(
    candidates: CandidateSet,
    wanted: ParsedQuery,
    words: WordMatch,
    cosines: Floats,
    similarity: Floats,
    periods: list[Period],
) -> dict[str, Floats]:
    """Each signal that applies to this query, with a value for each row of `candidates`."""
    own = _scaled(words.row)
    meaning = _meaning(similarity, own * words.coverage)
    match = np.maximum((own + meaning) / 2, 0)
    window = _scaled(words.window)
    window[candidates.turns :] = own[candidates.turns :]
    is_whole = words.coverage > 0.999
    # Whoever gives just keywords wants every turn that has them, before the turns around those.
    are_keywords = len(wanted.terms) == 1 or len(wanted.text.split()) <= _MOST_KEYWORDS
    # Inherited words complete a match, so the shorter the query, the less they count.
    inherited = words.carried_over * np.float32(1 - 1 / max(len(wanted.terms), 1))
    capped = np.minimum(meaning, _CLEARLY_CLOSE + _EXCESS_SHARE * (meaning - _CLEARLY_CLOSE))
    asked, close = match * candidates.rows["has_question"], capped.clip(min=0)
    found: dict[str, Any] = {
        "words": own,
        "meaning": capped,
        "phrase": np.log1p(words.phrases),
        "exact": words.exact,
        "all_words": is_whole / np.float32(1 if are_keywords else is_whole.sum() or 1),
        "carried_over": inherited * candidates.brevity,
        "words_nearby": (window - own) * candidates.brevity,
        "session_best": np.maximum.reduceat(match, candidates.session_starts)[candidates.session],
        "answers_question": candidates.beside(asked, -1) * candidates.brevity,
        "meaning_nearby": sum(candidates.beside(close, step) for step in candidates.near) / 4,
    }
    if len(candidates.passages) > candidates.size:
        lead = np.nan_to_num(similarity - candidates.overall(cosines))
        found["in_passing"] = lead / np.float32(_UNRELATED_SPREAD)
    if not candidates.priors:
        candidates.priors.update(_priors(candidates))
    priors = dict(candidates.priors)
    by_model = priors.pop("wordy_assistant")
    for name in _STANDING:
        if name in priors:
            priors[name] = priors[name] * match  # Standing tells only among records that match.
    return found | priors | _cued(candidates, wanted, words, by_model, periods)


def _cued(
    candidates: CandidateSet,
    wanted: ParsedQuery,
    words: WordMatch,
    by_model: Floats,
    periods: list[Period],
) -> dict[str, Floats]:
    """The signals that the wording of the query calls for."""
    found, asking = {}, wanted.asking
    is_persons = ~(candidates.has_role(Role.ASSISTANT) | candidates.has_role(Role.TOOL))
    if wanted.names:
        is_alone = len({name.lower() for name in wanted.names}) == 1
        # A question about what one said of another has little else to go by.
        of_them = words.speaks_of * np.float32(2 if len(wanted.terms) < 3 and not is_alone else 1)
        spoke = _said_by(candidates, wanted.names[0]) + of_them
        found["speaker" if is_alone else "first_speaker"] = spoke
        for name in wanted.names:
            by_model = by_model * (1 - _said_by(candidates, name))
    if asking.assistant and not wanted.names:
        found["asked_of_assistant"] = candidates.has_role(Role.ASSISTANT).astype(np.float32)
    elif not (asking.summary or asking.manner):
        found["wordy_assistant"] = by_model
    if periods:
        closeness = _closeness(candidates.rows["said_at"], periods)
        # Like a word, a period says more the less of the memory it holds.
        rarity = np.log((candidates.size + _UNRELATED_ROWS) / (closeness.sum() + 1))
        found["date"] = closeness * rarity
    if periods or asking.time:
        found["tells_when"] = candidates.holding(_TIME_WORDS) & is_persons
    if asking.advice and not asking.summary:
        found["tells_preference"] = candidates.holding(_RULE_WORDS) & is_persons
    if asking.rules:
        found["rule"] = _rules(candidates, wanted) * is_persons
    return found


def _rules(candidates: CandidateSet, wanted: ParsedQuery) -> Floats:
    """Instructions, then short turns that read like one. Asked for bans, only those that ban."""
    is_for_bans = not _BAN_WORDS.isdisjoint(hashed(wanted.terms))
    is_worded = candidates.holding(_BAN_WORDS if is_for_bans else _RULE_WORDS)
    is_short = candidates.rows["length"] <= _FULL_TERMS
    found = (is_worded & candidates.holding(_RULE_WORDS) & is_short) / np.float32(2)
    for id, row in candidates.record_rows.items():
        if candidates.statements[id].standing.kind in ("instruction", "non-goal"):
            found[row] = is_worded[row] or not is_for_bans
    return np.asarray(found, np.float32)


_STANDING = (
    "record", "authority", "confidence", "freshness", "narrower_scope", "decision", "hypothesis",
    "flagged",
)  # fmt: skip


def _priors(candidates: CandidateSet) -> dict[str, Floats]:
    is_turn, length = ~candidates.is_record, candidates.rows["length"]
    is_tool = candidates.has_role(Role.TOOL)
    by_model = candidates.has_role(Role.ASSISTANT) | is_tool
    fullness = np.log1p(length) - np.log1p(_FULL_TERMS)
    found = {
        "only_asks": candidates.rows["ends_in_question"] * candidates.brevity,
        "rambles": fullness.clip(0, 2) * is_turn,
        "new_words": np.log1p(np.minimum(candidates.new_terms, _FULL_TERMS)) * is_turn,
        "wordy_assistant": by_model * np.minimum(length / _FULL_TERMS, 1),
    }
    if is_tool.any():
        found["tool_output"] = is_tool
    if candidates.record_rows:
        standings = [candidates.statements[id].standing for id in candidates.record_rows]
        newest = max(standing.validated_at for standing in standings)
        strongest = Origin.USER_STATED.authority
        table = np.zeros((candidates.size, len(_STANDING)))
        table[candidates.turns :] = [
            (
                1,
                (s.authority - strongest) / (strongest - 1),
                s.confidence - 1,
                0.5 ** ((newest - s.validated_at) / _HALF_LIFE) - 1,
                s.labels,
                s.kind == "decision",
                s.kind == "hypothesis",
                s.is_flagged,
            )
            for s in standings
        ]
        found |= dict(zip(_STANDING, table.T, strict=True))
    return {name: np.array(values, np.float32) for name, values in found.items()}


def _scaled(scores: Floats) -> Floats:
    return scores * (_BEST_WORDS / (scores.max() or np.float32(1)))


def _meaning(similarity: Floats, words: Floats) -> Floats:
    """Cosines as z-scores. A row without a vector is judged by its words instead."""
    is_unknown = np.isnan(similarity)
    known = similarity[~is_unknown].astype(np.float64)
    count = len(known) + _UNRELATED_ROWS
    mean = (known.sum() + _UNRELATED_ROWS * _UNRELATED_MEAN) / count
    squares = np.square(known).sum() + _UNRELATED_ROWS * (_UNRELATED_MEAN**2 + _UNRELATED_SPREAD**2)
    standard = (similarity - np.float32(mean)) / np.float32(np.sqrt(squares / count - mean**2))
    return np.where(is_unknown, words * np.float32(0.8), standard)


def _said_by(candidates: CandidateSet, name: str) -> Floats:
    found = np.zeros(candidates.size, np.float32)
    for code in candidates.speakers_by_name.get(name.lower(), ()):
        found[candidates.rows["speaker"] == code] = 1
    return found


def _closeness(said_at: np.ndarray, periods: list[Period]) -> Floats:
    """1 within a period. It fades slowly afterwards, since people tell of things days later."""
    days_off = np.full(len(said_at), np.inf)
    for period in periods:
        start, end = period.start.timestamp(), period.end.timestamp()
        off = np.maximum((said_at - end) / 7, (start - said_at) / 2).clip(0) / _DAY
        days_off = np.minimum(days_off, off)
    return np.asarray(np.exp(-days_off.clip(max=30)) * (days_off < 10), np.float32)
