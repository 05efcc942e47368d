"""How a later statement bears on an earlier one.

A verdict is certain only for a stated change of the same subject, in the same word order. Any
other sign of a clash is a suspicion.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product, takewhile

from keepwell.language.analysis import Certainty, Clause, Duration, analyze
from keepwell.language.changes import ChangeKind, StatedChange, may_state_change
from keepwell.language.lexicon import cue, word_list
from keepwell.language.terms import index_terms
from keepwell.language.values import LINKS, SPEAKER, Assertion, Value, assertions, is_description
from keepwell.language.words import content_words, stems, words

PADDING = stems("values.padding")
_REGIONS = stems("values.regions")
_CIRCUMSTANCE = stems("changes.circumstance")
_LASTING = stems("changes.lasting")
_BEFORE_A_VALUE = word_list("values.where") | {"be", "by", "use"}
_CASE_MATTERS = re.compile(r"^-|[/_]|^[a-z]++[A-Z]")
_OPERATORS = re.compile(r"[~^<>≤≥*]")
_BEFORE_A_NAME = word_list("grammar.prepositions") | word_list("values.determiners")
_GIVEN_UP = "it names this as what has been given up"


@dataclass(frozen=True, slots=True, order=True)
class Verdict:
    """A clash. Unless it is `certain`, it is mere suspicion. `ground` never quotes either text.

    `same_setting` says that both give the one value of the same thing, as for a port or a timeout.
    """

    certain: bool
    ground: str
    same_setting: bool = False


def compare(later: str, earlier: str, *, same_speaker: bool = True) -> Verdict | None:
    """How `later` bears on `earlier`. None if both can hold."""
    verdicts = [
        max((one for new in assertions(later) for one in _clashes(new, old)), default=None)
        if same_speaker or SPEAKER not in old.topic
        else None
        for old in assertions(earlier)
    ]
    clashes = [verdict for verdict in verdicts if verdict]
    if not clashes:
        return None
    if len(clashes) < len(verdicts):  # Retiring it would lose what else it says.
        return Verdict(False, f"{clashes[0].ground}, for a part of it")
    exception, weakest = cue("changes.exception"), min(clashes)
    is_exception = exception.search(later) and not exception.search(earlier)
    return Verdict(False, weakest.ground) if is_exception else weakest


def outdates(later: str, earlier: str) -> bool:
    """Whether `later` renames, replaces or drops what `earlier` mentions, or may clash with it."""
    mentioned = content_words(earlier)
    for change in _changes(later):
        about = set(change.old or change.subject) - LINKS
        is_news = not change.new or not set(change.new) <= mentioned
        if about and about <= mentioned and is_news and (change.old or change.new):
            return True
    return compare(later, earlier) is not None


def changed_terms(text: str) -> frozenset[str]:
    """The index terms of what `text` says was changed: the old value, or else the subject."""
    about = {stem for one in _changes(text) for stem in one.old or one.subject} - LINKS
    said = (word.text for word in words(text) if word.stem in about) if about else ()
    return frozenset(index_terms(" ".join(said)))


def restates(one: str, other: str) -> bool:
    """Whether, going by their words, two statements may make the same point."""
    if any(c.negated for c in analyze(one)) != any(c.negated for c in analyze(other)):
        return False
    mine, theirs = content_words(one) - LINKS, content_words(other) - LINKS
    if 2 * len(mine & theirs) < max(min(len(mine), len(theirs)), 1):
        return False
    in_place = sum(a != b for a, b in zip(_stems(one), _stems(other), strict=False))
    is_swap = len(mine - theirs) == len(theirs - mine) == in_place == 1
    is_reversed = mine == theirs and in_place > 0 and _grammar(one) == _grammar(other)
    return not (is_swap or is_reversed or compare(one, other) or compare(other, one))


def in_first_person(text: str, name: str) -> str:
    """`text` as `name` would say it, so that "Ana lives in Rome" meets "I live in Oslo"."""
    who = f"{name}|(?:the )?user" if name.isalpha() else "(?:the )?user"
    return re.sub(rf"(?i)^(?:{who})(['’]s)?(?= )", lambda said: "my" if said[1] else "I", text)


@lru_cache(maxsize=256)  # A context compares each of its hits with every other.
def _stems(text: str) -> list[str]:
    return [word.stem for word in words(text)]


def _grammar(text: str) -> list[str]:
    return [word.stem for word in words(text) if not word.is_content]


def _changes(text: str) -> list[StatedChange]:
    clauses = analyze(text) if may_state_change(text) else ()
    return [clause.change for clause in clauses if clause.change]


def _clashes(new: Assertion, old: Assertion) -> Iterator[Verdict]:
    clause = new.clause
    is_firm = clause.certainty is Certainty.STATED
    is_firm &= clause.duration not in (Duration.ONCE, Duration.FOR_NOW)
    is_firm &= not clause.change or clause.change.is_plain
    if not old.frame or not (new.frame or clause.change) or new.is_additive:
        return
    found = [*_given_up(new, old), *(Verdict(False, one.ground) for one in _given_up(old, new))]
    if clause.negated != old.clause.negated:
        found += _denials(new, old)
    elif not clause.negated and not old.is_additive:
        found += (one for pair in product(new.values, old.values) for one in _differs(new, *pair))
        found += _realigned(new, old)
    is_firm = is_firm and bool(found) and _are_spelled_alike(clause, old.clause)
    yield from (verdict if is_firm else Verdict(False, verdict.ground) for verdict in found)


def _are_spelled_alike(one: Clause, other: Clause) -> bool:
    """Stems hide what tells `-d` from `-D`, "release" from "releases", and >500 from <500."""
    mine, theirs = _spellings(one), _spellings(other)
    is_alike = all(mine[stem] & theirs[stem] for stem in mine.keys() & theirs.keys())
    return is_alike and _OPERATORS.findall(one.text) == _OPERATORS.findall(other.text)


def _spellings(clause: Clause) -> dict[str, set[str]]:
    """How each identifier is written, and each word that may be a name, by its stem."""
    found: dict[str, set[str]] = {}
    for at, word in enumerate(clause.words):
        said = clause.text[word.start - clause.span[0] : word.end - clause.span[0]]
        if _CASE_MATTERS.search(said):
            found.setdefault(word.stem, set()).add(said)
        elif word.is_content and at and clause.words[at - 1].text in _BEFORE_A_NAME:
            found.setdefault(word.stem, set()).add("plural" if word.text.endswith("s") else "")
    return found


def _denials(new: Assertion, old: Assertion) -> Iterator[Verdict]:
    change, said = new.clause.change, new.frame
    if not set(new.topic) - {SPEAKER} or cue("changes.dropping").search(new.clause.text):
        return
    if said == old.frame:
        limits = [
            set(cue("changes.in_part").findall(one.clause.text.lower())) for one in (new, old)
        ]
        yield Verdict(limits[0] <= limits[1], "it says the opposite")
    elif change and new.clause.negated and old.frame[: len(said)] == said:
        # "We no longer use Redis" ends "We use Redis for caching", but only a part of a list.
        rest = old.frame[len(said) :]
        if rest[0] in _CIRCUMSTANCE or rest[0] == "and":
            is_whole = "and" not in rest and len(change.old) > 1
            yield Verdict(is_whole, "it says that this has ended")


def _differs(said: Assertion, new: Value, old: Value) -> Iterator[Verdict]:
    if new.sort != old.sort or new.value <= old.value or old.value <= new.value:
        return
    if new.sort == "place" and _REGIONS.isdisjoint(new.value) != _REGIONS.isdisjoint(old.value):
        return
    change, ground = said.clause.change, f"it gives another {new.sort.replace('-', ' ')}"
    if new.sort == "kind" and not change and new.value.isdisjoint(old.value):
        return  # One can be a nurse and a climber.
    mine, theirs = set(new.subject) - PADDING, set(old.subject) - PADDING
    if new.subject == old.subject:
        is_stated = bool(change and change.kind is ChangeKind.UPDATED)
        is_single = new.is_single and old.is_single
        yield Verdict(is_stated and is_single, ground, is_single and SPEAKER not in said.topic)
    elif mine == theirs and mine and not _is_reversed(new.subject, old.subject):
        yield Verdict(False, ground)
    elif change and not change.old and _may_refer_to(said, new.subject, old.subject):
        yield Verdict(False, f"{ground}, perhaps for the same thing")


def _may_refer_to(said: Assertion, new: tuple[str, ...], old: tuple[str, ...]) -> bool:
    """Whether a subject may be an earlier one in other words, with nothing to tell them apart."""
    mine, theirs = (set(one) - PADDING - {SPEAKER} for one in (new, old))
    if mine.isdisjoint(theirs):
        return not (mine or theirs)
    added, left_out = mine - theirs, theirs - mine
    for one, following in pairwise(said.clause.words):
        is_modifier = one.stem in added and following.stem in theirs  # "the read timeout"
        is_qualifier = following.stem in added and one.text in word_list("changes.qualifier")
        if is_modifier or is_qualifier:
            return False
    has_other_subject = new[0] in added and old[0] in left_out
    return len(added) < 3 and len(left_out) < 3 and not has_other_subject


def _is_reversed(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two words have changed places around a third, as in "A calls B" and "B calls A"."""
    moved = [at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]]
    return len(moved) == 2 and moved[1] - moved[0] > 1


