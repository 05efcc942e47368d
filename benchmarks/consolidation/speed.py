"""A busy day's messages, ingested and consolidated, against their bare encoding.

python benchmarks/consolidation/speed.py DATA [--days N] [--messages N]
"""

import argparse
import json
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from corpus import load

import keepwell
from keepwell.inference.onnx import OnnxEncoder
from keepwell.inference.passages import embed_passages
from keepwell.ingest import ingest

sys.path.append(str(Path(__file__).parents[1]))
from scratch import scratch_store

AGENTS = ("claude-code", "codex", "openclaw")
SESSION_MESSAGES = 100


def days_of_messages(data: Path, days: int, size: int) -> Iterator[list[dict]]:
    """Real prompts and paragraphs of real replies, in turn. No two are the same text."""
    messages = [m for owner in load(data) for said in owner.sessions.values() for m in said]
    replies = [m["content"] for m in messages if m["role"] == "assistant"]
    texts = {
        "user": [m["content"] for m in messages if m["role"] == "user"],
        "assistant": [p for reply in replies for p in reply.split("\n\n") if 100 < len(p) < 800],
    }
    chance = random.Random(0)
    for day in range(days):
        start = datetime.now(UTC) - timedelta(days=days - day)
        yield [
            {
                "role": role,
                "content": f"{chance.choice(texts[role])}\n\n#{day * size + number}",
                "id": str(number),
                "timestamp": (start + timedelta(seconds=number)).isoformat(),
            }
            for number in range(size)
            for role in ["assistant" if number % 2 else "user"]
        ]


def ingest_day(store: keepwell.Store, day: int, messages: list[dict]) -> float:
    """The seconds that it takes to read a day's transcripts and consolidate them."""
    scope = {"user": "busy", "project": "bench"}
    with tempfile.TemporaryDirectory() as folder:
        for number, first in enumerate(range(0, len(messages), SESSION_MESSAGES)):
            lines = map(json.dumps, messages[first : first + SESSION_MESSAGES])
            name = f"{AGENTS[number % len(AGENTS)]}-{day}-{number}.jsonl"
            Path(folder, name).write_text("\n".join(lines))
        started = time.perf_counter()
        for agent in AGENTS:
            if files := sorted(Path(folder).glob(f"{agent}-*")):
                ingest(store, files, {**scope, "agent": agent}, consolidate=False)
        ingested = time.perf_counter()
        report = store.scope(**scope).inspect().consolidate()
        ended = time.perf_counter()
    print(
        f"Day {day}: {report.turns:,} turns, ingest {ingested - started:.1f} s, consolidate"
        f" {ended - ingested:.1f} s; {len(report.promoted)} kept, {len(report.proposed)}"
        f" suggested, {len(report.task_state)} as working state",
        flush=True,
    )
    return ended - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--days", type=int, default=1)
    parser.add_argument("--messages", type=int, default=5000, help="a day")
    arguments = parser.parse_args()
    days = list(days_of_messages(arguments.data, arguments.days, arguments.messages))
    encoder = OnnxEncoder()
    encoder.encode(["Loading the model is no part of a day's work."])
    started = time.perf_counter()
    embed_passages(encoder, [message["content"] for message in days[0]])
    bare = time.perf_counter() - started
    with scratch_store() as store:
        seconds = [ingest_day(store, day, messages) for day, messages in enumerate(days, 1)]
    print(f"One day: {seconds[0] / bare:.2f} times the bare encoding ({bare:.1f} s)")
    if len(days) > 1:
        print(f"{len(days)} days: {sum(seconds) / seconds[0]:.1f} times one day")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Peak memory: {peak:.0f} MB, without PostgreSQL")


if __name__ == "__main__":
    main()
