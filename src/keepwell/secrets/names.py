"""Credentials that are known by what they are called, in settings, commands and prose."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import takewhile

from keepwell.domain.text import Span
from keepwell.secrets.values import (
    FUNCTION_WORDS,
    describes,
    is_code,
    is_placeholder,
    looks_made_up,
    looks_random,
)


class Sort(Enum):
    """What a name lets its value be."""

    PASSWORD = auto()  # Any word.
    CREDENTIAL = auto()  # Any word in a setting; in prose, a made-up one.
    AMBIGUOUS = auto()  # A made-up word, since "token" and "secret" have other meanings.
    KEY = auto()  # Only what is long and random.
    PIN = auto()  # Digits.


_FOREIGN = ["passwort", "kennwort", "contraseña", "senha", "пароль", "密码", "パスワード"]
_CUE = re.compile("|".join(["pass|pw|secret|token|key|pin|code|auth|cred|cv", *_FOREIGN]))
_NAME = re.compile(
    rf"""(?: (?P<PASSWORD> pass[ _-]?(?:word|phrase|code) | passwd | (?<![a-z])pwd? | (?<=_)pass )
           | (?P<CREDENTIAL> (?:api|access|secret|private|account|signing|encryption|master|license)
                             [ _-]?key | (?<=\w[_-])secret | clientsecret
                           | (?:access|auth|api|refresh|bearer|session|bot)[ _-]?token )
           | (?P<AMBIGUOUS> (?<!\[)secret | token | credentials? | mot[ ]de[ ]passe
                          | (?<![a-z])(?:pass|auth|authorization) | {"|".join(_FOREIGN)} )
           | (?P<KEY> key )
           | (?P<PIN> (?<![a-z])(?:pin(?:[ _-]?(?:code|number))?|cv[vc]
                      | (?:door|gate|alarm|access|security|unlock|recovery|safe)[ _-]code) )
        )(?:[_-](?:prod|production|staging|dev|test|live|value|base|old|new|admin)|_?\d)?
        (?![a-z_])""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_SECRET = re.compile(
    r"(?:public|pub|primary|foreign|cache|sort|partition|idempotency|object|s3|page|next|max|eos|bos"
    r"|pad|unk|continuation|first|second|host|gpg|ssh)[ _-]?$",
    re.IGNORECASE,
)
_IN_ENVIRONMENT = re.compile(r"[A-Z0-9]_[A-Z]+")
_IS_FLAG = re.compile(r"(?:^|\s)--?(?:[a-z]+-)*$")

_QUALIFIER = r"(?:[ ](?:for|to|of|on|at|in|from|I|we|you)(?:[ ][^\s,;:=]{1,60}(?<![.!?])){1,6}?)"
_ASSIGNS = re.compile(
    r"""(?:\\?["'`])?\]?\*{0,2}(?::[ ]?str(?:ing)?(?=[ ]?=))?[ \t]{0,20}
        (?: (?P<equals>:=|=>|=(?!=)) | [:：](?!:)(?:\*\*(?=[ ]))? )[ \t]{0,20}
      | >(?=[^<>\n]{1,200}</) | ["']?\r?\n[ ]{1,40}value:[ ]
      | \\?["'],(?:\s|\\[nrt]){0,60}(?:\\?["'])?[Vv]alue(?:\\?["'])?[ ]?:[ ]?""",
    re.VERBOSE,
)
_SAYS = re.compile(
    rf"""(?:[ ]\([^()\n]{{1,40}}\))? {_QUALIFIER}??
        (?: (?:[ ](?:is|was|are|remains|(?:will|should)[ ]be|ist|lautet|es|est|é)|['’]s)
            (?:[ ](?:now|still|just|actually|currently|simply|probably))?
            (?:[ ](?:(?:re)?set|changed)[ ]to)? (?:[ ]?[:=-]\s{{1,8}}|[ ]{{1,4}})
          | [ ](?:has[ ]been[ ]|has[ ])?(?:(?:re)?set|changed|updated)[ ]to[ ]
          | [ ]?[:=][ ] | [ ]?[是为は][:：]?[ ]? )""",
    re.VERBOSE | re.IGNORECASE,
)
_SETS = re.compile(r"\b(?:(?:re)?set|changed?|updated?)(?: [\w'-]+){0,4} $", re.IGNORECASE)
_TO = re.compile(rf"{_QUALIFIER}?? to ", re.IGNORECASE)
_ADJOINS = re.compile(r"[,.;?]? [Ii]t(?:['’]s| is)(?: now)? |:\s{1,20}| [-–—>]{1,2} |[ \t]{1,8}")
_NEXT_SETTING = re.compile(r"[\w-]{1,60}(?:=[^=\s]|: )")

_QUOTED = re.compile(
    r"""\\"(?P<a>[^"\n]{1,4000}?)\\" | "(?P<b>(?:[^"\\\n]|\\.){1,4000}+)" | '(?P<c>[^'\n]{1,4000}+)'
      | `(?P<d>[^`\n]{1,4000}+)` | [“‘](?P<e>[^“”‘’\n]{1,400}+)[”’]
      | \*\*(?P<f>[^*\s]{1,400}+)\*\*""",
    re.VERBOSE,
)
# A separator belongs to the value unless another setting, or the end of a string, follows it.
_BARE_CHARACTER = r"""(?:[^\s"'`\\&;,<，。]|["'`,](?=\w)|\\(?![nrt"])|<(?!/)
                       |[&;](?![\w ]{1,40}=|[\s&]|$))"""
_BARE = re.compile(rf"""["'`]?(?P<value>{_BARE_CHARACTER}{{1,200}}+)""", re.VERBOSE)
_REST = re.compile(rf"{_BARE_CHARACTER}*+", re.VERBOSE)
_MORE_WORDS = re.compile(r"(?: [^\W_]{1,30}(?![\w=:@/'’-])){0,11}")
_DIGITS = re.compile(r"\d{3,12}(?:[ -]\d{2,6}){0,3}#?")
_MEASURE = re.compile(r"\d+\+? (?:char|digit|day|hour|min|month|week|year|sec|word|token|bit|byte)")


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    """The spans of such credentials, in order. `lowered` is `text` in lower case."""
    position = 0
    for cue in _CUE.finditer(lowered):  # Far cheaper than looking for a name everywhere.
        if cue.start() < position:
            continue
        name = _NAME.search(text, max(position, cue.start() - 11), cue.end() + 24)
        if name and name.start() <= cue.start():
            span = _value_of(name)
            position = span[1] if span else name.end()
            if span:
                yield span


def is_secret_entry(key: str, value: str) -> bool:
    """Whether a mapping's `key` says that its `value` is a credential."""
    key = key[-60:].removesuffix("s") if key.lower().endswith(("words", "keys")) else key[-60:]
    for name in _NAME.finditer(key):
        if name.end() == len(key) and (sort := _sort_of(name)):
            if name[0].lower() == "authorization":
                value = value.partition(" ")[2] if value.count(" ") == 1 else value
            return _is_literal(sort, value)
    return key.lower() in ("cookie", "set-cookie") and "=" in value


def _sort_of(name: re.Match[str]) -> Sort | None:
    sort = Sort[str(name.lastgroup)]
    if sort not in (Sort.AMBIGUOUS, Sort.KEY):
        return sort
    if _NOT_SECRET.search(_before(name)):
        return None
    if name.start() > 1 and _IN_ENVIRONMENT.fullmatch(name.string, name.start() - 2, name.end()):
        return Sort.AMBIGUOUS if name[0] in ("KEY", "AUTH") else Sort.CREDENTIAL
    return sort


def _before(name: re.Match[str]) -> str:
    return name.string[max(0, name.start() - 50) : name.start()]


def _value_of(name: re.Match[str]) -> Span | None:
    """The credential that this name introduces, if it does."""
    text, end = name.string, name.end()
    if not (sort := _sort_of(name)):
        return None
    if (link := _ASSIGNS.match(text, end)) and (span := _assigned(sort, link, name[0])):
        return span
    if text.startswith(" ", end) and _IS_FLAG.search(_before(name)):
        is_flag = text.startswith("-", end + 1)
        return None if is_flag else _value(sort, text, end + 1, is_setting=True)
    link = _SAYS.match(text, end) or (_TO.match(text, end) if _SETS.search(_before(name)) else None)
    if link and (span := _value(sort, text, link.end(), is_setting=False)):
        return span
    if (link := _ADJOINS.match(text, end)) and not _NEXT_SETTING.match(text, link.end()):
        is_quoted = text.startswith("'", link.end())  # As in SQL.
        wary = Sort.AMBIGUOUS if sort is Sort.PASSWORD else Sort.KEY
        keeps = sort is Sort.PIN or (is_quoted and sort is Sort.PASSWORD)
        return _value(sort if keeps else wary, text, link.end(), is_setting=False)
    return None


def _assigned(sort: Sort, link: re.Match[str], name: str) -> Span | None:
    text = link.string
    span = _value(sort, text, link.end(), is_setting=True)
    if span and text[span[0] : span[1]].lower() == name.lower():
        return None  # An argument that is passed on: api_key=api_key.
    if link["equals"] or (span and not text[span[0] : span[1]].isalpha()):
        return span
    # After a colon, a word that more words follow is the start of a phrase.
    is_phrase = span is None or re.match(r" \w", text[span[1] : span[1] + 2])
    return _value(sort, text, link.end(), is_setting=False) if is_phrase else span


def _value(sort: Sort, text: str, start: int, *, is_setting: bool) -> Span | None:
    if quoted := _QUOTED.match(text, start):
        group = str(quoted.lastgroup)
        is_secret = _is_literal(sort, quoted[group]) and not is_code(quoted[group][:200])
        return quoted.span(group) if is_secret else None
    if not (bare := _BARE.match(text, start)) or _MEASURE.match(text, start):
        return None
    start, whole = bare.start("value"), bare["value"]
    value = whole.rstrip(".:?)]}")
    if not value or is_placeholder(whole) or is_placeholder(value) or is_code(value):
        return None
    if sort is Sort.PIN:
        digits = _DIGITS.match(text, start)
        return digits.span() if digits and _DIGITS.fullmatch(value.rstrip("!")) else None
    if sort is Sort.PASSWORD and not is_setting and whole.isalpha():
        return _passphrase(text, start, value)
    if sort is Sort.CREDENTIAL and not is_setting:
        sort = Sort.AMBIGUOUS
    if not _fits(sort, value.rstrip("!") if value[:-1].isalpha() else value):
        return None
    rest = _REST.match(text, bare.end())
    return start, rest.end() if rest and rest[0] else start + len(value)


def _passphrase(text: str, start: int, first: str) -> Span | None:
    """Plain words as a password: "open sesame", but not "rotated monthly"."""
    more = _MORE_WORDS.match(text, start + len(first))
    following = more[0].split() if more else []
    words = list(takewhile(lambda word: word.lower() not in FUNCTION_WORDS, [first, *following]))
    if following and first.istitle() and text.endswith(": ", 0, start):
        return None  # A label, and then a sentence.
    odd = sum(not describes(word) for word in words)
    if len(first) > 2 and (not describes(first) or (odd >= 3 and not first.endswith("ed"))):
        return start, start + len(" ".join(words))
    return None


def _is_literal(sort: Sort, value: str) -> bool:
    """Whether a string that was given whole, in quotes or in a mapping, is a credential."""
    words = value[:200].split()
    if not words or is_placeholder(value.strip()):
        return False
    if len(words) == 1:
        return _fits(sort, words[0])
    is_remark = describes(words[0]) and any(word.lower() in FUNCTION_WORDS for word in words)
    return sort in (Sort.PASSWORD, Sort.CREDENTIAL) and not is_remark


def _fits(sort: Sort, value: str) -> bool:
    match sort:
        case Sort.PIN:
            return bool(_DIGITS.fullmatch(value))
        case Sort.KEY:
            return looks_random(value) and value not in (value.lower(), value.upper())
        case Sort.AMBIGUOUS:
            return looks_made_up(value)
    return len(value) > 2 and any(map(str.isalnum, value)) and not describes(value)
