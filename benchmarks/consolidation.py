"""What consolidation keeps, and what it costs.

    python benchmarks/consolidation.py DATA_FOLDER [--only quality|speed] [--days N] [--messages N]

DATA_FOLDER holds `beam/N/` and `personas.jsonl`. The turns in `consolidation_turns/` and the BEAM
chats named here are model-labelled or probed for this benchmark alone: never fit on them.
"""

import argparse
import json
import random
import re
import resource
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from scratch import scratch_store

import keepwell
from keepwell.inference.onnx import OnnxEncoder
from keepwell.inference.passages import embed_passages
from keepwell.ingest import ingest

HELD_OUT_CHATS = ("3", "5", "7", "9", "10")
TURNS = Path(__file__).with_name("consolidation_turns")
AGENTS = ("claude-code", "codex", "openclaw")
SESSION_MESSAGES = 100
KEEPER_SHARE = 0.02  # Of the user's turns, which makes some fifty a day.


def beam(data: Path, chat: str) -> list[dict]:
    batches = json.loads((data / "beam" / chat / "chat.json").read_text())
    return [
        {
            "id": f"{chat}:{message['id']}",
            "role": message["role"],
            "content": re.sub(r"\s*->->.*$", "", message["content"]),
            "batch": number,
        }
        for number, batch in enumerate(batches)
        for exchange in batch["turns"]
        for message in exchange
    ]


def written(label: str) -> list[str]:
    return [line.replace("\\n", "\n") for line in (TURNS / f"{label}.txt").read_text().splitlines()]


def lasting_records(store: keepwell.Store, user: str) -> list[keepwell.Record]:
    """The user's records at any stage, less the working state of single sessions."""
    everything = store.scope(user=user).inspect().records(stage=None, status=None)
    return [record for record in everything if "session" not in record.scope]


def cited(records: list[keepwell.Record]) -> set[str]:
    return {source.message_id for record in records for source in record.sources}


def share(part: set, whole: set) -> str:
    return f"{len(part & whole) / max(len(whole), 1):.1%} ({len(part & whole)}/{len(whole)})"


def measure_turns(store: keepwell.Store, data: Path) -> None:
    """Each turn is a session of its own, and counts as kept if any record cites it."""
    labels = json.loads((TURNS / "beam.json").read_text())
    texts = {m["id"]: m["content"] for chat in HELD_OUT_CHATS for m in beam(data, chat)}
    turns = {key: texts[key] for keys in labels.values() for key in keys}
    outside = set(turns)
    turns |= {f"{label}-{n}": text for label in labels for n, text in enumerate(written(label))}
    keepers = {*labels["keep"], *(key for key in turns if key.startswith("keep-"))}
    memory = store.scope(user="turns", project="bench")
    for key, text in turns.items():
        memory.session(key).append([{"role": "user", "content": text, "id": key}])
    memory.consolidate()
    records = lasting_records(store, "turns")
    in_force, any_stage = cited([r for r in records if r.stage == "durable"]), cited(records)
    for name, part in (("all", set(turns)), ("BEAM", outside), ("written", set(turns) - outside)):
        print(
            f"{name}, {len(part)} turns: in force, precision {share(keepers, in_force & part)}"
            f" and recall {share(in_force, keepers & part)};"
            f" at any stage, recall {share(any_stage, keepers & part)}"
            f" and precision {share(keepers, any_stage & part)}"
        )


def measure_probes(store: keepwell.Store, data: Path) -> None:
    named, kept, made, in_force, user_turns = set(), set(), 0, 0, 0
    probes_met = []
    for chat in HELD_OUT_CHATS:
        said = [message for message in beam(data, chat) if message["role"] == "user"]
        memory = store.scope(user=f"beam-{chat}")
        for batch in sorted({message["batch"] for message in said}):
            memory.session(str(batch)).append([m for m in said if m["batch"] == batch])
        memory.consolidate()
        records = lasting_records(store, f"beam-{chat}")
        kept |= cited([r for r in records if r.kind in ("instruction", "preference")])
        probes = json.loads((data / "beam" / chat / "probing_questions.json").read_text())
        for probe in (*probes["instruction_following"], *probes["preference_following"]):
            ids = {f"{chat}:{one}" for one in probe["source_chat_ids"]} & {m["id"] for m in said}
            named |= ids
            probes_met.append(bool(ids & kept))
        made += len(records)
        in_force += sum(record.stage == "durable" for record in records)
        user_turns += len(said)
    print(
        f"BEAM probes: {share(kept, named)} of the named turns give an instruction or a preference;"
        f" {sum(probes_met)} of {len(probes_met)} probes have such a turn;"
        f" {made / user_turns:.2f} records per user turn, {in_force / user_turns:.2f} in force"
    )


