"""Clauses of public data sets, with labels. Their text is read in place and never kept here."""

import hashlib
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from keepwell.consolidation import clauses, vetoes
from keepwell.domain.quotations import own_sentences

# The other chats are held out for benchmarks/consolidation.py.
FITTED_CHATS = ("1", "4", "6", "8")

_PERSONA_KINDS = {
    "preference": ("like_", "favorite", "dislike"),
    "identity": ("has_profession", "live_in", "has_age", "employed_by", "marital", "has_degree"),
}
_SAMPLE = 120


def labelled(data: Path, labels: dict[str, list[str]]) -> dict[str, str]:
    """BEAM users' clauses by `labels`, BEAM's assistant as prose to pass over, and personas."""
    label_of = {digest: label for label, digests in labels.items() for digest in digests}
    found = {
        clause: label_of[key(clause)] for clause in beam(data, "user") if key(clause) in label_of
    }
    sample = random.Random(0).sample
    prose = [c for c in sorted(set(beam(data, "assistant"))) if not vetoes.is_meant_to_last(c)]
    found |= dict.fromkeys(sample(prose, 2 * _SAMPLE), "pass")
    lines = (data / "personas.jsonl").read_text().splitlines()
    sentences = {s["text"]: " ".join(s["triples"]) for line in lines for s in json.loads(line)}
    for kind, relations in _PERSONA_KINDS.items():
        texts = [
            text for text, triples in sentences.items() if any(r in triples for r in relations)
        ]
        found |= dict.fromkeys(sample(texts, _SAMPLE // 2), kind)
    return found


def key(clause: str) -> str:
    return hashlib.sha256(clause.encode()).hexdigest()[:10]


def beam(data: Path, role: str) -> Iterator[str]:
    for chat in FITTED_CHATS:
        batches = json.loads((data / "beam" / chat / "chat.json").read_text())
        for message in (m for batch in batches for turn in batch["turns"] for m in turn):
            if message["role"] == role:
                text = re.sub(r"\s*->->.*$", "", message["content"])
                spans = (span for s in own_sentences(text) for span in clauses.split(text, s))
                found = (text[start:end] for start, end in spans)
                yield from (clause for clause in found if not vetoes.is_no_statement(clause))
