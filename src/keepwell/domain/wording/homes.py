"""Where the speaker lives, however it is put."""

import re
from collections.abc import Iterator

from keepwell.domain.wording.places import is_known, place_words
from keepwell.domain.wording.values import starts_with_value
from keepwell.domain.wording.words import SPEAKER, Fact, Values, Words, pattern, topic

_DWELLING = "(?:home|house|apartment|flat|condo|place|residence|farm|ranch|cabin|studio|loft)"
_I = r"(?:i|we)(?: (?:[a-z]+ly|still|both|all|do|have|am|are|been|always|just))*"
_SAYS_SO = pattern(
    rf"""(?:{_I} (?:(?:work|study) and )?(?:lives?|living|resides?|residing|settled(?: down)?
    |make my home|(?:love|like|enjoy) living|(?<=have )(?:lived|resided)|(?<=always )lived)
    (?: and \w+)?
    |i am (?:based|located)|my (?:current )?(?:home|residence) is(?: located)?)(?P<rest> .+)"""
)
_MOVED = pattern(rf"{_I} (?:moved|relocated|[ie]m+igrated)(?: back| out| here)?(?P<rest> to .+)")
# Weaker evidence than "I live": people own two houses.
_SUGGESTS = pattern(
    rf"""(?:{_I} (?:have|own|rent|renting|bought|share) an?[ ]
    (?:(?!vacation|holiday|summer|second)\w+ )?{_DWELLING}|my {_DWELLING} is(?: located)?
    |i am an? (?:[\w-]+ ){{1,5}}(?:living|based|who lives)
    |i am \d+(?: years old)?,? living)(?P<rest> (?:in|near|outside|on) .+)"""
)
_NAMES_IT = [
    pattern(form)
    for form in (
        r"i am an? (?:\w+ )?resident of (?P<place>.+)",
        r"i am an? (?P<place>.+) resident",
        r"(?:i|we) call (?P<place>.+?) (?:my |our )?home",
        r"(?P<place>.+) is (?:my (?:current )?home|where i live)",
        r"(?:my (?:current )?(?:home|city|location)|home|where i live)(?: is|:) (?P<place>.+)",
    )
]
_PHRASE = pattern(
    r""" (?=(?:in|at|on|to|near|by|outside|(?<!outside )of|with|for|since|because|as|and|where
    |which|when|while|after|from|during|all|most|my (?:whole|entire)|last|this|so|\d+ years
    |a (?:few|year|month|week)|alone|together)\b)|,| \("""
)
_ANOTHER_MATTER = pattern(r"(?:because|when|while|where|which|after|since|so|and|from)\b")
_LEADS_TO_A_PLACE = pattern(r"(?P<how>in|at|to|of|on|near|outside(?: of)?) (?P<name>.+)")
_NO_NAME = pattern(
    r"""(?:an?|my|our|his|her|their|this|some|\d+) |the (?!(?-i:[A-Z]))
    |(?:(?:constant|total|complete|perfect|student|public|assisted|low income) )?(?:home|town|fear
    |hope|peace|pain|denial|poverty|luxury|comfort|harmony|silence|sin|chaos|school|college|campus
    |work|dorms?|housing|living|nature|nowhere|jeans|sweatpants|meetings|bed|squalor|isolation)\b"""
)
_PART_OF = pattern(
    r"""^(?:(?:the|rural|sunny|beautiful|downtown|upstate|central|suburban|small town|greater
    |(?:north|south)?(?:east|west)ern|(?:north|south)ern) )+| (?:area|suburbs|state)$"""
)
_SEASON = pattern(r"\b(?:in|during|on|for) (?:the )?(summers?|winters?|week(?:ends?|days)?)\b")
_SURROUNDINGS = {
    "city": pattern(r"\bin (?:an?|the) (?:\w+ )?city$"),
    "country": pattern(r"\bin (?:the country(?:side)?|a (?:rural \w+|village|small town))$"),
    "suburb": pattern(r"\bin (?:the suburbs|a suburb)$"),
}


def home_facts(clause: str) -> Iterator[Fact]:
    """The place that `clause` gives as the speaker's home, or else the sort of place."""
    subject = frozenset({SPEAKER}) | topic(" ".join(_SEASON.findall(clause)))
    if found := _SAYS_SO.fullmatch(clause) or _MOVED.fullmatch(clause):
        is_long_ago = re.search(r"\b(?:when|years ago|as a (?:kid|child))\b", clause)
        values = Values.MOSTLY_ONE if is_long_ago else Values.ONE
    else:
        found, values = _SUGGESTS.fullmatch(clause), Values.MOSTLY_ONE
    is_move = found is not None and found.re is _MOVED
    for place, is_exact in _places(found["rest"], is_move=is_move) if found else ():
        # "We moved to GitLab" is about a team and its tools.
        if is_known(place) or not (is_move and clause[0] in "Ww"):
            yield Fact(subject, "place", place, values if is_exact else Values.MOSTLY_ONE)
            return
    for named in filter(None, (form.fullmatch(clause) for form in _NAMES_IT)):
        place = _named(named["place"])
        if is_known(place) or (place and named["place"].istitle() and named.start("place")):
            yield Fact(subject, "place", place, Values.ONE)
            return
    for sort, form in _SURROUNDINGS.items():
        if found and form.search(clause):
            yield Fact(subject, "sort of home", frozenset({sort}), Values.MOSTLY_ONE)


def _places(rest: str, *, is_move: bool) -> Iterator[tuple[Words, bool]]:
    """Each name in "on a farm near Ames, Iowa", and whether the home is right there."""
    with_whom = False
    for phrase in _PHRASE.split(rest):
        with_whom = phrase.startswith("with ") or (with_whom and phrase.startswith("and "))
        if not with_whom and _ANOTHER_MATTER.match(phrase):
            return
        if (found := _LEADS_TO_A_PLACE.fullmatch(phrase)) and (place := _named(found["name"])):
            how = found["how"].lower()
            is_name = is_known(place) or found["name"].removeprefix("the ")[0].isupper()
            is_plain = how == "in" or (how == "to" and is_move and rest.startswith(f" {phrase}"))
            if is_plain or is_name:
                yield place, is_plain or how in ("of", "on")


def _named(name: str) -> Words:
    place = place_words(name)
    if not is_known(place):
        place = place_words(_PART_OF.sub("", name))
    is_no_place = not is_known(place) and (_NO_NAME.match(name) or starts_with_value(name))
    return frozenset() if is_no_place else place
