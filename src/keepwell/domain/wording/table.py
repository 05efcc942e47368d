"""The table of attributes: the ways to say each, and how many values it has at one time."""

import re

from keepwell.domain.wording.words import Values, pattern

ONE, MOSTLY_ONE, SEVERAL = Values

_PARTS = {
    "SUBJECT": "(?P<subject>.+?)",
    "VALUE": "(?P<value>.+)",
    "WORD": r"(?P<value>\S+)",
    "NAME": "(?P<value>(?-i:[A-Z]).*)",
    "AGE": r"(?P<value>1?\d\d?)",
    "IS": "(?:is|are|am)",
    "WE": "(?:we|i)",
    "ROLE": "(?P<role>owner|maintainer|(?:tech |team )?lead|manager|head|contact|dri|c[et]o)",
    "OCCUPATION": """(?:nurse|doctor|teacher|engineer|developer|programmer|designer|manager|lawyer
        |accountant|chef|student|scientist|analyst|architect|writer|consultant|researcher)""",
    "CHORE": """(?:lint|format|build|test|deploy|run|manage|install|track|monitor|package|bundle
        |provision|host|sign|generate|check|compile|publish|schedule)""",
}

# The first form that matches a clause reads it. A `job` group is a part of the subject.
_FORMS = {
    ("age", ONE): [
        "SUBJECT IS (?:an? |only |just )?AGE[ -]?(?:years?|yrs?)[ -](?:old|of age).*",
        r"SUBJECT turned AGE(?: years old)?(?: today| yesterday| (?:last|this|in) \w+)?",
        "SUBJECT age is VALUE",
    ],
    ("favorite", ONE): [
        r"(?P<subject>.*\bfavou?rite .+?) is VALUE",
        r"VALUE IS (?P<subject>(?:my|our|\w+'s) (?:[\w-]+ ){0,2}favou?rite .+)",
    ],
    ("favorite", MOSTLY_ONE): [r"(?P<subject>.*\bfavou?rite .+?) are VALUE"],
    ("name", ONE): [
        "(?:call|address) (?P<subject>me) (?:as )?(?!back|later|tomorrow)WORD",
        "SUBJECT (?:IS (?:called|named|known as)|go(?:es)? by|name is) (?!by |from |after )VALUE",
        "(?:the )?name of SUBJECT is VALUE",
        "WE renamed SUBJECT to VALUE",
        "WE (?:named|call) (?P<subject>the .+?) NAME",
        "SUBJECT (?:renamed|rebranded) (?:to |as )?VALUE",
        "(?P<subject>(?:the |our )?project) named VALUE",
        r"(?P<subject>(?:the|our) project) is (?=\S+$)NAME",
    ],
    ("name", MOSTLY_ONE): [
        "(?:you can|you may|please|just) call (?P<subject>me) (?!back|later|tomorrow|anytime)WORD",
        "(?:people|everyone|everybody|(?:my )?friends) calls? (?P<subject>me) NAME",
        "WORD is (?P<subject>my) name",
    ],
    ("birthplace", ONE): [r"SUBJECT was born in (?P<value>\D+)"],
    ("year of birth", ONE): [r"SUBJECT was born in (?P<value>\d{4})"],
    ("home town", MOSTLY_ONE): ["(?P<subject>i) (?:am|come) from (?!an? )VALUE"],
    ("spouse", ONE): ["SUBJECT IS married to NAME"],
    ("marital state", ONE): ["SUBJECT IS (?P<value>single|married|divorced|engaged|widowed)"],
    ("diet", MOSTLY_ONE): ["SUBJECT IS (?:an? )?(?P<value>vegan|vegetarian|pescatarian|omnivore)"],
    ("employer", MOSTLY_ONE): [
        "SUBJECT (?:works?|IS working|IS employed) (?:at|for|by) (?!home|night|fun|free)VALUE",
        "SUBJECT (?:employer is|(?:got|took|have|started) a (?:new )?job at) VALUE",
        "SUBJECT (?:started (?:working )?at|joined) NAME",
        "SUBJECT (?:ha(?:ve|s) (?:worked|been working)|works? (?:full|part).time) (?:at|for) VALUE",
        "SUBJECT (?:(?:was|got) hired (?:at|by)|IS an employee (?:at|of)|job is (?:at|with)) VALUE",
        r"SUBJECT (?:works? as an? [\w -]+?|IS an? (?:\w+ ){0,2}OCCUPATION) (?:at|for) NAME",
        "NAME (?:is (?P<subject>my) employer)",
    ],
    ("job", MOSTLY_ONE): ["SUBJECT (?:works? as|(?:job|job title|role) is) VALUE"],
    ("job", SEVERAL): [r"SUBJECT IS an? (?P<value>(?:\w+ ){0,2}OCCUPATION)"],
    ("manager", ONE): ["SUBJECT (?:reports? to|boss is) NAME"],
    ("owner", ONE): [
        "SUBJECT (?:IS owned by|belongs? to) VALUE",
        r"(?!i |my )VALUE owns? (?!an? |\d)SUBJECT",
        r"(?!i |my )VALUE (?:took|taken) (?:over|ownership of) (?!an? |\d)SUBJECT",
        "SUBJECT (?:was|has been|IS) (?:handed(?: over| off)?|transferred|reassigned) to NAME",
        r"\w+ (?:handed(?: over)?|transferred|reassigned) SUBJECT(?: over| off)? to NAME",
        r"(?:the )?ownership of SUBJECT (?:is with|(?:\w+ )?to) VALUE",
    ],
    ("owner", MOSTLY_ONE): [
        "SUBJECT IS (?:maintained|managed|handled|run|looked after) by VALUE",
        "SUBJECT IS (?:the responsibility of|assigned to) VALUE",
        "SUBJECT IS VALUE's responsibility",
        "VALUE IS (?:accountable|the (?:point person|point of contact|go-to person)) for SUBJECT",
        "VALUE (?:maintains|looks after|IS (?:responsible for|in charge of)) SUBJECT",
    ],
    ("owner", SEVERAL): ["NAME (?:handles|manages) SUBJECT"],
    ("lead", ONE): ["SUBJECT IS (?:led|headed) by VALUE", "VALUE (?:leads|heads) (?!to )SUBJECT"],
    ("role", ONE): [
        "(?:the |our )?ROLE (?:of|for|on) SUBJECT is VALUE",
        "VALUE IS (?:the |our )(?:new )?ROLE (?:of|for|on) SUBJECT",
        r"VALUE IS (?P<subject>(?:the|our|my)\b.*?)(?: new)? ROLE",
        r"SUBJECT ROLE is (?=(?-i:[A-Z])|the \w+ team)VALUE",
    ],
    ("person on call", MOSTLY_ONE): ["VALUE IS on.call(?P<subject>.*)"],
    ("language", MOSTLY_ONE): ["SUBJECT (?:IS )?(?:(?:re)?written|implemented) in VALUE"],
    ("place", ONE): [
        "SUBJECT (?:lives?|resides?|IS (?:living|based|located))(?: alone| with .+?)? (?:in|at) "
        r"(?:an? (?:\w+ ){1,3}in )?VALUE",
        "WE (?:moved|migrated) (?!to |back )SUBJECT to VALUE",
        "SUBJECT (?:moved|relocated|migrated)(?: back)? to VALUE",
    ],
    ("place", MOSTLY_ONE): ["SUBJECT IS (?:hosted|stored|kept|deployed) (?:in|on|at|to) VALUE"],
    ("place", SEVERAL): ["(?!i )SUBJECT IS in NAME"],
    ("destination", MOSTLY_ONE): [
        "(?!i |we |my )SUBJECT (?:go|goes) to VALUE",
        "SUBJECT IS (?:sent|shipped|routed|posted|reported) to VALUE",
    ],
    ("car", SEVERAL): ["SUBJECT drives? an? VALUE"],
    ("tool", MOSTLY_ONE): [
        r"(?P<subject>.*?)\bus(?:es?|ing) (?P<value>.+?)(?P<job> (?:for|to|as) .+)",
        "(?P<job>for .+?),? (?P<subject>(?:WE )?)use VALUE",
        "VALUE IS used (?:for|as) SUBJECT",
        "SUBJECT IS (?:done|built|managed) (?:with|in|using) VALUE",
        r"(?P<subject>(?:WE )?CHORE(?: \w+){0,2}) (?:with|using) (?!care|caution)WORD",
    ],
    ("tool", SEVERAL): [r"(?P<subject>.*?)\b(?:us(?:es?|ing)|switched to|runs? on) VALUE"],
    ("preference", SEVERAL): [r"(?P<subject>.*?)\bprefers? VALUE"],
}

TABLE = [
    (attribute, values, pattern(re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], form)))
    for (attribute, values), forms in _FORMS.items()
    for form in forms
]
