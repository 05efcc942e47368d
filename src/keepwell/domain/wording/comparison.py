"""Whether a later statement changes an earlier one, may contradict it, or leaves it alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from keepwell.domain.wording.places import lies_in, may_be_nested
from keepwell.domain.wording.reading import Clause, opens, read
from keepwell.domain.wording.words import (
    PREPOSITIONS,
    SPEAKER,
    Fact,
    Values,
    Words,
    tokens,
)

_PLACES = ("place", "birthplace")


@dataclass(frozen=True, slots=True)
class Verdict:
    """A clash. Unless it is `certain`, it is mere suspicion. `ground` never quotes either text."""

    certain: bool
    ground: str


def compare(later: str, earlier: str, *, same_speaker: bool = True) -> Verdict | None:
    """How `later` bears on `earlier`. None if both can hold."""
    verdicts = []
    for old in read(earlier):
        is_about_another = not same_speaker and SPEAKER in old.words
        found = [] if is_about_another else [v for new in read(later) for v in _clashes(new, old)]
        verdicts.append(max(found, key=lambda verdict: verdict.certain, default=None))
    clashes = [verdict for verdict in verdicts if verdict]
    if not clashes:
        return None
    if len(clashes) < len(verdicts):  # Retiring it would lose what else it says.
        return Verdict(False, f"{clashes[0].ground}, for a part of it")
    return min(clashes, key=lambda verdict: verdict.certain)


def in_first_person(text: str, name: str) -> str:
    """`text` as `name` would say it, so that "Ana lives in Rome" meets "I live in Oslo"."""
    if not name.isalpha():
        return text
    return re.sub(rf"(?i)^{name}(['’]s)?(?= )", lambda found: "my" if found[1] else "I", text)


def _clashes(new: Clause, old: Clause) -> Iterator[Verdict]:
    if new.denied != old.denied:
        yield from _denials(new, old)
    elif not new.denied:
        if not new.additive:
            for pair in product(new.facts, old.facts):
                for verdict in _other_values(new, *pair, is_one_of_several=old.additive):
                    says_more = " and " in old.text and " and " not in new.text
                    yield Verdict(verdict.certain and not says_more, verdict.ground)
        yield from _given_up(new, old)


def _denials(new: Clause, old: Clause) -> Iterator[Verdict]:
    is_same_fact = any(
        (one.subject, one.attribute, one.value) == (other.subject, other.attribute, other.value)
        and one.attribute in ("place", "employer", "owner")
        for one, other in product(new.facts, old.facts)
    )
    if is_same_fact or (new.words and new.words == old.words and _start_alike(new, old)):
        yield Verdict(True, "it says the opposite")
    elif new.denied and new.changed and len(new.words) > 1 and new.words < old.words:
        # "We no longer use Redis" ends "We use Redis for caching", but only a part of a list.
        goes_on = opens(new, old)
        if goes_on in PREPOSITIONS:
            yield Verdict(True, "it says that this has ended")
        elif " and " in old.text and _start_alike(new, old):
            yield Verdict(False, "it says that a part of this has ended")


def _other_values(
    clause: Clause, new: Fact, old: Fact, *, is_one_of_several: bool
) -> Iterator[Verdict]:
    if new.attribute != old.attribute or _can_both_hold(new, old):
        return
    ground = f"it gives another {new.attribute}"
    if new.subject != old.subject:
        if clause.changed and new.subject - {SPEAKER} and new.subject < old.subject:
            yield Verdict(False, f"{ground}, perhaps for the same thing")
    elif new.attribute == "favorite" and (new.values is Values.SEVERAL) != (
        old.values is Values.SEVERAL
    ):
        yield Verdict(False, ground)  # "I love the colour red" beside another favourite.
    elif Values.SEVERAL in (new.values, old.values) or is_one_of_several:
        # A clause that shows what it gives up, by name or by sort, puts no other value in doubt.
        is_vague_switch = clause.instead and len(clause.facts) == 1
        is_about_something = new.subject - {SPEAKER} or new.attribute != "tool"
        if clause.changed and not clause.former and (is_about_something or is_vague_switch):
            yield Verdict(False, ground)
    else:
        is_single = new.values is old.values is Values.ONE and not _may_contain(new, old)
        yield Verdict(is_single or clause.changed, ground)


def _given_up(new: Clause, old: Clause) -> Iterator[Verdict]:
    """Where `new` names what it ends: "from Flask to Django", "Heron was renamed to Kite"."""
    for one, other in product(new.facts, old.facts):
        is_renamed = one.attribute == other.attribute == "name" and new.changed
        if is_renamed and other.value <= one.subject <= other.value | other.subject:
            yield Verdict(True, "it gives a new name")
    if not new.former or not new.former <= old.words:
        return
    for one, other in product(new.facts, old.facts):
        if _agree(new.former, other.value) and not _agree(one.value, other.value):
            if one.subject == other.subject:
                yield Verdict(True, "it names this as what has been given up")
            elif one.subject < other.subject:
                yield Verdict(False, "it gives up something that this names")
    is_swap = old.words - new.words == new.former and len(new.words - old.words) <= 2
    if is_swap and _start_alike(new, old):
        yield Verdict(True, "it names this as what has been given up")


def _start_alike(one: Clause, other: Clause) -> bool:
    """A cheap sign of one subject: "A calls B" has the same words as "B calls A"."""
    starts = {next((w for w in tokens(c.text) if w in c.words), None) for c in (one, other)}
    return len(starts) == 1 or len(one.words) == len(other.words) == 2


def _agree(one: Words, other: Words) -> bool:
    """Whether one value is the other, or says it more closely."""
    return one <= other or other <= one


def _can_both_hold(one: Fact, other: Fact) -> bool:
    if one.attribute == "age":
        return bool(one.value & other.value)
    if one.attribute in _PLACES and lies_in(one.value, other.value) | lies_in(
        other.value, one.value
    ):
        return True
    return _agree(one.value, other.value)


def _may_contain(one: Fact, other: Fact) -> bool:
    return one.attribute in _PLACES and may_be_nested(one.value, other.value)
