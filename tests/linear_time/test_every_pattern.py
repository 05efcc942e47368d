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


def has_unsafe_repeat(part):
    if isinstance(part, tuple) and part and part[0] is _constants.POSSESSIVE_REPEAT:
        (operator, _), *others = part[1][2]
        if others or operator.name not in ("LITERAL", "NOT_LITERAL", "IN", "ANY", "ATOMIC_GROUP"):
            return True
    is_nested = isinstance(part, tuple | list | _parser.SubPattern)
    return is_nested and any(map(has_unsafe_repeat, part))


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Python before 3.11.5, as in Debian 12, can match `(?:ab)*+` wrongly. Write `(?>ab)*+`."""
    assert has_unsafe_repeat(_parser.parse("x|(?>(?:ab)*+c)*+"))
    assert not has_unsafe_repeat(_parser.parse(r"(?>a\w++)*+"))
    found = [
        f"{path.name}: {use.where}"
        for path in patterns.files()
        for use in patterns.uses(path)
        if has_unsafe_repeat(_parser.parse(use.pattern.pattern, use.pattern.flags))
    ]
    assert found == []


def test_patterns_are_found_in_constants_tables_and_functions():
    found = [use.where for use in patterns.uses(patterns.PACKAGE / "secrets" / "shapes.py")]
    assert {"_KEY_BLOCK", "_FRAMES", "_tokens"} <= set(found)
    inline = patterns.uses(patterns.PACKAGE / "secrets" / "values.py")
    assert any(use.where.startswith("line ") for use in inline)
