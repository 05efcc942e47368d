"""Credentials that are known by what they are called, in settings, commands and prose."""

import re
from collections.abc import Iterator
from itertools import takewhile

from keepwell.domain.text import Span
from keepwell.secrets.nested import nested_values
from keepwell.secrets.sorts import (
    CUE,
    DIGITS,
    NAME,
    Sort,
    before,
    fits,
    is_literal,
    sort_of,
)
from keepwell.secrets.values import (
    FUNCTION_WORDS,
    describes,
    is_code,
    is_placeholder,
)

_IS_FLAG = re.compile(r"(?:^|\s)--?(?:[a-z]+-)*$")

_QUALIFIER = r"(?:[ ](?:for|to|of|on|at|in|from|I|we|you)(?:[ ][^\s,;:=]{1,60}(?<![.!?])){1,6}?)"
_ASSIGNS = re.compile(
    r"""(?:\\?["'`])?\]?\*{0,2}(?::[ ]?str(?:ing)?(?=[ ]?=))?[ \t]{0,20}
        (?: (?P<equals>:=|=>|=(?!=)) | [:：](?!:)(?:\*\*(?=[ ]))? )[ \t]{0,20}
      | >(?=[^<>\n]{1,200}</) | ["']?\r?\n[ ]{1,40}value:[ ]
      | \\?["'],(?:\s|\\[nrt]){0,60}(?:\\?["'])?[Vv]alue(?:\\?["'])?[ ]?:[ ]?
      | ["'][ ]value=(?=["'])""",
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
    r"""\\"(?P<a>[^"\n]{1,4000}?)\\" | "(?P<b>(?>[^"\\\n]|\\.){1,4000}+)" | '(?P<c>[^'\n]{1,4000}+)'
      | `(?P<d>[^`\n]{1,4000}+)` | [“‘](?P<e>[^“”‘’\n]{1,400}+)[”’]
      | \*\*(?P<f>[^*\s]{1,400}+)\*\*""",
    re.VERBOSE,
)
# A separator belongs to the value unless another setting, or the end of a string, follows it.
_BARE_CHARACTER = r"""(?>[^\s"'`\\&;,<，。]|["'`,](?=\w)|\\(?![nrt"])|<(?!/)
                       |[&;](?![\w ]{1,40}=|[\s&]|$))"""
_BARE = re.compile(rf"""["'`]?(?P<value>{_BARE_CHARACTER}{{1,200}}+)""", re.VERBOSE)
_REST = re.compile(rf"{_BARE_CHARACTER}*+", re.VERBOSE)
_MORE_WORDS = re.compile(r"(?: [^\W_]{1,30}(?![\w=:@/'’-])){0,11}")
_MEASURE = re.compile(r"\d+\+? (?:char|digit|day|hour|min|month|week|year|sec|word|token|bit|byte)")


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    """The spans of such credentials, in order. `lowered` is `text` in lower case."""
    position = 0
    for cue in CUE.finditer(lowered):  # Far cheaper than looking for a name everywhere.
        if cue.start() < position:
            continue
        name = NAME.search(text, max(position, cue.start() - 13), cue.end() + 16)
        # That window may have cut a suffix short.
        if name and name.start() <= cue.start() and (name := NAME.match(text, name.start())):
            spans = _values_of(name)
            # A suffix may hold a name of its own, as in auth.db.password.
            position = spans[-1][1] if spans else name.end() - len(name["suffix"] or "")
            yield from spans


def _values_of(name: re.Match[str]) -> list[Span]:
    """The credentials that this name introduces: none, one, or those of a block or a list."""
    if not (sort := sort_of(name)):
        return []
    if (spans := nested_values(sort, name)) is not None:
        return spans
    return [span] if (span := _value_of(sort, name)) else []


def _value_of(sort: Sort, name: re.Match[str]) -> Span | None:
    text, end = name.string, name.end()
    if (link := _ASSIGNS.match(text, end)) and (span := _assigned(sort, link, name[0])):
        return span
    if name["suffix"]:
        return None
    if text.startswith(" ", end) and _IS_FLAG.search(before(name)):
        is_flag = text.startswith("-", end + 1)
        return None if is_flag else _value(sort, text, end + 1, is_setting=True)
    link = _SAYS.match(text, end) or (_TO.match(text, end) if _SETS.search(before(name)) else None)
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
        is_secret = is_literal(sort, quoted[group]) and not is_code(quoted[group][:200])
        return quoted.span(group) if is_secret else None
    if not (bare := _BARE.match(text, start)) or _MEASURE.match(text, start):
        return None
    start, whole = bare.start("value"), bare["value"]
    if whole.startswith(('{"', '["', "{'", "['")):
        return None
    value = whole.rstrip(".:?)]}")
    if not value or is_placeholder(whole) or is_placeholder(value) or is_code(value):
        return None
    if sort is Sort.PIN:
        digits = DIGITS.match(text, start)
        return digits.span() if digits and DIGITS.fullmatch(value.rstrip("!")) else None
    if sort is Sort.PASSWORD and not is_setting and whole.isalpha():
        return _passphrase(text, start, value)
    if sort is Sort.CREDENTIAL and not is_setting:
        sort = Sort.AMBIGUOUS
    if not fits(sort, value.rstrip("!") if value[:-1].isalpha() else value):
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
