"""Whether an action goes against a rule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keepwell.language.lexicon import entry
from keepwell.language.rules import (
    ENVIRONMENTS,
    JOB_STEMS,
    PLACE,
    Ban,
    Choice,
    Rule,
    Verb,
    parts,
)
from keepwell.language.tools import DATABASE, identifiers
from keepwell.precedents.actions import PlannedAction
from keepwell.precedents.effects import Effect

_PLACES = parts(entry("rules.place"))
_LANGUAGES = parts("python typescript javascript")


@dataclass(frozen=True, slots=True, order=True)
class Conflict:
    """How an action goes against a rule. It is not `plain` if the rule may be about other cases."""

    plain: bool
    reason: str


def conflict(
    action: PlannedAction, rule: Rule, every: Sequence[Choice], is_for_task: bool
) -> Conflict | None:
    """The plainest conflict, if any.

    `every` holds the choices of all rules: what one of them chose is no rival to another. A rule
    that was stated for this very task is about this action, whatever purpose it names.
    """
    found: list[Conflict] = []
    for effect in action.effects:
        for ban in rule.bans:
            if _breaks(effect, ban):
                found.append(Conflict(not ban.hedged, f"the rule excludes “{ban.phrase}”"))
        for choice in rule.choices:
            for family, reason in _rivals(effect, choice, every):
                purpose = choice.purpose_in(family)
                applies = is_for_task or not purpose or not purpose.isdisjoint(action.words)
                found.append(Conflict(applies and not choice.hedged, reason))
    return max(found, default=None)


def shares_a_job(action: PlannedAction, rule: Rule) -> bool:
    """Whether the action involves the kind of tool that the rule chooses or forbids."""
    ruled = [*(ban.tools for ban in rule.bans), *(choice.tools for choice in rule.choices)]
    return any(tool.family in action.families for tools in ruled for tool in tools)


def _breaks(effect: Effect, ban: Ban) -> bool:
    if effect.call and effect.call not in identifiers(ban.phrase):
        return False
    if ban.tools:
        # "Don't use pip" is about the tool, not about every command that has the word in it.
        rest = ban.words.difference(
            *(parts(tool.name) | JOB_STEMS[tool.family] for tool in ban.tools)
        )
        if ban.tools.isdisjoint(effect.tools) or not rest <= effect.words:
            return False
        return not ban.verbs.isdisjoint(effect.verbs)
    if Verb.USE in ban.verbs and Verb.RUN in ban.verbs and Verb.RUN not in effect.verbs:
        # With no verb of its own, a ban reaches code only by naming the very thing that it calls.
        return Verb.USE in effect.verbs and ban.words == effect.words - _LANGUAGES
    return (
        not ban.verbs.isdisjoint(effect.verbs)
        and effect.names_all(ban.words)
        and all(effect.has_path(path) for path in ban.paths)
    )


def _rivals(effect: Effect, choice: Choice, every: Sequence[Choice]) -> Iterator[tuple[str, str]]:
    """The family and the reason, for each thing that the effect uses instead of the choice."""
    for used in effect.tools:
        chosen = sorted(tool.name for tool in choice.tools if tool.family == used.family)
        if chosen and not any(used in other.tools for other in every):
            yield used.family, f"it uses {used.name}, and {' or '.join(chosen)} was chosen"
    if not effect.changes_something:
        return
    for place in choice.places - effect.names:
        siblings = {name for name in effect.names if _are_siblings(name, place)}
        others = effect.databases or (siblings if effect.words & _PLACES else set())
        for name in sorted(others):
            if not any(name in other.places for other in every):
                yield PLACE, f"it writes to {name}, and {place} was chosen"
    is_elsewhere = effect.words & ENVIRONMENTS and choice.environments.isdisjoint(effect.words)
    if choice.environments and is_elsewhere and parts(DATABASE) <= effect.words:
        yield PLACE, "it writes to another environment's database than the chosen one"


def _are_siblings(name: str, other: str) -> bool:
    """Whether two names differ in their last part only, like `orders_v1` and `orders_v2`."""
    ours, theirs = re.split(r"[-_]", name), re.split(r"[-_]", other)
    return "." not in name and len(ours) > 1 and ours[:-1] == theirs[:-1]
