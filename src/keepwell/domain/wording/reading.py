"""Reading a statement: its clauses, what each affirms or denies, and any word of change."""

import re
from dataclasses import dataclass
from functools import lru_cache

from keepwell.domain.wording.ages import age_facts
from keepwell.domain.wording.attributes import facts_by_attribute
from keepwell.domain.wording.favorites import favorite_facts
from keepwell.domain.wording.homes import home_facts
from keepwell.domain.wording.paraphrases import plainly
from keepwell.domain.wording.values import facts_by_value
from keepwell.domain.wording.words import Fact, Words, content, pattern, tokens, topic, with_digits

# Past these a text is a document, and the limits keep the patterns' backtracking cheap.
MAX_CLAUSES = 12
MAX_CLAUSE_CHARS = 240


@dataclass(frozen=True, slots=True)
class Clause:
    """One assertion, with its words of negation and change taken out and noted."""

    text: str
    words: Words
    facts: tuple[Fact, ...]
    denied: bool
    changed: bool  # "now", "no longer", "moved"
    instead: bool  # "instead", "switched": what held before has ended
    additive: bool  # "also"
    former: Words  # what it says has been given up: "instead of X", "from X to Y"


_BREAK = pattern(
    r"""(?<=[.!?;])\s+|,? but |(?:,? (?:and|so)|,) (?=(?:now )?(?:i|we|my|our|it) )
    |(?<! live)(?<! work) and (?=(?:the )?\w+ (?:is|are|has|have|owns|uses|runs)[ ]
    |(?:now |currently )?(?:live|reside|work|have|love|like|am|do not|can not|never) )"""
)
_LACKS_SUBJECT = pattern(
    r"(?:(?:now|currently|still) )?(?:live|reside|work|moved|am|have|love|like|do|can|never) "
)
_CONDITION = pattern(r"\b(?:if|when|whenever|unless|while|until)\b")
_OPENING = pattern(
    r"""^(?:(?:actually|correction|update|note|fyi|btw|ok|okay|well|oh|hi|hey|hello
    |what'?s up)(?: there)?[,:]?\s
    |(?:no|sorry|yes)[,:] |(?:remember|note) that |i (?:think|guess|suspect|believe|heard)
    (?: that)?\s
    |it seems(?: that| like)? )+"""
)
_HEDGE = pattern(
    r"\b(?:maybe|perhaps|probably|possibly|apparently|reportedly|might|(?:seems?|appears?) to)\b,?"
)
_CHANGE_ADVERB = pattern(
    r""",? ?\b(?:from now on|going forward|as of (?:today|now)|(?:right )?now(?:adays)?|these days
    |currently|any ?more|any longer|again|recently|just(?= \w+ed\b)|instead(?! of))\b,?"""
)
_CHANGE_VERB = pattern(
    r"""\b(?:(?:has|have|was|were|is|got)(?: been)? )?(?P<verb>moved|relocated|migrated|switched
    |changed|renamed|rebranded|rewritten|(?:up|down)graded|updated|bumped|raised|lowered|increased
    |decreased|reduced|extended|shortened|rescheduled|postponed|pushed(?: back)?)
    (?: up| down| over)?\b(?=.*\b(?:to|as|in)\b)"""
)
_OTHER_CHANGE = pattern(
    r"""^(?:actually|correction|update)\b|\b(?:t(?:ook|aken) (?:over|ownership)|new job|renamed
    |turned \d|joined|handed|transferred|reassigned|inherited)"""
)
_INSTEAD = pattern(r"\b(?:instead|switched|migrated)\b")
_ENDED = pattern(r"\b(?:no longer|(?<!is )(?<!are )(?<!am )used to|stopped|stop|quit|gave up)\b")
_NEGATION = pattern(r"\b(?:(?:do|does) not|not|never|no)\b(?! only)")
_ADDITIVE = pattern(r"\b(?:also|too(?!\s+\w)|as well|another|in addition|additionally|sometimes)\b")
_FORMER = [
    (pattern(old), new)
    for old, new in {
        r",? (?:instead of|rather than|in place of) (?P<former>.+?)(?= (?:for|in|on|when) |$)": "",
        r"^instead of (?P<former>[^,]+), ": "",
        r",(?: and)? not (?:in |at |on )?(?P<former>[^,]+)$": "",
        r"\b(?P<keep>prefers? .+?) (?:over|to) (?P<former>\S+)$": r"\g<keep>",
        r"\breplaced (?!by |with )(?P<former>.+?) (?:with|by)\b": "switched to",
        r"^(?P<former>.+?) (?:was|is|has been) replaced (?:by|with)\b": "we switched to",
        r"^(?P<keep>\S+) (?:has )?replace[sd] (?P<former>\S+)": r"we switched to \g<keep>",
        r"\b(?P<keep>[a-z]+ed\b.*?) from (?P<former>.+?) to\b": r"\g<keep> to",
        r"\b(?P<keep>[a-z]+ed\b.*? to .+?) from (?P<former>.+)": r"\g<keep>",
    }.items()
]
_LEFT = pattern(r"^(i|\w+) (?:have |has )?(?:left|quit|resigned from) (?=(?-i:[A-Z]))")
_DROPPED = pattern(r"^(i|we) (?:have )?(?:dropped|ditched|retired|abandoned|moved off) ")
_EVENT = pattern(
    r"""\b(?:was|were|had|did|took|went|ran|got|made|bought|met|saw|spent|paid|won|ate
    |yesterday|ago)\b
    |^(?:(?!\b(?:is|are|am|be|(?:prefer|use|need|want|keep|allow|require)s?)\b).)*?
    [ ][a-z]{2,}[^e\W]ed\b(?!.*\b(?:is|are)\b)"""
)
_UNKNOWN_SUBJECT = pattern(r"(?:it|he|she|they|this|that|these|those)(?:'s| is| are| \w+s\b)|they ")