def _realigned(new: Assertion, old: Assertion) -> Iterator[Verdict]:
    """Where `new` has a word of change, and differs from `old` only in one short stretch."""
    change = new.clause.change
    if not change or change.kind is not ChangeKind.UPDATED:
        return
    if cue("values.open_ended").search(old.clause.text):
        return
    sorts = [{value.sort for value in one.values} - {"value"} for one in (new, old)]
    if all(sorts) and sorts[0].isdisjoint(sorts[1]):
        return
    subject = tuple(stem for stem in change.subject if stem not in LINKS)
    about = tuple(stem for stem in old.topic if stem != SPEAKER)
    if change.new and subject and about[: len(subject)] == subject:
        rest = set(about[len(subject) :])
        if 0 < len(rest) < 3 and rest.isdisjoint(change.new):
            yield Verdict(False, "it gives another value")
    start = _in_common(new.frame, old.frame)
    end = _in_common(new.frame[start:][::-1], old.frame[start:][::-1])
    mine, theirs = (set(one.frame[start : len(one.frame) - end]) for one in (new, old))
    shared = set(new.topic) & set(old.topic) - {SPEAKER}
    is_inside = start and (end or start > 2 or new.frame[start - 1] in _BEFORE_A_VALUE)
    said = [word for word in new.clause.words if word.stem in mine and not word.is_name]
    if start and new.frame[start - 1] == "be" and any(map(is_description, said)):
        return  # "The timeout is now configurable"
    if is_inside and shared and 0 < len(mine) < 3 and 0 < len(theirs) < 3 and not mine & theirs:
        yield Verdict(False, "it gives another value")


