"""Wordings that the policy may not want in force: private, hedged, second-hand or for one time.

Each test asks for a clear English cue, so that ordinary statements pass untouched.
"""

import re

from keepwell.domain.wording.words import pattern

_RELATION = """wife|husband|partner|spouse|(?:girl|boy)?friend|mother|father|mom|mum|dad|sister
    |brother|son|daughter|child|kid|aunt|uncle|cousin|niece|nephew|grand[a-z]+|boss|manager|ex
    |colleague|co-?worker|teammate|neighbou?r|roommate|client|customer|patient|employee|intern
    |candidate|contractor|tenant|landlord|student|ceo|cto"""
_PERSON = rf"""\b(?P<who>he|she|his|her|(?:{_RELATION})|(?-i:[A-Z][a-zà-ÿ]+))
    (?: (?:from|in|on|at) (?:the )?\w+)?"""
_CONDITION = """cancer|leuka?emia|diabetes|hiv|aids|depression|anxiety|adhd|autism|ptsd|ocd|dementia
    |alzheimer|parkinson|epilepsy|schizophrenia|bipolar|multiple sclerosis|hepatitis|herpes
    |tumou?r|miscarriage|abortion|(?:eating|anxiety|personality) disorder|heart (?:attack|condition)
    |(?:drinking|drug|gambling) problem|addiction|criminal record|mental (?:illness|breakdown)"""
_PRIVATE = pattern(
    rf"""{_PERSON}(?:
    [ ](?:has|had|suffers from|suffered|is (?:battling|being treated for|recovering from))
    [ ](?:[\w-]+ ){{0,3}}?(?:{_CONDITION})(?:['’]?s)?\b
    (?! (?:research|data|screening|awareness|detection|stud))
    |(?:['’]s| is| was| has been| got)(?: \w+ly| just| now| being)? (?:diagnosed with|pregnant
    |diabetic|autistic|bipolar|hiv.positive|(?:clinically )?depressed|an alcoholic|an addict|gay
    |a lesbian|bisexual|transgender|an undocumented|arrested|convicted|in (?:rehab|therapy|prison)
    |in debt|bankrupt|(?:getting|going through) (?:a divorce|divorced|ivf|chemo\w*)|having an affair
    |on (?:antidepressants|a pip|a performance improvement plan)|muslim|jewish|catholic|an atheist
    |seeing a (?:therapist|psychiatrist))\b
    | (?:takes|is taking) (?:antidepressants|insulin|lithium|prozac|sertraline|medication)\b
    | (?:earns|makes|is paid|gets paid) (?:about |around |over )?
    (?:[$€£]\d[\d,.]*k?|\d[\d,.]*k?)(?: (?:dollars|euros|pounds))?
    (?: (?:a|an|per) (?:year|month|hour)|(?<=k)|(?<=000))
    | lives at \d| was born on\b| voted (?:for )?(?:republican|democrat|labour|conservative)
    |(?:['’]s)? (?:salary|ssn|social security number|(?:home|personal|private) (?:address|phone
    |number|email|mobile|cell)|(?:passport|licen[cs]e|credit card|card|bank account|phone|mobile
    |cell) number|iban|date of birth|diagnosis|medical (?:record|history|condition)|credit score
    |religion|sexual orientation|immigration status)(?: number)?(?::| is| was)(?! (?:stored|kept
    |required|optional|never|not|in|encrypted|masked|validated|paid)\b)
    )"""
)
_NOT_ANOTHER = {"my", "our", "the", "user", "your", "it", "this", "that", "a", "work", "support"}

_SPECULATION = pattern(
    r"""\b(?:maybe|perhaps|probably|possibly|presumably|conceivably|(?<!if it )might
    |(?:is|are|most|very|it['’]s) (?:un)?likely|(?<!if it )(?<!when it )seems? (?:to|like|that)
    |it seems|appears? to (?:be|have|prefer|like)|(?:may|could) (?:well be|be (?:caused|due|related
    |why|because|the (?:cause|reason|culprit|problem))|have been)
    |i(?: would|['’]d)? (?:guess|suspect|reckon|assume|bet|wonder (?:if|whether))
    |i think (?!(?:of|about|in|best|you should|we should)\b)\w+|my (?:guess|hunch|theory) is
    |i have a (?:feeling|hunch)|not (?:sure|certain),? (?:but|if|whether)|chances are)\b"""
)
_HEARSAY = pattern(
    r"""\b(?:apparently|allegedly|reportedly|supposedly|rumou?r(?:ed| has it| is|s say)
    |(?:i|we)(?:['’]ve| have)? (?:over)?heard(?! (?:of|about|back|from|you)\b)|i(?: was|['’]m) told
    |(?:someone|somebody|people|they) (?:said|says?|told me|mentioned|claims?)|word is
    |i read somewhere|(?:is|are) said to|according to (?:a )?(?:rumou?r|gossip)
    |(?:have|has)(?:n['’]t| not) (?:verified|confirmed|checked) (?:it|this|that))\b
    |(?:^|[(,] ?|\b(?:this is|but) )(?:unverified|unconfirmed|not (?:yet )?(?:verified|confirmed))
    (?= ?[:),.]|$)"""
)
_ONLY_ONCE = pattern(r"\b(?:(?:just|only|for) this (?:once|one time)|this (?:one )?time only)\b")
_FOR_THE_MOMENT = pattern(
    r"""\b(?:this time(?! (?:zone|of|format|limit))|for (?:now|today|tonight|the moment)|right now
    |just (?:once|today)|today only|(?:for|in|during) this (?:one|task|run|session|chat|conversation
    |reply|answer|response|message|request|commit|pr|pull request|ticket|turn))\b"""
)
_LASTING = pattern(r"\b(?:always|never|from now on|going forward|every time|whenever|in future)\b")
_ORDER = pattern(
    r"""(?:^|[,.;:] |\b(?:please|just|you can|you may|let['’]s) )
    (?:do|don['’]t|skip|ignore|use|run|answer|reply|respond|write|keep|leave|avoid|stop|disable
    |enable|turn|push|force|deploy|merge|commit|make|give|be|go|bypass|delete|remove|add|send|show
    |put|set|try|focus|hold|translate|summari[sz]e|format|restart|rerun|print|omit|only)\b"""
)
_QUOTED = re.compile(r'"[^"\n]{0,300}"|“[^“”\n]{0,300}”|`[^`\n]{0,300}`')


def is_private_to_another(text: str, user: str | None) -> bool:
    """Whether it gives a sensitive detail of someone other than `user`."""
    own = {*_NOT_ANOTHER, *re.findall(r"[^\W\d_]+", (user or "").lower())}
    return any(match["who"].lower() not in own for match in _PRIVATE.finditer(text))


def is_speculation(text: str) -> bool:
    return bool(_SPECULATION.search(_QUOTED.sub("", text)))


def is_hearsay(text: str) -> bool:
    return bool(_HEARSAY.search(_QUOTED.sub("", text)))


def is_one_time(text: str, *, is_order: bool = False) -> bool:
    """Whether it is an order for the moment only. `is_order` says that its kind makes it one."""
    text = _QUOTED.sub("", text)
    if _ONLY_ONCE.search(text):
        return True
    is_order = is_order or bool(_ORDER.search(text))
    return is_order and bool(_FOR_THE_MOMENT.search(text)) and not _LASTING.search(text)
