"""Cutting a sentence into the clauses that may each be kept alone, as people really type them."""

import re
from collections.abc import Iterator

from keepwell.domain.text import Span

_FLAGS = re.IGNORECASE | re.VERBOSE
_SUBJECT = r"(?:i|i['’]?m|i['’]ve|i['’]d|we|we['’]re|we['’]ve|my|our)\b"
_ASKING = r"(?:(?:can|could|would|will)\ (?:you|u)|how\ (?:do|can|should|would)|what['’]?s)\b"
_ASIDE = r"(?:btw|by\ the\ way|fyi|oh\ and|p\.?s\.?|for\ future\ reference|side\ note)\b"
_LASTING = r"(?:from\ now\ on|going\ forward|in\ (?:the\ )?future)\b"
_JOINT = re.compile(
    rf"""
      ;\ | \ [-–—]{{1,2}}\ | — | \.{{2,4}}\ ?
    | ,?\ (?:(?:and|but|so)\ )?(?={_ASIDE}\W{{1,2}}\w+\ \w+\ \w)
    | ,?\ (?:(?:and|but|so)\ )?(?={_ASKING})
    | ,?\ (?:(?:and|but|so)\ )?(?={_LASTING},?\ (?!so|and|but|please$|ok)\w+\ \w+)
    | ,\ (?:(?:and|but|so|since|considering|because)\ )?
      (?={_SUBJECT}|(?:also|remember|what|how|which|should\ i|any\ idea|is\ (?:it|that|there))\b)
    | \ (?:since|because|given\ that)\ (?=(?:i['’]?m|we['’]re)\ an?\ |i\ prefer\ )
    | (?:,\ |,?\ (?:and|but)\ )(?=(?:please\ )?always\ |remember\b|also\ )
    | ,?\ (?:and|but)\ (?=(?:please\ )?never\ |(?:i|we)\ (?:always|never|prefer|use)\ )
    | (?<!\ that)(?<!\ if)(?<!\ when)(?<!\ why)(?<!\ how)(?<!\ do)(?<!\ and)(?<!\ because)
      (?<!\ so)(?<!\ sure)(?<!\ whether)(?<!\ say)(?<!\ saying)(?<!\ think)(?<!\ where)(?<!\ then)
      \ (?=(?:also\ )?(?:we\ (?:always|never)|i\ (?:always|prefer))\ )
    | ,?\ so\ (?=(?:please\ )?(?:fix|update|change|add|rewrite|redo|find|help|give|go|try|check)\b)
    | ,\ (?=(?:please\ )?(?:fix|update|change|redo|rewrite|switch|swap|revert)\ (?:it|that|the)\b)
    """,
    _FLAGS,
)
# A clause that starts so is a condition on the next one, which must not be kept without it.
_FRONTED = re.compile(
    rf"""(?:if|when|whenever|unless|until|while|before|after|once|for|in|on|at|during|as\ long
    |every|any\ ?time|each|today|tonight|just\ (?:for|this)|this\ (?:time|once|week)|{_LASTING})\b
    """,
    _FLAGS,
)
_LEAD_IN = re.compile(
    rf"""(?:[-*•]\ |\d{{1,2}}[.)]\ |(?:
      (?:ok(?:ay)?|oh|ah|ugh|hey|hi|hmm+|well|so|and|but|also|actually|anyway|yes|yeah|yep|nope|nah
        |cool|thanks|thx|sorry|lol|again|{_ASIDE}|heads\ up|just\ so\ you\ know|jsyk
        |one\ more\ thing
        |for\ the\ record|for\ context|(?:please\ )?(?:remember|keep\ in\ mind)(?!\ to\b)(?:\ that)?
        |note\ that|as\ i\ said|like\ i\ said|i\ told\ you(?!\ (?:to|not)\b))[,.:!\ ]+
      | (?:no|great|nice|good|right|wait|note|reminder|correction|important)[,.:!]\ *
      | that['’]?s\ (?:wrong|not\ (?:right|how\ we\ do\ (?:it|things)(?:\ here)?))[,.:!\ ]+
      | (?:it['’]?s\ important\ that|fwiw|dude|hey\ so)[,\ ]+
      | no\ (?={_SUBJECT}|it['’]?s\b|the\b|use\b|don['’]?t\b)
    ))*""",
    _FLAGS,
)
_TAIL = re.compile(r"(?:[, ]+(?:btw|fyi|lol|thanks|thx|by the way|though|tho|ok))?[,;: ]*$", re.I)
_ORDER = re.compile(
    r"""(?:(?:please|pls|just|only|now|then|always|never)\ )*
    (?:please|pls|always|never|do|don['’]?t|let['’]?s|you|use|run|keep|make|add|write|put|avoid|stop
    |skip|leave|fix|ask|check|give|show|prefer|try|go|stick|answer|reply|be|remove|call|send|set)\b
    """,
    _FLAGS,
)
_MAX_SENTENCE_CHARS = 2000


def split(text: str, sentence: Span) -> Iterator[Span]:
    """The clauses of a sentence, without "oh and btw" and the like around them."""
    start, end = sentence
    if end - start > _MAX_SENTENCE_CHARS:
        return
    start = after_lead_in(text, start, end)
    for joint in _JOINT.finditer(text, start, end):
        before = text[start : joint.start()]
        is_condition = _FRONTED.match(before) and "," not in before and len(before.split()) < 12
        is_enclosed = before.count('"') % 2 or before.count("(") > before.count(")")
        if joint.start() <= start or is_enclosed or (is_condition and not _is_break(joint, text)):
            continue
        yield from _trimmed(text, start, joint.start())
        start = after_lead_in(text, joint.end(), end)
    yield from _trimmed(text, start, end)


def after_lead_in(text: str, start: int, end: int) -> int:
    lead_in = _LEAD_IN.match(text, start, end)
    return lead_in.end() if lead_in else start


def has_subject(clause: str) -> bool:
    """Whether it states something, as far as its first words tell, and is not an order."""
    return len(clause.replace("'", " ").split()) >= 3 and not _ORDER.match(clause)


def _is_break(joint: re.Match[str], text: str) -> bool:
    return ";" in joint[0] or bool(re.match(_ASIDE, text[joint.end() : joint.end() + 25], _FLAGS))


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    tail = _TAIL.search(text, max(start, end - 20), end)
    end = tail.start() if tail else end
    if start < end:
        yield start, end
