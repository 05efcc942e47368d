"""Looking for a text on which a pattern takes more than linear time.

A backtracking engine is slow only where a repetition can give back what it took, or is entered
again and again. So each repetition is reached, fed its own body many times, and then made to fail.
"""

import re
import signal
import time
from contextlib import contextmanager
from functools import cache
from re import _compiler, _parser
from re import _constants as op

_ALPHABET = "a _-.0A\n/,:='\"\\\t`*([<#!)]>{}$@|&;+"
_REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)
_VARIANTS = 8
_ENDINGS = ("\0", "\n!x")


class OutOfTime(BaseException):
    """Not an `Exception`, so that the code under test cannot swallow it."""


@contextmanager
def cpu_limit(seconds):
    """Interrupt the block once the process has computed for so long. Waiting does not count."""

    def interrupt(*_):
        raise OutOfTime

    before = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def slow_text(pattern, method):
    """An expression for a text whose cost grows faster than its length, or None."""
    apply = getattr(pattern, method)
    tree = _parser.parse(pattern.pattern, pattern.flags)
    for start, body in dict.fromkeys(_pumps(tree, "")):
        for end in _ENDINGS:

            def cost(length, start=start, body=body, end=end):
                text = start + body * (length // len(body) + 1) + end
                return _seconds(apply, text if isinstance(pattern.pattern, str) else text.encode())

            if _outgrows_its_length(cost, max(1000, 30 * len(body))):
                return f"{start!r} + {body!r} * n + {end!r}"
    return None


def _outgrows_its_length(cost, length):
    """Four times the text costs 4 times as much if linear, and 16 times if quadratic."""
    try:
        if cost(length) < 0.0003:
            return False
        # A bounded repetition looks quadratic until the text is much longer than its bound.
        return all(cost(4 * n) > 8 * cost(n) for n in (length, 4 * length, 4 * length))
    except OutOfTime:
        return True


def _seconds(apply, text):
    with cpu_limit(1):
        started = time.thread_time()
        apply(text)
        return time.thread_time() - started


def _pumps(sequence, start):
    """For each repetition: a text that reaches it, and a text to repeat."""
    for code, value in sequence:
        if code in _REPEATS and value[1] > 3:
            for body in filter(None, _samples(value[2])):
                yield start, body
                yield "", start + body
                yield "", f"{start}{body} "
        for inner in _inner(code, value):
            yield from _pumps(inner, start)
        start += _samples([(code, value)])[0]


def _inner(code, value):
    if code is op.BRANCH:
        return value[1]
    if code in (*_REPEATS, op.SUBPATTERN, op.ASSERT, op.ASSERT_NOT):
        return [value[-1]]
    if code is op.GROUPREF_EXISTS:
        return [arm for arm in value[1:] if arm]
    return [value] if code is op.ATOMIC_GROUP else []


def _samples(sequence):
    """A few texts that the sequence matches, look-arounds aside. The first is a shortest."""
    parts = [_samples_of_one(code, value) or [""] for code, value in sequence]
    count = min(_VARIANTS, max(map(len, parts), default=1))
    return list(dict.fromkeys("".join(p[i % len(p)] for p in parts) for i in range(count)))


def _samples_of_one(code, value):
    if code is op.LITERAL:
        return [chr(value)]
    if code in (op.NOT_LITERAL, op.IN, op.ANY):
        return _members(code, tuple(value) if code is op.IN else value)
    if code in _REPEATS:
        bodies = _samples(value[2])
        return [body * value[0] for body in bodies] if value[0] else ["", *bodies]
    if code in (op.ASSERT, op.ASSERT_NOT):
        return []
    inner = _inner(code, value)
    return [_samples(arm)[0] for arm in inner] if len(inner) != 1 else _samples(inner[0])


@cache
def _members(code, value):
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [(code, value)]), re.UNICODE)
    return one.findall(_ALPHABET) or one.findall("".join(map(chr, range(0xD800))))[:1]
