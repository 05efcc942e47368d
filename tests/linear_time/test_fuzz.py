"""No text crashes or stalls what reads it. Pumping covers single patterns, and this the rest.

The bound is on this thread's CPU time, and far above any honest input's, so load cannot trip it.
"""

import io
import json
import os
import random
import time
from contextlib import suppress

import pytest

import keepwell
from keepwell.formats.detect import read_file
from keepwell.secrets import mask

from support import user_says

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
CPU_SECONDS = 3
WORDS = """never always use not no longer instead of we I moved from to is the and but remember
    forget rm git push -f --force main sudo pnpm npm password token api_key creds 2026-03-01 1.2
    yesterday don't İ 密码 é \u200d \x00 😀"""
SIGNS = [*"_-.,;:!?'\"`()[]{}<>|&$#*/\\=@ \n\t", "```", "$(", "<<", "://", "<private>", "\r\n"]
PIECES = [*SIGNS, *WORDS.split(), *(f"{word} " for word in WORDS.split())]
OPENINGS = ["", "From now on never ", "We no longer use ", "git push ", "password: ", "# ", "- "]
MESSAGE = {"role": "user", "content": "TEXT"}
FILES = {
    "plain.jsonl": MESSAGE,
    "claude.jsonl": {"type": "user", "uuid": "u", "sessionId": "s", "message": MESSAGE},
    "codex.jsonl": {
        "type": "response_item",
        "timestamp": "2026-03-01T09:00:00Z",
        "payload": {
            "type": "message",
            **MESSAGE,
            "content": [{"type": "input_text", "text": "TEXT"}],
        },
    },
    "claude.json": [{"uuid": "c", "chat_messages": [{"sender": "human", "text": "TEXT"}]}],
    "chatgpt.json": [
        {
            "current_node": "a",
            "mapping": {"a": {"message": {"author": MESSAGE, "content": {"parts": ["TEXT"]}}}},
        }
    ],
    "mem0.json": {"results": [{"id": "m", "memory": "TEXT"}]},
}


def hostile_texts(count, size):
    """Runs of a few repeated pieces, which is what makes readers backtrack or compare all pairs."""
    chance = random.Random(size)
    for _ in range(count * ROUNDS):
        text = chance.choice(OPENINGS)
        while len(text) < size:
            unit = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
            text += unit * (chance.choice([1, 1, 60, size // 5, size]) // len(unit) + 1)
        yield text[: size - 10] + "".join(chance.choices(SIGNS, k=2))


def check(call, text):
    started = time.thread_time()
    with suppress(keepwell.PolicyError, keepwell.InvalidInput):
        call(text)
    assert time.thread_time() - started < CPU_SECONDS, repr(text[:300])


def test_screening():
    for text in hostile_texts(40, 20_000):
        check(mask, text)


@pytest.mark.parametrize(("count", "size"), [(8, 300), (2, 9000)])
def test_writing_extraction_conflicts_and_precedents(store, count, size):
    warm = store.scope(user="warm")  # Models and word lists load on first use.
    warm.session("s").append(user_says("From now on use pnpm."))
    warm.consolidate()
    for number, text in enumerate(hostile_texts(count, size)):
        mem = store.scope(user=f"user{number}")
        mem.remember("Never force-push to main. Use pnpm, not npm.", kind="instruction")
        for call in (
            lambda text, mem=mem: mem.remember(text, kind="decision"),
            lambda text, mem=mem: mem.propose(f"{text} no longer"),
            lambda text, mem=mem: mem.precedents(text),
            lambda text, mem=mem: mem.precedents(
                {"tool_name": "Bash", "tool_input": {"command": text}}
            ),
            lambda text, mem=mem: (mem.session("s").append(user_says(text)), mem.consolidate()),
        ):
            check(call, text)


@pytest.mark.parametrize("name", [*FILES, "notes.md"])
def test_the_readers(name, tmp_path):
    (path := tmp_path / name).touch()

    def read(content):
        return list(read_file(io.BytesIO(content.encode()), path))

    chance = random.Random(name)
    frame = json.dumps(FILES[name]) if name in FILES else "# Notes\n\n- TEXT"
    assert "a ferry" in repr(read(frame.replace("TEXT", "We take a ferry")))
    for text in hostile_texts(6, 20_000):
        whole = frame.replace("TEXT", json.dumps(text)[1:-1] if name in FILES else text)
        cut = chance.randrange(len(frame))
        for content in (whole, frame[:cut] + text + frame[cut:], whole[: len(whole) // 2]):
            check(read, content)
