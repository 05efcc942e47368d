"""Wordings that the policy may not want in force: private, hedged, second-hand or for one time."""

from keepwell.language.analysis import Certainty, Duration, analyze
from keepwell.language.lexicon import cue, word_list


def is_private_to_another(text: str, user: str | None) -> bool:
    """Whether it gives a sensitive detail of someone other than `user`."""
    people = {found["who"].lower() for found in cue("screening.private").finditer(text)}
    own = "".join(sign if sign.isalpha() else " " for sign in user or "").lower().split()
    return bool(people.difference(own, word_list("screening.not_another")))


def is_speculation(text: str) -> bool:
    return any(clause.certainty is Certainty.HEDGED for clause in analyze(text))


def is_hearsay(text: str) -> bool:
    return any(clause.certainty is Certainty.RUMORED for clause in analyze(text))


def is_one_time(text: str, *, is_order: bool = False) -> bool:
    """Whether it is an order for the moment only. `is_order` says that its kind makes it one."""
    clauses = analyze(text)
    durations = {clause.duration for clause in clauses}
    is_order = is_order or any(clause.is_order for clause in clauses)
    is_lasting = not durations.isdisjoint((Duration.HABIT, Duration.FOR_GOOD))
    is_for_now = is_order and Duration.FOR_NOW in durations and not is_lasting
    return is_for_now or Duration.ONCE in durations
