"""Reading a statement as a rule: what it chooses, and what it forbids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import lru_cache

from keepwell.language.analysis import Certainty, analyze
from keepwell.language.lexicon import cue, entry, forms, meanings
from keepwell.language.terms import terms
from keepwell.language.tools import DATABASE, JOBS, TOOLS, Tool, tools_in


class Verb(StrEnum):
    """What is done to a thing."""

    RUN = auto()
    USE = auto()
    READ = auto()
    EDIT = auto()
    ADD = auto()
    DELETE = auto()


_ALIASES = {alias: tool.name for alias, tool in TOOLS.items()} | meanings("rules.same")
_SAME = {terms(alias)[0]: terms(name)[0] for alias, name in _ALIASES.items() if alias.isalnum()}


def parts(text: str) -> frozenset[str]:
    """The stems in which rules and actions meet: names cut up, and one spelling for each tool."""
    return frozenset(_SAME.get(term, term) for term in terms(text))


PLACE = "place"  # Stands beside the families of tools, for a choice among named databases.
VERBS = {word: Verb(verb) for word, verb in meanings("rules.verbs").items()}
JOB_STEMS = {family: parts(job) for family, job in {**JOBS, PLACE: JOBS[DATABASE]}.items()}
ENVIRONMENTS = parts(entry("rules.environments"))

_FILLER = parts(entry("rules.filler"))
_NO_PURPOSE = _FILLER | parts(entry("rules.no_purpose"))
_INDIRECT = forms("rules.indirect")
_NEXT_RULE = re.compile(r": | but |, and |, (?=(?:always )?use )")
_ALTERNATIVE = re.compile(r",? (?:or|nor) |, ")
_PLACE = cue("rules.place").pattern
_JOINED_NAME = r"(?<!\w)(?<!\w[-.])(?=\w[^\W_]*+[-_.]\w)\w++(?>[-.]\w++)*+"
_NAMED_PLACE = re.compile(
    rf"{_PLACE} (?:is |named |called )?[`'\"]?({_JOINED_NAME})|({_JOINED_NAME})[`'\"]?"
    rf" (?:as (?:the|our) )?{_PLACE}|{_PLACE} (?:named |called |is )?`(\w++)`|`(\w++)` {_PLACE}"
    rf"|{_PLACE} (?:named|called) (\w++)|\b(\w++\.(?:db|sqlite3?))\b"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Ban:
    """No effect may do one of `verbs` to all of `words`. `hedged` ones have a condition."""

    verbs: frozenset[Verb]
    words: frozenset[str]
    paths: tuple[str, ...]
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

    def purpose_in(self, family: str) -> frozenset[str]:
        """What it is for, beyond the job that any tool of the family does."""
        return self.purpose - JOB_STEMS[family] - self.environments


@dataclass(frozen=True, slots=True)
class Rule:
    bans: tuple[Ban, ...]
    choices: tuple[Choice, ...]


@lru_cache(maxsize=4096)
def read_rule(text: str, is_order: bool = False) -> Rule:
    """What `text` chooses and forbids. An order or a decision needs no word of choosing."""
    bans: list[Ban] = []
    choices: list[Choice] = []
    for said in _demands(text):
        said, is_local = cue("rules.some_code").subn("", said)
        hedged = bool(is_local or cue("rules.condition").search(said))
        wanted, *unwanted = cue("rules.forbidding").split(said)
        # "Use X, not Y" forbids using Y; "push to X, not Y" forbids pushing to it.
        if wanted.split()[-1:] not in (["is"], ["are"], ["was"], ["were"], ["does"], ["did"]):
            for phrase in unwanted:
                bans += _bans(cue("rules.condition").split(phrase)[0], wanted, hedged)
        is_choice = is_order or unwanted or cue("rules.choosing").search(wanted)
        if is_choice and (choice := _choice(cue("rules.former").sub("", wanted), hedged)):
            choices.append(choice)
    return Rule(tuple(bans), tuple(choices))


def _demands(text: str) -> Iterator[str]:
    """Each thing that is firmly said, in lower case, with bans as "never" and without reasons."""
    for clause in analyze(text):
        is_firm = clause.certainty in (Certainty.STATED, Certainty.REPORTED)
        for said in _NEXT_RULE.split(" ".join(clause.text.lower().split())) if is_firm else ():
            said = cue("rules.reason").split(said)[0].rstrip(".!,( ")
            if found := next(filter(None, (form.search(said) for form in _INDIRECT)), None):
                said = f"never {found.groupdict().get('verb', 'edit') or 'use'} {found['it']}"
            if not cue("rules.no_rule").search(said):
                yield cue("rules.asking").sub("", said).rstrip(", ")


def _bans(phrase: str, wanted: str, hedged: bool) -> Iterator[Ban]:
    """A ban for each alternative in `phrase`. One without a verb or an object borrows it."""
    phrase = re.sub(r"^(?:(?:ever|to|want|you) ){0,4}", "", phrase.strip(" ,:)"))
    alternatives = [part.split() for part in _ALTERNATIVE.split(phrase) if part.strip()]
    verb, lead = None, ""
    for part in alternatives:
        if part[0] in VERBS:
            verb, lead, part = VERBS[part[0]], "", part[1:] or alternatives[-1][1:]
        elif len(part) > 2 and part[1] in ("to", "on", "into"):
            verb, lead = None, part[0]
        elif part[0] in ("to", "on", "into") and wanted.split():
            lead = lead or wanted.split()[0]
        text = " ".join([lead, *part]).strip()
        implied = (Verb.ADD,) if text.startswith("new ") else (Verb.RUN, Verb.USE)
        if banned := parts(text) - _FILLER or parts(text) & parts("branch"):
            yield Ban(
                verbs=frozenset([verb] if verb else implied),
                words=banned,
                paths=tuple(_paths_in(text, is_about_files=verb not in (None, Verb.USE))),
                tools=tools_in(" ".join(part)),
                hedged=hedged,
                phrase=phrase,
            )


def _paths_in(text: str, *, is_about_files: bool) -> Iterator[str]:
    """The files, folders and endings that are named, and have to match to the letter."""
    names = re.findall(r"[\w./-]+", text)
    for name, following in zip(names, [*names[1:], ""], strict=False):
        is_named = following in ("folder", "directory", "dir") or re.fullmatch(r"\.\w+", name)
        if is_named or "/" in name or (is_about_files and "." in name):
            yield name.removeprefix("./").strip("/")


def _choice(text: str, hedged: bool) -> Choice | None:
    tools, said = tools_in(text), parts(text)
    places = frozenset(name for found in _NAMED_PLACE.findall(text) for name in found if name)
    environments = said & ENVIRONMENTS if cue("rules.place").search(text) else frozenset()
    if not (tools or places or environments):
        return None
    chosen = parts(" ".join([*(tool.name for tool in tools), *places]))
    purpose = frozenset(word for word in said - _NO_PURPOSE - chosen if not word.isdigit())
    return Choice(
        tools=tools, places=places, environments=environments, purpose=purpose, hedged=hedged
    )
