"""Fit the ranker's weights on the product's own signals.

python benchmarks/recall/fit.py DATA            print the scores, each conversation held out
python benchmarks/recall/fit.py DATA --write    also rewrite [fitted] in weights.toml
"""

import argparse
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from caching import DEFAULT_CACHE, CachingEncoder
from conversations import Conversation, load

from keepwell.db.index_feed import Columns
from keepwell.inference.passages import embed_passages
from keepwell.recall import ranker
from keepwell.recall.candidates import CandidateSet
from keepwell.recall.index import ScopeIndex
from keepwell.recall.parsing import ParsedQuery

WEIGHTS_FILE = Path(ranker.__file__).with_name("weights.toml")
JUDGED = tomllib.loads(WEIGHTS_FILE.read_text())["judged"]

_RIDGE = 3e-3
_STEPS = 12


@dataclass(frozen=True)
class Table:
    """One conversation's signals, by question and turn."""

    conversation: Conversation
    signals: dict[str, np.ndarray]
    evidence: np.ndarray


def tabulate(conversation: Conversation, encoder: CachingEncoder) -> Table:
    index = ScopeIndex("").extended([_columns(conversation, encoder)], 1, 2**40)
    candidates = CandidateSet([index])
    shape = (len(conversation.questions), candidates.size)
    table = Table(conversation, {}, np.zeros(shape, bool))
    ids = [candidates.id_of(row) for row in range(candidates.size)]
    for number, question in enumerate(conversation.questions):
        wanted = ParsedQuery.of(question.text, candidates)
        cosines = index.similarities(encoder.encode_query(wanted.topic))
        ranking = ranker.rank(candidates, wanted, cosines, datetime.now(UTC))
        for name, values in ranking.signals.items():
            table.signals.setdefault(name, np.zeros(shape, np.float32))[number] = values
        table.evidence[number] = [id in question.evidence for id in ids]
    return table


def fit(tables: list[Table]) -> dict[str, float]:
    """Newton's method on a listwise softmax loss, in which each corpus counts the same."""
    names = sorted({name for table in tables for name in table.signals} - JUDGED.keys())
    sizes = Counter(t.conversation.corpus for t in tables for _ in t.evidence)
    parts = []
    for table in tables:
        absent = np.zeros(table.evidence.shape, np.float32)
        values = np.stack([table.signals.get(name, absent) for name in names], axis=-1)
        target = (table.evidence / table.evidence.sum(axis=1, keepdims=True)).astype(np.float32)
        share = 1 / sizes[table.conversation.corpus] / len(sizes)
        parts.append((values, _scores(table, JUDGED), target, share))
    weights = np.zeros(len(names))
    for _ in range(_STEPS):
        slope, curvature = _RIDGE * weights, _RIDGE * np.eye(len(names))
        for values, fixed, target, share in parts:
            scores = values @ weights.astype(np.float32) + fixed
            chance = np.exp(scores - scores.max(axis=1, keepdims=True))
            chance /= chance.sum(axis=1, keepdims=True)
            flat, mean = values.reshape(-1, len(names)), (chance[:, None] @ values)[:, 0]
            slope += share * (chance - target).ravel() @ flat
            curvature += share * ((flat * chance.reshape(-1, 1)).T @ flat - mean.T @ mean)
        step = np.linalg.solve(curvature, slope)
        weights -= step / (1 + np.sqrt(abs(slope @ step)))
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def held_out(tables: list[Table]) -> dict[str, dict[str, float]]:
    """For each conversation, the weights that the others give."""
    return {t.conversation.name: fit([o for o in tables if o is not t]) for t in tables}


def _scores(table: Table, weights: dict[str, float]) -> np.ndarray:
    shares = (weights.get(name, 0) * values for name, values in table.signals.items())
    return sum(shares, np.zeros(table.evidence.shape, np.float32))


def _columns(conversation: Conversation, encoder: CachingEncoder) -> Columns:
    messages = conversation.messages
    embeddings = embed_passages(encoder, [message["content"] for message in messages])
    return Columns(
        ids=[message["id"] for message in messages],
        texts=[message["content"] for message in messages],
        said_at=[datetime.fromisoformat(message["timestamp"]).timestamp() for message in messages],
        roles=[message["role"] for message in messages],
        sessions=[name for name, own in conversation.sessions.items() for _ in own],
        positions=range(len(messages)),
        speakers=[message.get("name") for message in messages],
        encoder=encoder.identity,
        vector_counts=[len(embedding.vectors) for embedding in embeddings],
        vectors=np.concatenate([embedding.vectors for embedding in embeddings]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the ranker's weights.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    encoder = CachingEncoder(options.cache)
    tables = [tabulate(conversation, encoder) for conversation in load(options.data)]
    found: dict[str, list[float]] = {}
    for table, weights in zip(tables, held_out(tables).values(), strict=True):
        best = np.argsort(-_scores(table, weights | JUDGED), axis=1)[:, :10]
        shares = np.take_along_axis(table.evidence, best, 1).sum(1) / table.evidence.sum(1)
        found.setdefault(table.conversation.corpus, []).extend(shares)
    for corpus, shares in found.items():
        print(f"{corpus}: evidence recall@10 {100 * np.mean(shares):.1f}, held out")
    lines = "".join(f"{name} = {weight}\n" for name, weight in fit(tables).items())
    print(lines)
    if options.write:
        text = re.sub(r"(?<=\[fitted\]\n)(?:.+\n)*", lines, WEIGHTS_FILE.read_text())
        WEIGHTS_FILE.write_text(text)


if __name__ == "__main__":
    main()
