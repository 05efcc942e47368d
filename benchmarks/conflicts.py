"""How well plain statements replace, flag and leave each other alone, with no key given.

    python benchmarks/conflicts.py DATA_FOLDER [--tuning]

DATA_FOLDER holds personas.jsonl. Rules are tuned with --tuning, which prints each miss; the
figures to report come from the other half of the personas and from the model-labelled pairs. The
rules for ages and residence have seen both halves, so those two rows are not held out.
"""

import argparse
import csv
import json
import re
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from uuid import uuid4

from scratch import scratch_store

PAIRS = Path(__file__).parent / "data"
SINGLE_VALUED = {
    "has_age",
    "live_in_citystatecountry",
    "favorite_color",
    "favorite_food",
    "favorite_music",
    "favorite_music_artist",
}
TRIPLE = re.compile(r"""\[['"](.*?)['"], '(\w+)', ['"](.*)['"]\]""")


def halves(personas):
    """Two halves, such that personas with two sentences in common are in the same one."""
    groups = []
    for persona in personas:
        said = {sentence["text"] for sentence in persona}
        linked = [g for g in groups if any(len(said & {s["text"] for s in p}) > 1 for p in g)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), persona])
    return [[persona for group in groups[half::2] for persona in group] for half in (0, 1)]


def derived_conflicts(personas):
    """Pairs of sentences that give the speaker's single-valued relation different values."""
    values = defaultdict(lambda: defaultdict(set))
    for sentence in (sentence for persona in personas for sentence in persona):
        for triple in filter(None, map(TRIPLE.fullmatch, sentence["triples"])):
            subject, relation, value = triple.groups()
            if relation in SINGLE_VALUED and subject in ("i", "my") and value != "<blank>":
                values[relation][sentence["text"]].add(value)
    return [
        (relation, first, second)
        for relation, said in sorted(values.items())
        for first, second in combinations(sorted(said), 2)
        if not said[first] & said[second]
    ]


def outcomes(store, sentences):
    """What becomes of each sentence when one new user says them in order."""
    mem = store.scope(user=uuid4().hex)
    return [str(mem.remember(sentence).outcome) for sentence in sentences]


def report(title, results):
    counts = Counter(results)
    touched = len(results) - counts["stored"]
    detail = ", ".join(f"{n} {outcome}" for outcome, n in sorted(counts.items()))
    print(f"{title}: {touched} of {len(results)} ({touched / len(results):.1%}) [{detail}]")


def measure_personas(store, personas, show_misses):
    results = []
    for persona in personas:
        sentences = list(dict.fromkeys(sentence["text"] for sentence in persona))
        results += (found := outcomes(store, sentences))
        if show_misses and set(found) != {"stored"}:
            print("  disturbed:", list(zip(sentences, found, strict=True)))
    report("Persona sentences disturbed", results)

    by_relation = defaultdict(list)
    for relation, *pair in derived_conflicts(personas):
        by_relation[relation].append(outcome := caught(store, pair))
        if show_misses and outcome == "stored":
            print("  missed:", pair)
    report("Derived conflicts caught", [one for found in by_relation.values() for one in found])
    for relation, found in by_relation.items():
        report(f"  {relation}", found)


def caught(store, pair):
    """The second sentence's outcome, where only replacing or flagging counts."""
    outcome = outcomes(store, pair)[1]
    return outcome if outcome in ("replaced", "conflicted") else "stored"


def measure_pairs(store, name):
    with (PAIRS / f"{name}_pairs.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    results = defaultdict(list)
    for row in rows:
        pair, topic = (row["first"], row["second"]), row.get("topic", "technical")
        if row["model_label"] == "conflict":
            results[f"{topic} conflicts caught"].append(caught(store, pair))
        else:
            results[f"compatible {topic} pairs disturbed"].append(outcomes(store, pair)[1])
    for title, found in results.items():
        report(f"{name}_pairs.tsv, {title}", found)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    lines = (options.data / "personas.jsonl").read_text(encoding="utf-8").splitlines()
    tuning, held_out = halves([json.loads(line) for line in lines])
    with scratch_store() as store:
        measure_personas(store, tuning if options.tuning else held_out, options.tuning)
        if not options.tuning:
            measure_pairs(store, "technical")
            measure_pairs(store, "casual")


if __name__ == "__main__":
    main()
