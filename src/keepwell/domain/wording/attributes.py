"""The table of attributes: the ways to say each, and how many values it has at one time."""

import re
from collections.abc import Iterator

from keepwell.domain.wording.values import starts_with_value
from keepwell.domain.wording.words import Fact, Values, content, listed, pattern, stem, topic

ONE, MOSTLY_ONE, SEVERAL = Values

_S = r"(?P<subject>.+?)"
_V = r"(?P<value>.+)"
_IS = "(?:is|are|am)"
_ROLE = """(?P<role>owner|maintainer|(?:tech |team )?lead|manager|head|contact|dri|on.call|ceo|cto
    |captain)"""
_JOBS = """nurse|doctor|teacher|engineer|developer|programmer|designer|manager|lawyer|accountant
    |chef|student|scientist|analyst|architect|writer|consultant|researcher|professor|driver"""

# The first row that matches a clause reads it.
_TABLE = [
    (attribute, values, pattern(form))
    for attribute, values, form in [
        (
            "age",
            ONE,
            rf"{_S} {_IS} (?:an? |only |just )?(?P<value>\d\d?)[ -](?:years?|yrs?)[ -]old.*",
        ),
        ("age", ONE, r"(?P<subject>i) am (?:only |just )?(?P<value>\d\d?)(?: years(?: of age)?)?"),
        (
            "age",
            ONE,
            rf"{_S} (?:just )?turned (?P<value>\d\d?)(?: years old| (?:last|this|in) \w+)?",
        ),
        ("age", ONE, rf"{_S} age is {_V}"),
        ("favorite", ONE, rf"(?P<subject>.*\bfavou?rite .+?) {_IS} {_V}"),
        ("favorite", ONE, rf"{_V} {_IS} (?P<subject>(?:my|our|\w+'s) (?:\w+ )?favou?rite .+)"),
        ("name", ONE, r"(?:call|address) (?P<subject>me) (?:as )?(?P<value>(?!at|on|if|when)\w+)"),
        ("name", ONE, rf"{_S} (?:{_IS} (?:called|named|known as)|go(?:es)? by|name is) {_V}"),
        ("name", ONE, rf"(?:the )?name of {_S} is {_V}"),
        (
            "name",
            ONE,
            r"(?:we|i) (?:renamed|named|call) (?P<subject>the .+?) (?:to )?(?P<value>\S+)",
        ),
        ("name", ONE, rf"(?:we|i) renamed {_S} to {_V}"),
        ("name", ONE, rf"{_S} (?:renamed|rebranded) (?:to |as )?{_V}"),
        ("name", ONE, rf"(?P<subject>project) named {_V}"),
        ("birthplace", ONE, rf"{_S} was born in (?P<value>\D+)"),
        ("year of birth", ONE, rf"{_S} was born in (?P<value>\d{{4}})"),
        ("spouse", ONE, rf"{_S} {_IS} married to (?!an? ){_V}"),
        ("marital state", ONE, rf"{_S} {_IS} (?P<value>single|married|divorced|engaged|widowed)"),
        (
            "diet",
            MOSTLY_ONE,
            rf"{_S} {_IS} (?:an? )?(?P<value>vegan|vegetarian|pescatarian|omnivore)",
        ),
        (
            "employer",
            MOSTLY_ONE,
            rf"{_S} (?:works?|{_IS} working|{_IS} employed) (?:at|for|by) {_V}",
        ),
        ("employer", MOSTLY_ONE, rf"{_S} (?:employer is|(?:got|took|have) a (?:new )?job at) {_V}"),
        ("employer", MOSTLY_ONE, rf"{_S} (?:started (?:working )?at|joined) (?=(?-i:[A-Z])){_V}"),
        ("job", MOSTLY_ONE, rf"{_S} (?:works? as|(?:job|job title|role) is) {_V}"),
        ("job", SEVERAL, rf"{_S} {_IS} an? (?P<value>(?:\w+ ){{0,2}}(?:{_JOBS}))"),
        ("manager", ONE, rf"{_S} (?:reports? to|(?:manager|boss) is) (?=(?-i:[A-Z])){_V}"),
        ("owner", ONE, rf"{_S} (?:{_IS} owned by|belongs? to) {_V}"),
        ("owner", ONE, rf"(?!i |my ){_V} (?:owns?|took over|taken over) (?!an? |\d){_S}"),
        ("owner", ONE, rf"(?:the )?ownership of {_S} (?:is with|(?:\w+ )?to) {_V}"),
        ("owner", MOSTLY_ONE, rf"{_S} {_IS} (?:maintained|managed|handled) by {_V}"),
        ("owner", MOSTLY_ONE, rf"{_V} (?:maintains|{_IS} (?:responsible for|in charge of)) {_S}"),
        ("lead", ONE, rf"{_S} {_IS} (?:led|headed) by {_V}"),
        ("lead", ONE, rf"{_V} (?:leads|heads) (?!to ){_S}"),
        ("role", ONE, rf"(?:the |our )?{_ROLE} (?:of|for|on) {_S} is {_V}"),
        ("role", ONE, rf"{_V} {_IS} (?:the |our )(?:new )?{_ROLE} (?:of|for|on) {_S}"),
        ("role", ONE, rf"{_V} {_IS} (?P<subject>(?:the|our|my)\b.*?) {_ROLE}"),
        ("role", MOSTLY_ONE, rf"{_V} {_IS} (?P<role>on.call)(?P<subject>.*)"),
        ("role", ONE, rf"{_S} {_ROLE} is (?=(?-i:[A-Z])|the \w+ team){_V}"),
        ("language", MOSTLY_ONE, rf"{_S} (?:{_IS} )?(?:(?:re)?written|implemented) in {_V}"),
        ("place", ONE, rf"{_S} (?:lives?|resides?|{_IS} (?:living|based|located)) (?:in|at) {_V}"),
        ("place", ONE, rf"(?:i|we) (?:moved|migrated) (?!to ){_S} to {_V}"),
        ("place", ONE, rf"{_S} (?:moved|relocated|migrated)(?: back)? to {_V}"),
        ("place", MOSTLY_ONE, rf"{_S} {_IS} (?:hosted|stored|kept|deployed) (?:in|on|at|to) {_V}"),
        ("destination", MOSTLY_ONE, rf"(?!i |we ){_S} (?:go|goes) to {_V}"),
        ("destination", MOSTLY_ONE, rf"{_S} {_IS} (?:sent|shipped|routed|posted|reported) to {_V}"),
        ("car", SEVERAL, rf"{_S} drives? an? {_V}"),
        (
            "tool",
            MOSTLY_ONE,
            r"(?P<subject>.*?)\bus(?:es?|ing) (?P<value>.+?)(?P<job> (?:for|to|as) .+)",
        ),
        ("tool", MOSTLY_ONE, rf"(?P<job>for .+?),? (?P<subject>(?:i|we) )?use {_V}"),
        ("tool", MOSTLY_ONE, rf"{_S} {_IS} (?:done|built|managed) (?:with|in|using) {_V}"),
        ("tool", SEVERAL, rf"(?P<subject>.*?)\b(?:us(?:es?|ing)|switched to|runs? on) {_V}"),
        (
            "tool",
            SEVERAL,
            rf"(?P<subject>(?:we|i) \w+(?: \w+)?) (?:with|using) (?=(?-i:[A-Z])){_V}",
        ),
        ("preference", SEVERAL, rf"(?P<subject>.*?)\bprefers? {_V}"),
    ]
]
_SETTING = pattern(r"(?:export )?(?P<subject>[\w.-]+) ?= ?(?P<value>\S+)")
_EQUATION = pattern(
    rf"(?:set )?{_S}(?:(?<!^set) (?:is set to|defaults to|is|are|(?:changed|set) to)|:) {_V}"
)
_SET_TO = pattern(rf"(?:(?:we|i) )?(?:set|changed?) {_S} to {_V}")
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
            format encoding timezone zone locale theme prefix strategy pronouns title"""
        ),
    )
)
_DESCRIPTION = pattern(
    r"""(?:an?|in|on|at|for|to|from|with|under|behind|too|very|so|still|what|where|how|that|up|down
    |slow|fast|broken|fine|good|bad|great|new|old|big|small|large|ready|stable|green|important
    |read.only|public|private|empty|full|wrong|hard|easy|(?-i:[a-z]+(?:ed|ing|ly|able|ive)))\b"""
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
    for attribute, values, form in _TABLE:
        if found := form.fullmatch(clause):
            yield from _tabled(attribute, values, found)
            break
    if found := _SETTING.fullmatch(clause) or _SET_TO.fullmatch(clause):
        yield from _setting(found, is_certain=True)
    else:
        for found in filter(None, (_EQUATION.fullmatch(clause), _PAIRED.fullmatch(clause))):
            yield from _setting(found, is_certain=False)


def _tabled(attribute: str, values: Values, found: re.Match[str]) -> Iterator[Fact]:
    parts = found.groupdict("")
    value, qualifier = (parts["value"], "")
    if attribute not in _KEEPS_ITS_TAIL:
        value, qualifier = _without_tail(value)
    subject = topic(f"{parts['subject']} {parts.get('job', '')} {qualifier}")
    if attribute == "role":
        attribute = parts["role"].lower().replace("-", " ").replace("team ", "")
    elif attribute == "favorite":
        subject -= _FAVORITE_FILLER
        if re.search(r"s (?:is|are) ", found[0]) and " are " in found[0]:
            values = MOSTLY_ONE
    elif attribute == "place":
        is_dwelling = _PERSON.fullmatch(parts["subject"]) and _VAGUE_PLACE.match(value)
        if is_dwelling or starts_with_value(value):
            return
    if words := content(value) - (subject if attribute == "favorite" else set()):
        yield Fact(subject, attribute, words, values)


def _setting(found: re.Match[str], *, is_certain: bool) -> Iterator[Fact]:
    value, qualifier = _without_tail(found["value"])
    subject = topic(f"{found['subject']} {qualifier}")
    if not is_certain:
        head = topic(re.split(r" (?:of|for|in|on) ", found["subject"])[0].rpartition(" ")[2])
        is_name = bool(re.match(r"[A-Z]|\S*\w[./:@_]\w", value)) and not _is_measure(value)
        is_setting = head & _SETTING_WORDS or (subject & _SETTING_WORDS and head & _NAMED_NOUNS)
        is_setting = is_setting or re.fullmatch(r"\w+[_.][\w.]+", found["subject"])
        if _DESCRIPTION.match(value) or len(value.split()) > 3:
            return
        if not (is_setting or (is_name and head & _NAMED_NOUNS)):
            return
    if subject and (words := content(value)) and not _is_measure(value):
        yield Fact(subject, "value", words, ONE)


def _is_measure(value: str) -> bool:
    return value[:1].isdigit() or bool(re.match(r"v\d", value))


def _without_tail(value: str) -> tuple[str, str]:
    tail = _TAIL.search(value)
    if not tail:
        return value, ""
    qualifier = tail["qualifier"] or ""
    # "In Berlin" after an employer, or "in March" after a move, does not make it another fact.
    is_aside = re.match(r"in (?:[A-Z][a-z]+|\d{4})$", qualifier)
    return value[: tail.start()], "" if is_aside else qualifier
