"""Every regular expression in the package takes time linear in its text.

To fix one: make a repetition possessive (`\\w++`), bound it (`.{0,200}`), or let it start only
where a run starts (`(?<!\\s)\\s+$`).
"""

import re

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


def test_patterns_are_found_in_constants_tables_and_functions():
    found = [use.where for use in patterns.uses(patterns.PACKAGE / "secrets" / "shapes.py")]
    assert {"_KEY_BLOCK", "_FRAMES", "_tokens"} <= set(found)
    inline = patterns.uses(patterns.PACKAGE / "secrets" / "values.py")
    assert any(use.where.startswith("line ") for use in inline)
