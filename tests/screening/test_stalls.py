"""Texts that once made a pattern try every way of dividing them. A failure here is a hang."""

import subprocess
import sys

import pytest

_CALLS = {
    "a record": "precedents.rules._NAMED_PLACE.findall('our sign-off line is ' + '_' * 200)",
    "a secret": "domain.secret_values.is_code('a_' * 200 + '!')",
    "markup": "formats.markdown._without_markup('<br /> ' * 200 + 'text')",
}


@pytest.mark.parametrize("call", _CALLS.values(), ids=_CALLS)
def test_a_repetitive_text_does_not_stall(call):
    module = ".".join(call.split(".")[:2])
    program = f"import keepwell.{module}; keepwell.{call}"
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0