def days_of_messages(data: Path, days: int, size: int) -> Iterator[list[dict]]:
    """Terse user turns and paragraphs of BEAM's answers, in turn. No two are the same text."""
    chance = random.Random(0)
    answers = (m for chat in HELD_OUT_CHATS for m in beam(data, chat) if m["role"] == "assistant")
    paragraphs = [p for m in answers for p in m["content"].split("\n\n") if 100 < len(p) < 800]
    personas = (data / "personas.jsonl").read_text().splitlines()
    keepers = written("keep") + [said["text"] for line in personas for said in json.loads(line)]
    noise = written("pass")

    def content(number: int) -> str:
        if number % 2:
            return f"{chance.choice(paragraphs)} (step {number})"
        if chance.random() < KEEPER_SHARE:
            return f"{chance.choice(keepers).rstrip('.')}. carry on with #{number}"
        return f"{'. '.join(chance.sample(noise, chance.choice((1, 1, 2))))} #{number}"

    for day in range(days):
        start = datetime.now(UTC) - timedelta(days=days - day)
        yield [
            {
                "role": "assistant" if number % 2 else "user",
                "content": content(number),
                "id": str(number),
                "timestamp": (start + timedelta(seconds=number % size)).isoformat(),
            }
            for number in range(day * size, (day + 1) * size)
        ]


def measure_speed(store: keepwell.Store, data: Path, days: int, size: int) -> None:
    encoder, memory = OnnxEncoder(), store.scope(user="busy", project="bench")
    encoder.encode(["Loading the model is no part of a day's work."])
    seconds = []
    for day, messages in enumerate(days_of_messages(data, days, size), 1):
        if day == 1:
            started = time.perf_counter()
            embed_passages(encoder, [message["content"] for message in messages])
            bare = time.perf_counter() - started
        with tempfile.TemporaryDirectory() as folder:
            for number, first in enumerate(range(0, size, SESSION_MESSAGES)):
                agent = AGENTS[number % len(AGENTS)]
                lines = (json.dumps(m) for m in messages[first : first + SESSION_MESSAGES])
                Path(folder, f"{agent}-{day}-{number}.jsonl").write_text("\n".join(lines))
            started = time.perf_counter()
            for agent in AGENTS:
                files = sorted(Path(folder).glob(f"{agent}-*"))
                ingest(store, files, {**memory.scope, "agent": agent}, consolidate=False)
            ingested = time.perf_counter()
            report = memory.inspect().consolidate()
            seconds.append(time.perf_counter() - started)
        print(
            f"day {day}: {report.turns} turns, ingest {ingested - started:.1f} s, consolidate"
            f" {started + seconds[-1] - ingested:.1f} s; {len(report.promoted)} promoted,"
            f" {len(report.proposed)} proposed, {len(report.observed)} observed,"
            f" {len(report.task_state)} as working state",
            flush=True,
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"One day: {seconds[0] / bare:.2f} times the bare encoding ({bare:.1f} s)")
    print(f"{days} days: {sum(seconds) / seconds[0]:.1f} times one day")
    print(f"Peak memory: {peak:.0f} MB, without PostgreSQL")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("quality", "speed"))
    parser.add_argument("--days", type=int, default=10)
    parser.add_argument("--messages", type=int, default=5000, help="a day")
    arguments = parser.parse_args()
    with scratch_store() as store:
        if arguments.only != "quality":
            measure_speed(store, arguments.data, arguments.days, arguments.messages)
        if arguments.only != "speed":
            measure_turns(store, arguments.data)
            measure_probes(store, arguments.data)


if __name__ == "__main__":
    main()
