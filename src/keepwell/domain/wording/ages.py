"""The speaker's age, however it is put. The value is every age that the words allow."""

import re
from collections.abc import Iterator

from keepwell.domain.wording.words import SPEAKER, Fact, Values, pattern, with_digits

_OLDEST = 120
_N = r"(?P<n>1?\d\d?)"
_YEARS_OLD = r"[ -]?(?:(?:years?|yrs?)[ -]?(?:old|young|of age)|y[/.]?o)\b"
_I_AM = r"(?:i am|i (?:will|shall) soon be)(?: (?:only|just|still|already|actually|soon|barely))*"
_BOUND = r"""(?: (?P<bound>almost|nearly|nearing|close to|pushing|approaching|about|around|over
    |past|older than|more than|under|younger than|less than|going on))?"""
# After a bare number, anything else is a unit: "6 feet", "8 months pregnant", "20 years sober".
_ENDS = r"""(?: years)?(?: and a half)?
    (?=$|,| (?:and|with|without|but|so|yet|today|tomorrow
    |this|next|last|from|living|already|soon)\b)"""
_WHEN = r"""(?: (?:today|tomorrow|tonight|yesterday|soon|(?:this|next|last|on) \w+|in [a-z]+
    |(?:in )?(?:a|a few|a couple(?: of)?|\d+) (?:day|week|month)s?(?: ago)?))"""
_ORDINAL = pattern(
    r"\b(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty[ -])?[a-z]+(?:st|nd|rd|th)(?= birthday)"
)
_IRREGULAR = {"first": "one", "second": "two", "third": "three", "fifth": "five"}
_IRREGULAR |= {"eighth": "eight", "ninth": "nine", "twelfth": "twelve"}
_BIRTHDAY = rf"my {_N}(?:st|nd|rd|th)? (?:birthday|bday)"
_OF_OTHERS = r"\b(?:of|to|with|for|than|have|has|my|dating|raising|teaching)\b"

# An age that is told in passing only flags, since replacing would lose the rest.
_PLAIN = [
    rf"{_I_AM}{_BOUND} (?:aged? |the age of )?{_N}(?:{_YEARS_OLD}|{_ENDS})",
    rf"i (?:have )?(?:finally )?turned {_N}(?:{_YEARS_OLD})?{_WHEN}?$",
    rf"my age(?: is|:) {_N}",
    rf"(?:age:? {_N})$",
]
_COMING = [
    rf"""i (?:am (?:about to |going to )(?:turn|be)|am turning|(?:will )?turn|will be(?: turning)?)
    [ ]{_N}(?:{_YEARS_OLD})?(?:{_WHEN}|(?<=\d)$|(?<=old)$)$""",
    rf"{_BIRTHDAY} is\b",
    rf"(?:today|tomorrow|(?:next|this) \w+) is {_BIRTHDAY}",
]
_IN_PASSING = [
    rf"{_I_AM} (?:(?!{_OF_OTHERS}).)*?\b{_N}{_YEARS_OLD}(?!'s)",
    rf"{_I_AM} (?:(?!{_OF_OTHERS}).)*?\b(?:aged?|am|(?:who|that) is) {_N}{_ENDS}",
    rf"{_I_AM} [a-z ]+ and {_N}$",
    rf"{_I_AM} a \w+ of \d and {_N} years old$",
    rf"i (?:have )?turned {_N}(?:{_YEARS_OLD})?(?:,| and| so) ",
    rf"i (?:have )?(?:just )?(?:had|celebrated|am celebrating) {_BIRTHDAY}(?!.* years ago)",
    rf"{_N}{_YEARS_OLD}(?: (?:male|female|man|woman|guy|girl|here)\b|$)",
    rf"i have been (?:alive|on this (?:earth|planet)) for {_N} years",
    rf"i was born {_N} years ago",
]
_FORMS = [
    (pattern(form), values, is_coming)
    for forms, values, is_coming in (
        (_PLAIN, Values.ONE, False),
        (_COMING, Values.ONE, True),
        (_IN_PASSING, Values.MOSTLY_ONE, False),
    )
    for form in forms
]
_DECADE = pattern(
    r"""i am\b(?:(?! (?:of|to|with) ).)*? (?:in my (?:(?P<part>early|mid|middle|late)[ -]?)?
    (?P<tens>[a-z]+ties|\d0)(?:'?s)?\b|(?:an? )?(?P<round>\d0|[a-z]+ty)[ -]?(?:something|ish)\b)"""
)
_PARTS = {"early": (0, 4), "mid": (3, 7), "middle": (3, 7), "late": (6, 9), "": (0, 9)}
_STAGES = {
    r"teen(?:ager?)?(?: boy| girl)?|in my teens": (13, 19),
    r"minor|underage|(?:little |young )?(?:kid|child)|(?:little|young) (?:boy|girl)": (0, 17),
    r"middle.aged(?: \w+)?": (38, 65),
    r"senior citizen|elderly(?: \w+)?|old (?:man|woman|lady)": (60, _OLDEST),
}
_STAGE_FORMS = [(pattern(rf"{_I_AM} (?:an? )?(?:{s})"), span) for s, span in _STAGES.items()]


def age_facts(clause: str) -> Iterator[Fact]:
    """At most one fact."""
    clause = _ORDINAL.sub(_cardinal, clause)
    for form, values, is_coming in _FORMS:
        if found := form.match(clause):
            age, bound = int(found["n"]), found.groupdict().get("bound") or ""
            yield _fact(*((age - 1, age) if is_coming else _span(age, bound.lower())), values)
            return
    if found := _DECADE.match(clause):
        tens = with_digits(re.sub("(?i)ties$", "ty", found["tens"] or found["round"]))
        if tens.isdigit():
            first, last = _PARTS[(found["part"] or "").lower()]
            yield _fact(int(tens) + first, int(tens) + last, Values.ONE)
    for form, span in _STAGE_FORMS:
        if form.fullmatch(clause):
            yield _fact(*span, Values.MOSTLY_ONE)


def _span(age: int, bound: str) -> tuple[int, int]:
    if bound in ("over", "past", "older than", "more than"):
        return age, _OLDEST
    if bound in ("under", "younger than", "less than"):
        return 0, age
    if bound in ("about", "around"):
        return age - 2, age + 2
    return (age - 1 - age // 30, age) if bound else (age, age)


def _cardinal(ordinal: re.Match[str]) -> str:
    words = [_IRREGULAR.get(word, word) for word in re.split("[ -]", ordinal[0].lower())]
    return with_digits(" ".join(words).replace("tieth", "ty").removesuffix("th"))


def _fact(youngest: int, oldest: int, values: Values) -> Fact:
    ages = frozenset(map(str, range(youngest, oldest + 1)))
    return Fact(frozenset({SPEAKER}), "age", ages, values)
