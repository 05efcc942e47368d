"""Topics: stored with a record, so that its rivals and the actions that it rules on can find it.

Two statements that `compare` finds a clash in always meet: one's `rival_topics` has one of the
other's `topics`.
"""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from keepwell.language.comparison import PADDING, in_first_person
from keepwell.language.rules import PLACE, Rule, parts, read_rule
from keepwell.language.tools import TOOLS
from keepwell.language.values import SPEAKER, Assertion, assertions
from keepwell.language.words import stem

VERSION = "#2"  # Raise it when a text gets other topics. Stored ones are then computed again.

_MAX_CHARS = 100


class RuleTopics(NamedTuple):
    """The topics of the rules that bear on an action. In an order, a mention is a choice."""

    bans: list[str]
    choices: list[str]
    mentions: list[str]


def topics(text: str) -> list[str]:
    """The version, and then all that `text` can be found by."""
    rule = read_rule(text)
    chosen = set(_chosen(rule))
    mentioned = set(_chosen(read_rule(text, is_order=True))) - chosen
    found = {*_banned(rule), *(f"chooses {it}" for it in chosen)}
    found.update(f"mentions {it}" for it in mentioned)
    for said in assertions(text):
        found.update(_exact(said, ()), _words(said))
        if said.clause.change:
            found.update(f"changes {word}" for word in _words(said))
    return [VERSION, *_clipped(found)]


def rival_topics(text: str, speaker: str) -> list[str]:
    """The topics of what may clash with `text`, whichever of the two is the later."""
    found: set[str] = set()
    for said in assertions(in_first_person(text, speaker)):
        names = (stem(speaker.lower()), "user") if SPEAKER in said.topic else ()
        found.update(*(_exact(said, [name]) for name in names), _exact(said, ()))
        found.update(f"changes {word}" for word in _words(said))
        if said.clause.change:
            found.update(_words(said))
    return _clipped(found)


def rule_topics(done: Set[str], said: Set[str], families: Set[str]) -> RuleTopics:
    """For an action whose effects have the stems `done`, and that involves `families` of tools."""
    tools = {tool for tool in TOOLS.values() if tool.family in families}
    choices = [*(tool.name for tool in tools), *families]
    choices += [f"{family} for {word}" for family in families for word in ("", *said)]
    return RuleTopics(
        _clipped(f"bans {it}" for it in (*done, *families)),
        _clipped(f"chooses {it}" for it in choices),
        _clipped(f"mentions {it}" for it in choices),
    )


def _clipped(found: Iterable[str]) -> list[str]:
    return sorted({topic[:_MAX_CHARS] for topic in found})


def _exact(said: Assertion, speaker: Iterable[str]) -> Iterator[str]:
    """One topic for the whole statement, and one for each thing that it gives a value."""
    subjects = [("says", said.topic), *((value.sort, value.subject) for value in said.values)]
    for sort, subject in subjects if said.frame else ():
        yield f"{sort}: {' '.join(sorted({*subject, *speaker} - PADDING - {SPEAKER}))}"


def _words(said: Assertion) -> set[str]:
    change = said.clause.change
    return {*said.topic, *(change.old if change else ())} - {SPEAKER}


def _banned(rule: Rule) -> Iterator[str]:
    """An action has to have every word of a ban, so the least common one is enough to find it."""
    for ban in rule.bans:
        rarest = max(ban.words, key=lambda word: (not word.isalpha(), len(word), word))
        yield from [f"bans {tool.family}" for tool in ban.tools] or [f"bans {rarest}"]


def _chosen(rule: Rule) -> Iterator[str]:
    for choice in rule.choices:
        yield from (tool.name for tool in choice.tools)
        if choice.places or choice.environments:
            yield PLACE
        yield from (f"{PLACE} for {word}" for name in choice.places for word in parts(name))
        families = {tool.family for tool in choice.tools}
        for family in families | ({PLACE} if choice.places or choice.environments else set()):
            yield from (f"{family} for {word}" for word in choice.purpose_in(family) or [""])
