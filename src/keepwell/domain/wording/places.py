"""Well-known places and what each lies in, so that Boston agrees with Massachusetts."""

from keepwell.domain.wording.words import Words, content, pattern

_STATES = """alabama, alaska, arizona, arkansas, california, colorado, connecticut, delaware,
    florida, georgia, hawaii, idaho, illinois, indiana, iowa, kansas, kentucky, louisiana, maine,
    maryland, massachusetts, michigan, minnesota, mississippi, missouri, montana, nebraska, nevada,
    new hampshire, new jersey, new mexico, new york, north carolina, north dakota, ohio, oklahoma,
    oregon, pennsylvania, rhode island, south carolina, south dakota, tennessee, texas, utah,
    vermont, virginia, washington, west virginia, wisconsin, wyoming"""
_REGIONS = {
    "europe": """uk, ireland, france, germany, spain, portugal, italy, netherlands, belgium,
        switzerland, austria, poland, sweden, norway, denmark, finland, iceland, greece, ukraine,
        russia, romania, hungary, czechia""",
    "asia": """india, china, japan, korea, indonesia, vietnam, thailand, philippines, pakistan,
        turkey, israel, singapore, taiwan, malaysia""",
    "africa": "egypt, nigeria, kenya, ghana, morocco, south africa",
    "north america": "usa, canada, mexico",
    "south america": "brazil, argentina, chile, colombia, peru",
    "oceania": "australia, new zealand",
    "usa": _STATES,
    "canada": "ontario, quebec, alberta, british columbia",
    "uk": "england, scotland, wales",
}
_CITIES = """california: los angeles, san francisco, san diego, sacramento, hollywood;
    new york: manhattan, brooklyn, queens, bronx; texas: houston, dallas, austin, san antonio;
    florida: miami, orlando, tampa; illinois: chicago; massachusetts: boston; georgia: atlanta;
    washington: seattle; oregon: portland; colorado: denver; arizona: phoenix; michigan: detroit;
    nevada: las vegas; pennsylvania: philadelphia, pittsburgh; tennessee: nashville, memphis;
    louisiana: new orleans; ohio: cleveland; minnesota: minneapolis; maryland: baltimore;
    ontario: toronto, ottawa; quebec: montreal; british columbia: vancouver; ireland: dublin;
    england: london, manchester; scotland: edinburgh, glasgow; france: paris; austria: vienna;
    germany: berlin, munich, hamburg; spain: madrid, barcelona; italy: rome, milan; norway: oslo;
    portugal: lisbon; netherlands: amsterdam; sweden: stockholm; denmark: copenhagen;
    poland: warsaw; switzerland: zurich; russia: moscow; japan: tokyo, osaka; korea: seoul;
    china: beijing, shanghai; india: delhi, mumbai, bangalore; australia: sydney, melbourne"""
# These have no clear borders, so any place may be in one.
_AREAS = """midwest, new england, east coast, west coast, pacific northwest, south, deep south,
    southwest, northeast, scandinavia, caribbean, middle east"""
_ALIASES = [
    (pattern(rf"(?<![\w.])(?:{names})(?!\w)"), name)
    for name, names in {
        "usa": r"united states(?: of america)?|u\.s(?:\.a)?\.?|us|(?<!th )america|the states",
        "uk": r"united kingdom|(?:great )?britain|u\.k\.?",
        "new york": "nyc|ny|new york (?:city|state)|big apple",
        "los angeles": r"l\.?a\.?$",
        "san francisco": "sf|bay area",
        "las vegas": "(?<!las )vegas",
        "philadelphia": "philly",
        "california": "cali|socal|norcal",
        "netherlands": "holland",
    }.items()
]


def _inside(groups: dict[str, str]) -> dict[Words, Words]:
    return {
        content(name): content(outer)
        for outer, names in groups.items()
        for name in names.split(",")
    }


_LARGE = _inside(_REGIONS)
_OUTER = _LARGE | _inside(dict(group.split(":") for group in _CITIES.split(";")))
_VAGUE = {content(name) for name in _AREAS.split(",")}
_KNOWN = {*_OUTER, *_OUTER.values(), *_VAGUE}


def place_words(name: str) -> Words:
    for alias, usual in _ALIASES:
        name = alias.sub(usual, name)
    return content(name)


def is_known(place: Words) -> bool:
    return place in _KNOWN


def lies_in(inner: Words, outer: Words) -> bool:
    around = _OUTER.get(inner)
    return around is not None and (around == outer or lies_in(around, outer))


def may_be_nested(one: Words, other: Words) -> bool:
    """Whether two places differ in size. Many towns share a name, so both may then be right."""
    is_large = [place in _LARGE or place in _LARGE.values() for place in (one, other)]
    return is_large[0] != is_large[1] or bool({one, other} & _VAGUE)
