"""How plain statements replace, flag and leave each other alone, with no key and no judge.

    python benchmarks/conflicts.py DATA [--verbose]

DATA holds personas.jsonl and real/. --verbose prints each true statement that was disturbed.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from uuid import uuid4

from consolidation.corpus import Owner, load
from scratch import scratch_store

import keepwell

PAIRS = Path(__file__).parent / "data"


def pairs(name: str) -> list[list[str]]:
    return [line.split("\t")[:2] for line in (PAIRS / name).read_text("utf-8").splitlines()]


def personas(data: Path) -> list[list[str]]:
    lines = (data / "personas.jsonl").read_text("utf-8").splitlines()
    return [list(dict.fromkeys(said["text"] for said in json.loads(line))) for line in lines]


def labelled_statements(owner: Owner) -> list[str]:
    prompts = sorted(owner.prompts, key=lambda message: message.get("timestamp") or "")
    return [
        message["content"][label.start : label.end]
        for message in prompts
        for label in owner.labels.get(message["id"], [])
        if label.name != "maybe"
    ]


def outcomes(store: keepwell.Store, groups: Iterable[Sequence[str]], verbose: bool) -> Counter[str]:
    """What becomes of each statement but the first, when a new user says each group in order."""
    counts: Counter[str] = Counter()
    for group in groups:
        memory = store.scope(user=uuid4().hex)
        for position, text in enumerate(group):
            try:
                receipt = memory.remember(text)
            except keepwell.PolicyError:
                counts["refused"] += 1
                continue
            counts[str(receipt.outcome)] += bool(position)
            if verbose and receipt.outcome in ("replaced", "conflicted"):
                ended = [memory.get(id) for id in receipt.record.supersedes]
                others = ended or memory.records(status="conflicted")
                print(f"  {receipt.outcome} {text!r}: {[r.text for r in others if r.text != text]}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    sets = {
        "Compatible pairs": pairs("compatible.tsv"),
        "Owners' statements": [labelled_statements(owner) for owner in load(options.data)],
        "Personas": personas(options.data),
        "Changes": pairs("changes.tsv"),
    }
    with scratch_store() as store:
        for name, groups in sets.items():
            counts = outcomes(store, groups, options.verbose and name != "Changes")
            print(f"{name}, {counts.total()} statements: {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