def _in_common(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    """How many words they start alike with."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _given_up(new: Assertion, old: Assertion) -> Iterator[Verdict]:
    """Where `new` names what it ends: "from Flask to Django", "Heron was renamed to Kite"."""
    change = new.clause.change
    gone = set(change.old) - LINKS if change else set()
    if not change or not gone or not gone <= set(old.topic) or old.clause.negated:
        return
    if change.new and set(change.new) <= set(old.topic):
        return
    if change.kind is ChangeKind.RENAMED:
        for value in old.values:
            about = {*value.subject} - {SPEAKER}
            if value.value <= gone or (value.sort in ("name", "value") and gone == about):
                is_same = gone.union(change.subject) <= about | value.value
                yield Verdict(is_same and value.sort == "name", "it gives a new name")
        return
    subject = tuple(stem for stem in change.subject if stem not in LINKS)
    at = min(old.topic.index(stem) for stem in gone)
    before = tuple(stem for stem in old.topic[:at] if stem != SPEAKER)
    after = tuple(stem for stem in old.topic[at:] if stem not in gone)
    follows = old.frame[old.frame.index(old.topic[at]) :]
    joint = next((stem for stem in follows if stem not in gone), None)
    rest = {*before, *after}
    is_value = joint is None or joint in _CIRCUMSTANCE or joint in rest & {*subject}
    if not _LASTING.isdisjoint(rest - {*subject}):
        return
    if not is_value or old.frame[0] in gone:
        # "I cancelled Netflix" bears on "I have a Netflix plan", and not on "Netflix is dear".
        is_object = not rest or (old.frame[0] not in gone and joint != "be")
        if is_object and not subject and cue("changes.dropping").search(new.clause.text):
            yield Verdict(False, _GIVEN_UP)
        return
    is_same = subject == before + after or (subject == before and joint == "for")
    is_same &= (SPEAKER in new.topic) == (SPEAKER in old.topic) and "and" not in old.frame
    if change.kind is ChangeKind.ENDED:  # "I dropped my phone" ends nothing.
        is_same &= "use" in old.frame and any(word.is_name for word in new.clause.words)
    if is_same or set(subject) <= rest or (not change.is_plain and not subject):
        yield Verdict(is_same, _GIVEN_UP)
