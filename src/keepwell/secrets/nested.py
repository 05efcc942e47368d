"""Credentials that stand apart from their name: in a YAML block, or as the items of a list."""

import re

from keepwell.domain.text import Span
from keepwell.secrets.sorts import Sort, before, is_literal
from keepwell.secrets.values import is_code

_OPENS_BLOCK = re.compile(r"""["']?:[ ]{0,8}(?P<scalar>[|>][+\d-]{0,2})?[ ]{0,8}\r?\n""")
_LINE = re.compile(r"(?P<indent>[ \t]{0,80}+)(?P<dash>-[ ]{1,8})?(?P<value>[^\r\n]*+)\r?\n?")
_OPENS_LIST = re.compile(r"""\\?["']?[ ]{0,8}[:=][ ]{0,8}\[(?=\s{0,80}\\?["'])""")
_ELEMENT = re.compile(r"""\s{0,80}(\\?["'])(?P<value>[^"'\\\n]{1,4000}+)\1[ ]{0,8},?""")
_MOST_LINES = 200


def nested_values(sort: Sort, name: re.Match[str]) -> list[Span] | None:
    """The credentials in the block or list that follows `name`. None if neither does."""
    text = name.string
    if opening := _OPENS_LIST.match(text, name.end()):
        found, position = [], opening.end()
        while element := _ELEMENT.match(text, position):
            found.append(element.span("value"))
            position = element.end()
    elif opening := _OPENS_BLOCK.match(text, name.end()):
        found = _block(name, opening)
        if not found:
            return None
        if opening["scalar"]:  # Its lines are one value.
            is_secret = is_literal(sort, text[slice(*found[0])])
            return [(found[0][0], found[-1][1])] if is_secret else []
    else:
        return None
    # A list of plain words under "passwords" is more often a list of remarks.
    wary = sort if sort in (Sort.KEY, Sort.PIN) else Sort.AMBIGUOUS
    values = ((span, text[slice(*span)]) for span in found)
    return [span for span, value in values if is_literal(wary, value) and not is_code(value[:200])]


def _block(name: re.Match[str], opening: re.Match[str]) -> list[Span]:
    """The lines of a block scalar, or the items of a block list, without their quotes."""
    own_line = before(name).rpartition("\n")[2]
    depth = len(own_line) - len(own_line.lstrip(" \t-"))
    found: list[Span] = []
    position = opening.end()
    while len(found) < _MOST_LINES and (line := _LINE.match(name.string, position)):
        value = line["value"].rstrip()
        if not value or not (len(line["indent"]) > depth if opening["scalar"] else line["dash"]):
            break
        quotes = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        found.append((line.start("value") + quotes, line.start("value") + len(value) - quotes))
        position = line.end()
    return found
