"""Reading a statement as a rule: what it chooses, and what it forbids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from keepwell.precedents.vocabulary import ENVIRONMENTS, TOOLS, Tool, Verb, names, words

VERBS: dict[str, tuple[Verb, ...]] = {
    word: verbs
    for verbs, spellings in {
        (Verb.USE,): "use using used call calling import importing",
        (Verb.RUN,): "run running execute",
        (Verb.READ,): "read reading open",
        (Verb.EDIT,): "edit editing edited modify modifying modified change changing changed"
        " changes touch touching touched alter update overwrite write writing writes insert save"
        " store",
        (Verb.ADD,): "add adding introduce install installing",
        (Verb.DELETE,): "delete deleting deleted remove removing drop dropping wipe truncate"
        " uninstall",
    }.items()
    for word in spellings.split()
}
NEGATION = re.compile(
    r"\b(?:never|do not|don['’]?t|must not|mustn['’]t|should not|shouldn['’]t|won['’]t|cannot"
    r"|can['’]t|avoid|stop(?= \w+ing)|no longer|no more|instead of|rather than|not|stay (?:away"
    r" from|out of)|keep out of|decided against|we dropped|ruled out"
    r"|(?:moved|switched) (?:off|away from))\b|^no\b(?!,)",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?;:])\s+|\n|\s[-–—]+\s|—|,? but |, and |, (?=(?:always )?use )")
_REASON = re.compile(r",? \(?(?:because|since|so that|as it|as they)\b.*|, (?:so|it|they)\b.*")
_UNSURE = re.compile(
    r"\b(?:maybe|might|perhaps|consider\w*|used to|whether|not sure|(?:don't|never) (?:forget"
    r"|mind|hesitate|worry|need|have to|care|know|think)|no need|not (?:only|required|necessary))\b"
    r"|\?$"
)
_ASKING = re.compile(
    r",? ?\b(?:without|unless|until|before) (?:\w+ ){0,2}?(?:ask|check(?:ing)? with|approv"
    r"|permission|confirm|tell|say|ok)[^,]*"
)
_CONDITION = re.compile(
    r"\b(?:unless|without|except|if|when|until|before|after|once|while|outside)\b"
)
_CHOOSING = re.compile(
    r"\b(?:us(?:e|es|ing)|cho(?:se|ose|sen|ice)|decided?|decision"
    r"|go(?:ing|es)? (?:with|to|into|in|through)"
    r"|went with|stick\w*|switch\w*|moved?|migrat\w+|prefer\w*|standard\w*|pick\w*|settled|only"
    r"|always|our|must|should|stores?|keep|lives?|runs?|let['’]?s|want|write|target|deploy\w*"
    r"|put|(?:i|we)(?:['’]d| would) like|we(?:['’]re| are) on|it is$"
    r"|^\w+ (?:for|as) (?:the|our) (?:database|db)"
    r"|(?:database|db|manager|framework) (?:\w+ ){0,4}(?:is|will be))\b"
)
_PASSIVE_BAN = re.compile(
    r"(.+?) (?:(?:is|are) (?:(off.limits|read.only|frozen)|forbidden|banned|not allowed)"
    r"|(?:must|should|may) (?:not|never) be (\w+))"
)
_LEAVE_ALONE = re.compile(r"\bleave (.+?) (?:alone|untouched|as (?:it is|they are))")
_ASK_FIRST = re.compile(r"\b(?:ask|check with|confirm with)(?: \w+){0,2} before (?:you )?(.+)")
_SOME_CODE = re.compile(r" in (?!this |the |our |my |any )\w+ code\b")
_FOLDER = re.compile(r"([\w.-]+)`? (?:folder|directory|dir)\b")
_FORMER = re.compile(r"\b(?:from|over|replac\w+) (\S+)")
_PLACE = r"(?:database|db|schema|bucket|cluster|queue|index)"
_JOINED_NAME = r"(?<!\w)(?<!\w[-.])(?=\w[^\W_]*+[-_.]\w)\w++(?:[-.]\w++)*+"
_NAMED_PLACE = re.compile(
    rf"\b{_PLACE} (?:is |named |called )?[`'\"]?({_JOINED_NAME})|({_JOINED_NAME})[`'\"]?"
    rf" (?:as (?:the|our) )?{_PLACE}\b|\b{_PLACE} (?:named |called |is )?`(\w+)`|`(\w+)` {_PLACE}"
    rf"|\b{_PLACE} (?:named|called) (\w+)|\b(\w++\.(?:db|sqlite3?))\b"
)
# Tools whose names are ordinary words count only where a tool's name would stand.
_ORDINARY = {"requests", "black", "express", "react", "parcel", "oracle", "poetry", "yarn", "bun"}
_BEFORE_A_TOOL = {"use", "uses", "using", "with", "to", "prefer", "chose", "is", "on", "and", ""}
_FILLER = words(
    """ever never please directly anything everything anywhere all always only just also again
    file folder directory dir branch command flag option statement call code here project repo
    repository codebase task work now new under inside against hand manually yourself one thing
    stuff own circumstances anymore library module tool use every no not"""
)
_NO_PURPOSE = _FILLER | words(
    """chose choose chosen choice decided decision go going goes went stick switch move migrate
    prefer standard standardise standardize pick settled must should keep live run let want write
    target main primary default team app up out rest whole important remember note okay actually
    ok pls plz thanks thx yeah yep yes sure hey btw fyi alright right well anyway cool great fine
    good gonna wanna lets rather like think guess kindly definitely really simply instead forward
    put"""
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Ban:
    """No effect may do one of `verbs` to all of `words`. `hedged` ones have a condition."""

    verbs: frozenset[Verb]
    words: frozenset[str]
    paths: tuple[re.Pattern[str], ...]
    tools: frozenset[Tool]
    hedged: bool
    phrase: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    """Tools, named places or environments that were chosen, for `purpose` if there is one."""

    tools: frozenset[Tool]
    places: frozenset[str]
    environments: frozenset[str]
    purpose: frozenset[str]
    hedged: bool


@dataclass(frozen=True, slots=True)
class Rule:
    bans: tuple[Ban, ...]
    choices: tuple[Choice, ...]


@lru_cache(maxsize=20_000)
def read_rule(text: str, is_order: bool = False) -> Rule:
    """What `text` chooses and forbids. An order or a decision needs no word of choosing."""
    bans: list[Ban] = []
    choices: list[Choice] = []
    for sentence in _SENTENCE_END.split(text.lower()):
        sentence = _ASK_FIRST.sub(r"never \1", sentence)
        sentence = _ASKING.sub("", _REASON.sub("", sentence)).strip().rstrip(".!;:")
        if _UNSURE.search(sentence):
            continue
        sentence, is_local = _SOME_CODE.subn("", sentence)
        hedged = bool(is_local or _CONDITION.search(sentence))
        wanted, *unwanted = NEGATION.split(_as_order(sentence))
        # "Use X, not Y" forbids using Y; "push to X, not Y" forbids pushing to it.
        for phrase in unwanted:
            if not re.search(r"\b(?:is|are|was|were|does|did|has|have)\s*$", wanted):
                bans += _bans(_CONDITION.split(phrase)[0], wanted, hedged)
        is_choice = _CHOOSING.search(wanted) or is_order or unwanted
        if is_choice and (choice := _choice(_FORMER.sub("", wanted), hedged)):
            choices.append(choice)
    return Rule(tuple(bans), tuple(choices))


def _as_order(sentence: str) -> str:
    if found := _LEAVE_ALONE.search(sentence):
        return f"never edit {found[1]}"
    if found := _PASSIVE_BAN.match(sentence):
        return f"never {'edit' if found[2] else found[3] or 'use'} {found[1]}"
    return re.sub(r"\b(stay away from|stay out of|keep out of)\b", "never edit", sentence)


def _bans(phrase: str, wanted: str, hedged: bool) -> Iterator[Ban]:
    """A ban for each alternative in `phrase`. One without a verb or an object borrows it."""
    phrase = re.sub(r"^\W*(?:(?:ever|to|want|you)\s+)*", "", phrase.strip(" ,)"))
    parts = [part.split() for part in re.split(r",? (?:or|nor) |, ", phrase) if part.strip()]
    verbs: tuple[Verb, ...] = ()
    lead = ""
    for part in parts:
        if part[0] in VERBS:
            verbs, lead, part = VERBS[part[0]], "", part[1:] or parts[-1][1:]
        elif len(part) > 2 and part[1] in ("to", "on", "into"):
            verbs, lead = (), part[0]
        elif part[0] in ("to", "on", "into") and wanted.split():
            lead = lead or wanted.split()[0]
        text = " ".join([lead, *part])
        tools = _tools_in(" ".join(part))
        if banned := words(text) - _FILLER or words(text) & words("branch"):
            yield Ban(
                verbs=frozenset(verbs or _verbs_implied(text)),
                words=banned,
                paths=tuple(_paths_in(text, verbs)),
                tools=tools,
                hedged=hedged,
                phrase=phrase,
            )


def _paths_in(text: str, verbs: tuple[Verb, ...]) -> Iterator[re.Pattern[str]]:
    """A pattern for each file or folder that is named, and that has to match to the letter."""
    is_about_files = Verb.USE not in verbs and bool(verbs)
    for name in re.findall(r"[\w./-]+", text):
        is_named = name in _FOLDER.findall(text)
        is_ending = re.fullmatch(r"\.\w+", name)
        if is_named or is_ending or "/" in name or (is_about_files and "." in name):
            start = "" if is_ending else r"(?<![^/\s])"
            yield re.compile(rf"{start}{re.escape(name.removeprefix('./').strip('/'))}s?(?![^/\s])")


def _verbs_implied(text: str) -> tuple[Verb, ...]:
    return (Verb.ADD,) if text.strip().startswith("new ") else (Verb.RUN, Verb.USE)


def _choice(text: str, hedged: bool) -> Choice | None:
    tools = _tools_in(text)
    places = frozenset(name for found in _NAMED_PLACE.findall(text) for name in found if name)
    environments = words(text) & ENVIRONMENTS if re.search(rf"\b{_PLACE}\b", text) else frozenset()
    if not (tools or places or environments):
        return None
    chosen = words(" ".join([*(tool.name for tool in tools), *places]))
    purpose = frozenset(word for word in words(text) - _NO_PURPOSE - chosen if not word.isdigit())
    return Choice(
        tools=tools, places=places, environments=environments, purpose=purpose, hedged=hedged
    )


def _tools_in(text: str) -> frozenset[Tool]:
    named = names(text)
    return frozenset(
        TOOLS[name]
        for before, name in zip(["", *named], named, strict=False)
        if name in TOOLS and (name not in _ORDINARY or before in _BEFORE_A_TOOL)
    )
