"""Facts that a clause states of an attribute in the table, or as "the setting is this"."""

import re
from collections.abc import Iterator

from keepwell.domain.wording.table import TABLE
from keepwell.domain.wording.values import starts_with_value
from keepwell.domain.wording.words import (
    SPEAKER,
    Fact,
    Values,
    content,
    listed,
    pattern,
    stem,
    topic,
)

ONE, MOSTLY_ONE, SEVERAL = Values

_S = r"(?P<subject>.+?)"
_V = r"(?P<value>.+)"
_SETTING = pattern(r"(?:export )?(?P<subject>[\w.-]+) ?= ?(?P<value>\S+)")
_EQUATION = pattern(
    rf"(?:set )?{_S}(?:(?<!^set) (?:is set to|defaults to|is|are|(?:changed|set) to)|:) {_V}"
)
_SET_TO = pattern(rf"(?:(?:we|i) )?(?:set|changed?) {_S} to {_V}")
_SERVES_AS = pattern(rf"(?:(?:we|i) )?(?:use|chose|picked) {_V} as (?P<subject>(?:the|our|my) .+)")
_PAIRED = pattern(rf"{_V} is (?P<subject>(?:the|our|my) .+)")
# Nouns that have one value, which has a name: "the editor is Vim", but not "the editor is slow".
_NAMED_NOUNS = frozenset(
    map(
        stem,
        listed(
            """database editor ide shell language framework manager provider vendor region cluster
            host hostname server domain url endpoint email address phone image registry bucket queue
            linter formatter runner tracker tool stack os laptop car bank doctor dentist wife
            husband partner team company office city country currency model license licence ci
            backend frontend cache broker channel directory folder browser system platform orm"""
        ),
    )
)
# With one of these in its subject, any value that is not a description counts.
_SETTING_WORDS = frozenset(
    map(
        stem,
        listed(
            """default preferred primary main current codename nickname username branch level mode
            format encoding timezone zone locale theme prefix strategy pronouns title target
            environment"""
        ),
    )
)
_DESCRIPTION = pattern(
    r"""(?:an?|in|on|at|for|to|from|with|under|behind|too|very|so|still|what|where|how|that|up|down
    |slow|fast|broken|fine|good|bad|great|new|old|big|small|large|ready|stable|green|important
    |read.only|public|private|empty|full|wrong|hard|easy|cheap|busy|flaky|noisy|free|open|out|here
    |there|over|done|live|idle|hot|cold|late|safe|secure|clean|simple|complex|huge|tiny|nice|ok
    |(?-i:[a-z]+(?<!stag)(?:ed|ing|ly|[ai]ble|ive|ous|ful|less|ent|ant|ic|al)))\b"""
)
# What follows a value either narrows the subject ("in summer") or is an aside ("with my wife").
_TAIL = pattern(
    r""",? (?P<qualifier>(?:in|on|for|during|at|when|if|unless) .+)
    |(?:,| (?:with|as|since|because|near|which|where|who|last|this|after|from|so)\b| \().*"""
)
_KEEPS_ITS_TAIL = ("favorite", "name")
_VAGUE_PLACE = re.compile(r"(?:an?|my|our|this|\d+) |the (?![A-Z]|u[sk]|united|netherlands)")
_PERSON = re.compile(r"(?:[Ii]|[Ww]e|[Mm]y .+|[A-Z][a-z]*[^s])")
_FAVORITE_FILLER = content("type kind sort genre style time absolute")


def facts_by_attribute(clause: str) -> Iterator[Fact]:
    """What `clause` says of an attribute in the table, and of any setting."""
    for attribute, values, form in TABLE:
        if found := form.fullmatch(clause):
            yield from _tabled(attribute, values, found)
            break
    if found := _SETTING.fullmatch(clause) or _SET_TO.fullmatch(clause):
        yield from _setting(found, is_certain=True)
    else:
        for found in filter(None, (f.fullmatch(clause) for f in (_EQUATION, _PAIRED, _SERVES_AS))):
            yield from _setting(found, is_certain=False)


def _tabled(attribute: str, values: Values, found: re.Match[str]) -> Iterator[Fact]:
    parts = found.groupdict("")
    value, qualifier = (parts["value"], "")
    if attribute not in _KEEPS_ITS_TAIL:
        value, qualifier = _without_tail(value)
    subject = topic(f"{parts.get('subject', '')} {parts.get('job', '')} {qualifier}")
    if attribute == "role":
        attribute = parts["role"].lower().replace("team ", "")
    elif attribute == "favorite":
        subject -= _FAVORITE_FILLER
    elif attribute == "place":
        is_dwelling = _PERSON.fullmatch(parts["subject"]) and _VAGUE_PLACE.match(value)
        # The speaker's home has rules of its own, which have passed this clause over.
        if is_dwelling or subject == {SPEAKER} or starts_with_value(value):
            return
    if words := content(value) - (subject if attribute == "favorite" else set()):
        yield Fact(subject, attribute, words, values)


def _setting(found: re.Match[str], *, is_certain: bool) -> Iterator[Fact]:
    value, qualifier = _without_tail(found["value"])
    subject, words = topic(f"{found['subject']} {qualifier}"), content(value)
    values = ONE if is_certain else _how_many(found["subject"], value)
    if subject and words and values and not _is_measure(value):
        yield Fact(subject, "value", words, values)


def _how_many(subject: str, value: str) -> Values | None:
    """How many values "`subject` is `value`" allows. None if it only describes the subject."""
    if _DESCRIPTION.match(value) or len(value.split()) > 3:
        return None
    head = topic(re.split(r" (?:of|for|in|on) ", subject)[0].rpartition(" ")[2])
    is_name = re.match(r"[A-Z]|\S*\w[./:@_\d]", value)
    is_identifier = re.fullmatch(r"\w+[_.][\w.]+", subject)
    if head & _SETTING_WORDS or is_identifier or value.lower() in ("true", "false"):
        return ONE
    if head & _NAMED_NOUNS:
        if is_name or topic(subject) & _SETTING_WORDS:
            return ONE
        return None if " " in value else MOSTLY_ONE
    if is_name and re.match(r"(?i)(?:the|our) ", subject):
        return MOSTLY_ONE
    return SEVERAL if is_name else None


def _is_measure(value: str) -> bool:
    return value[:1].isdigit() or bool(re.match(r"v\d", value))


def _without_tail(value: str) -> tuple[str, str]:
    tail = _TAIL.search(value)
    if not tail:
        return value, ""
    qualifier = tail["qualifier"] or ""
    # "In Berlin" after an employer, or "in March" after a move, does not make it another fact.
    is_aside = re.match(r"in (?:[A-Z][a-z]+|\d{4})$|for (?:\w+ ){0,2}(?:years|months)$", qualifier)
    return value[: tail.start()], "" if is_aside else qualifier
