"""Every regular expression in the package takes time linear in its text.

To fix one: make a repetition possessive (`\\w++`), bound it (`.{0,200}`), or let it start only
where a run starts (`(?<!\\s)\\s+$`).
"""

import re
from re import _constants, _parser

import pytest
from linear_time import patterns
from linear_time.pumping import slow_text


@pytest.mark.parametrize(
    "path", patterns.files(), ids=lambda path: path.relative_to(patterns.PACKAGE).as_posix()
)
def test_no_text_stalls_a_pattern(path):
    slow = [
        f"{use.where}: {use.method}({text})"
        for use in patterns.uses(path)
        if (text := slow_text(use.pattern, use.method))
    ]
    if slow:
        pytest.fail("\n".join(slow), pytrace=False)


@pytest.mark.parametrize(
    ("source", "method", "is_slow"),
    [
        (r"\w+(?:[-_.]\w+)+!", "match", True),
        (r"key: (?:a|aa)+$", "match", True),
        (r"\s+$", "findall", True),
        (r"<!--.*?-->", "findall", True),
        (r"\s+$", "match", False),
        (r"(?<!\s)\s+$", "findall", False),
        (r"<!--.{0,200}?-->", "findall", False),
    ],
)
def test_pumping_tells_slow_patterns_from_linear_ones(source, method, is_slow):
    assert bool(slow_text(re.compile(source), method)) == is_slow


def repeats_a_group_possessively(part):
    if isinstance(part, tuple) and part and part[0] is _constants.POSSESSIVE_REPEAT:
        (operator, _), *others = part[1][2]
        return bool(others) or operator.name not in ("LITERAL", "NOT_LITERAL", "IN", "ANY")
    is_nested = isinstance(part, tuple | list | _parser.SubPattern)
    return is_nested and any(map(repeats_a_group_possessively, part))


def test_no_group_is_repeated_possessively():
    """Python before 3.11.5, as in Debian 12, matches `(?:ab)*+` wrongly. Write `(?>(?:ab)*)`."""
    assert repeats_a_group_possessively(_parser.parse("x|(?=(?:ab)*+)"))
    assert not repeats_a_group_possessively(_parser.parse(r"(?>(?:a\w++)*)"))
    found = [
        f"{path.name}: {use.where}"
        for path in patterns.files()
        for use in patterns.uses(path)
        if repeats_a_group_possessively(_parser.parse(use.pattern.pattern, use.pattern.flags))
    ]
    assert found == []


def test_patterns_are_found_in_constants_tables_and_functions():
    found = [use.where for use in patterns.uses(patterns.PACKAGE / "secrets" / "shapes.py")]
    assert {"_KEY_BLOCK", "_FRAMES", "_tokens"} <= set(found)
    inline = patterns.uses(patterns.PACKAGE / "secrets" / "values.py")
    assert any(use.where.startswith("line ") for use in inline)
