"""The speaker's favourite of something, however it is put."""

from collections.abc import Iterator

from keepwell.domain.wording.words import SPEAKER, Fact, Values, Words, content, pattern, stem

# Nouns of one family may have one answer, so they flag each other. Only the same noun replaces.
_FAMILIES = {
    "color": "colou?r|shade",
    "food": "food|dish|meal|cuisine|thing to eat|food to eat",
    "music": "music(?:al)?|(?:thing|music) to listen to",
    "artist": """(?:(?:music(?:al)?|rock|pop|country|metal|rap|recording) )?
        (?:artist|band|singer|musician|rapper|group|performer|vocalist)""",
}
# What tells the family when no noun does: "Tacos are my favourite".
_MEMBERS = {
    "color": """(?:(?:light|dark|bright|hot|navy|sky|baby|royal|neon|lime) )?(?:red|orange|yellow
        |green|blue|purple|violet|pink|black|white|gr[ae]y|brown|teal|turquoise|gold|silver|maroon
        |navy|lavender|magenta|indigo|beige|cyan|crimson|burgundy)""",
    "food": r"""(?:\w+ ){0,2}(?:pizza|pasta|spaghetti|lasagna|sushi|taco|burrito|nacho|steak|curry
        |(?:ham|cheese)?burger|chicken|seafood|shrimp|lobster|salad|soup|sandwich|noodle|ramen|rice
        |fries|cheese|bacon|barbecue|bbq|pancake|waffle|dumpling|hot dog|meatloaf|chili)(?:e?s)?""",
    "music": r"""(?:(?:classic|hard|heavy|indie|alternative|death|punk|smooth) )?(?:rock|pop|jazz
        |blues|rap|hip.hop|country|classical|metal|punk|folk|reggae|techno|edm|soul|funk|opera|disco
        |gospel|bluegrass|r ?(?:&|and|n) ?b|rock (?:and|n) roll|electronic|k.?pop)""",
}
_FAMILY_FORMS = {name: pattern(rf"(?:{nouns})s?") for name, nouns in _FAMILIES.items()}
_MEMBER_FORMS = {name: pattern(members) for name, members in _MEMBERS.items()}
_NOUN = rf"(?P<noun>(?:{'|'.join(_FAMILIES.values())})s?)"
_NOUN_IN_VALUE = pattern(r"^the (colou?r) |\b(food|music|cuisine)$|^the (band) ")
_STRESS = pattern(
    r""" (?:all.time|absolute(?:ly)?|very|most(?= fav)|personal|current|by far|definitely|probably
    |still|really|of all(?: time)?|in the (?:whole )?world|ever|hands down|(?:type|kind|sort|genre
    |style)s? of|(?<=music )(?:genre|style|type)s?)\b"""
)
_FAVORITE = r"(?:fav(?:ou?rite|e)?s?|preferred|go.to|number 1|top)"
_IS = r"(?: (?:is|are|has (?:always )?been|has to be|would (?:have to )?be|will always be)|:)"
_V = r"(?P<value>.+?)"
_REASON = r"(?:(?:,| because| since| as it| so) .*)?"
_FORMS = [
    (pattern(form + _REASON), values)
    for values, forms in {
        Values.ONE: [
            rf"(?:my )?{_FAVORITE} {_NOUN}{_IS} {_V}",
            rf"{_V}{_IS} my {_FAVORITE} {_NOUN}",
            rf"{_V}{_IS} my fav(?:ou?rite|e)?s?(?: genre| thing| one)?",
            rf"my fav(?:ou?rite|e)?s?(?: genre)?{_IS} {_V}",
            rf"the {_NOUN} (?:that )?i (?:like|love|enjoy|prefer) (?:the )?(?:best|most){_IS} {_V}",
            rf"i (?:like|love|enjoy) {_V} (?:the )?(?:best|most)",
            rf"i (?:like|love|enjoy) {_V} (?:more|better) than any other {_NOUN}",
            rf"i (?:like|love|enjoy) {_V} (?:more|better) than anything(?: else)?",
        ],
        Values.MOSTLY_ONE: [
            rf"{_V}{_IS} the (?:best|greatest)(?: {_NOUN})?",
            rf"the (?:best|greatest) {_NOUN}{_IS} {_V}",
            rf"i (?:(?:mostly|mainly|only) (?:listen to|like)|prefer) {_V}(?<=music)",
            r"i (?:mostly|mainly|only) listen to (?P<value>.+?)",
        ],
        Values.SEVERAL: [r"i (?:like|love|adore|prefer) (?P<value>the colou?r .+?)"],
    }.items()
    for form in forms
]


def favorite_facts(clause: str) -> Iterator[Fact]:
    """A favourite colour, food, music or artist. The table reads other favourites."""
    clause = _STRESS.sub("", clause)
    for form, values in _FORMS:
        found = form.fullmatch(clause)
        if not found or found["value"].lower().startswith(("1 of", "to ")):
            continue
        noun = (found.groupdict().get("noun") or _noun_for(found["value"])).lower()
        family = next((name for name, f in _FAMILY_FORMS.items() if f.fullmatch(noun)), None)
        if family and (value := content(found["value"]) - content(f"{noun} {family}")):
            loosely = Values.MOSTLY_ONE if values is Values.ONE else values
            yield Fact(_favorite(family), "favorite", value, loosely)
            if values is Values.ONE and not noun.endswith("s"):
                exactly = _favorite(f"'{noun.replace('colour', 'color')}")
                yield Fact(exactly, "favorite", value, values)
            return


def _noun_for(value: str) -> str:
    if said := _NOUN_IN_VALUE.search(value):
        return said[said.lastindex or 0]
    return next((name for name, form in _MEMBER_FORMS.items() if form.fullmatch(value)), "")


def _favorite(noun: str) -> Words:
    return frozenset({SPEAKER, stem("favorite"), stem(noun)})