@lru_cache(maxsize=4096)
def read(text: str) -> tuple[Clause, ...]:
    """The clauses of a statement. One that cannot be read is there too, and says nothing."""
    parts = [part for line in text.splitlines() for part in _split(" ".join(line.split()))]
    return tuple(map(_clause, parts[:MAX_CLAUSES]))


def topics(text: str) -> list[str]:
    """Labels such that two statements that may conflict nearly always have one in common."""
    labels: set[str] = set()
    for clause in read(text):
        labels.add(" ".join(sorted(clause.words)))
        labels.update(f"={word}" for word in clause.former)
        for fact in clause.facts:
            labels.add(f"{fact.attribute}:{' '.join(sorted(fact.subject))}")
            if fact.attribute in ("tool", "name", "value", "place"):
                labels.update(f"={word}" for word in fact.value)
    return sorted(labels - {""})


def opens(clause: Clause, longer: Clause) -> str | None:
    """The word with which `longer` goes on, if it starts with all that `clause` says."""
    said: set[str] = set()
    for word in tokens(longer.text):
        if said == clause.words:
            return word
        said |= {word} & longer.words
    return None


def _split(line: str) -> list[str]:
    line = plainly(line)
    # What follows a condition holds only under it, so such a line stays whole.
    parts = [line] if _CONDITION.search(line) else _BREAK.split(line)
    if re.match(r"(?i)i ", line):
        parts = [f"I {part}" if _LACKS_SUBJECT.match(part) else part for part in parts]
    return [part for part in parts if part.strip(" .!-")]


def _clause(said: str) -> Clause:
    text = with_digits(_HEDGE.sub("", _OPENING.sub("", said.strip(" .!;-")))).strip()
    if len(text) > MAX_CLAUSE_CHARS or text.endswith("?") or _UNKNOWN_SUBJECT.match(text):
        text = said = ""
    text = _DROPPED.sub(r"\1 no longer use ", _LEFT.sub(r"\1 no longer work at ", text))
    text, former = _without_former(text)
    text, adverbs = _CHANGE_ADVERB.subn(" ", text)
    text, endings = _ENDED.subn("", text)
    text, negations = _NEGATION.subn("", text)
    text, additions = _ADDITIVE.subn("", text)
    text = " ".join(text.split())
    has_verb = bool(_CHANGE_VERB.search(text))
    changed = bool(former or adverbs or endings or has_verb or _OTHER_CHANGE.search(said))
    return Clause(
        text=text,
        words=content(text),
        facts=_facts(text, changed=has_verb),
        denied=(endings + negations) % 2 == 1,
        changed=changed,
        instead=bool(_INSTEAD.search(said)) and not former,
        additive=bool(additions),
        former=former,
    )


def _without_former(text: str) -> tuple[str, Words]:
    for form, rest in _FORMER:
        found = form.search(text)
        if found and (" from " not in form.pattern or _CHANGE_VERB.search(text)):
            return form.sub(rest, text, count=1), topic(found["former"])
    return text, frozenset()


def _facts(text: str, *, changed: bool) -> tuple[Fact, ...]:
    plain = _CHANGE_VERB.sub(r"\g<verb>", text)
    if personal := (*age_facts(plain), *home_facts(plain), *favorite_facts(plain)):
        return personal
    facts = list(facts_by_attribute(plain))
    if changed:
        # "We raised the limit to 5" then reads as "we set the limit to 5".
        text = _CHANGE_VERB.sub("set", re.sub(r"(?i)^i (?=\w+ed the )", "we ", text))
        facts += facts_by_attribute(text)
    if changed or not _EVENT.search(text):
        facts += facts_by_value(text)
    return tuple(dict.fromkeys(facts))
