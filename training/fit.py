"""Fit the classifier that ranks suggestions, and cross-validate it by owner.

    python training/fit.py DATA

DATA holds `real/` and `personas.jsonl`, which docs/measurements/ describes. The owners that the
benchmark reports on, and every fifth persona sentence, are left out.
"""

import argparse
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from keepwell.consolidation import classifier
from keepwell.consolidation.classifier import BUCKETS, features
from keepwell.consolidation.statements import OwnStatement, statements
from keepwell.inference.encoder import Encoder
from keepwell.inference.onnx import OnnxEncoder
from keepwell.language.authorship import own_sentences
from keepwell.language.lexicon import cue

sys.path.append(str(Path(__file__).parents[1] / "benchmarks" / "consolidation"))
from corpus import UNSEEN, load, personas
from scoring import holds, touches

# A larger scale lets a block of features count for more under the one penalty.
WORD_SCALE, CUE_SCALE, VECTOR_SCALE = 1.5, 0.7, 2.0
# Keepers are rare, and a `maybe` is half of one.
WEIGHTS = {"keeper": 3.0, "maybe": 1.5, "other": 1.0}
MIN_OWNERS = 3  # A word that fewer owners use gets no weight, so none of their names does.
FOLDS = 8


@dataclass(frozen=True)
class Example:
    owner: str
    statement: OwnStatement
    label: str


def labelled(data: Path) -> list[Example]:
    examples = []
    for owner in load(data):
        for prompt in owner.prompts if owner.name not in UNSEEN else ():
            text, labels = prompt["content"], owner.labels.get(prompt["id"], ())
            for one in statements(text, own_sentences(text)):
                label = "maybe" if any(touches(one.span, its) for its in labels) else "other"
                label = "keeper" if any(holds(one.span, its) for its in labels) else label
                examples.append(Example(owner.name, one, label))
    return examples


def about_oneself(data: Path, real: list[Example]) -> list[Example]:
    """Personas' sentences, against what people say of themselves while they work."""
    told = [
        Example(str(zlib.crc32(text.encode()) % 20), one, "keeper")
        for text in personas(data, held_out=False)
        for one in statements(text, own_sentences(text))
    ]
    remarks = [one for one in real if one.label == "other"]
    return told + [one for one in remarks if cue("keeping.about_me").match(one.statement.text)]


def matrix(examples: list[Example], encoder: Encoder) -> tuple[sparse.csr_matrix, np.ndarray]:
    """A row of features for each example, and the scale of each column."""
    found = [features(one.statement) for one in examples]
    words = sparse.lil_matrix((len(found), BUCKETS))
    owners: list[set[str]] = [set() for _ in range(BUCKETS)]
    for row, (example, its) in enumerate(zip(examples, found, strict=True)):
        words[row, its.words] = (len(its.words) or 1) ** -0.5
        for bucket in its.words:
            owners[bucket].add(example.owner)
    cues = np.stack([its.cues for its in found])
    vectors = encoder.encode([one.statement.text for one in examples])
    scales = [WORD_SCALE * (len(users) >= MIN_OWNERS) for users in owners]
    scales += [CUE_SCALE] * cues.shape[1] + [VECTOR_SCALE] * vectors.shape[1]
    return sparse.hstack([words, cues, vectors], format="csr"), np.array(scales)


def fitted(rows: sparse.csr_matrix, scales: np.ndarray, labels: np.ndarray, c: float) -> np.ndarray:
    """The weights, with the scales folded in, and last the bias."""
    model = LogisticRegression(C=c, max_iter=1000)
    weights = [WEIGHTS[label] for label in labels]
    model.fit(rows @ sparse.diags(scales), labels != "other", sample_weight=weights)
    return np.append(model.coef_[0] * scales, model.intercept_)


def cross_validate(rows: sparse.csr_matrix, scales: np.ndarray, examples: list[Example]) -> None:
    """Print what each threshold would suggest, of statements by owners that a fit has not seen."""
    labels, odds = np.array([one.label for one in examples]), np.zeros(len(examples))
    for seen, unseen in GroupKFold(FOLDS).split(rows, groups=[one.owner for one in examples]):
        weights = fitted(rows[seen], scales, labels[seen], 0.1)
        odds[unseen] = rows[unseen] @ weights[:-1] + weights[-1]
    for threshold in (0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7):
        chosen = labels[odds >= np.log(threshold / (1 - threshold))]
        right, wrong = np.sum(chosen == "keeper"), np.sum(chosen == "other")
        recall = right / np.sum(labels == "keeper")
        print(f"From {threshold:.2f}: precision {right / (right + wrong):.0%}, recall {recall:.0%}")


def fit(data: Path, encoder: Encoder) -> dict[str, np.ndarray]:
    real = labelled(data)
    rows, scales = matrix(real, encoder)
    cross_validate(rows, scales, real)
    labels, before_vector = np.array([one.label for one in real]), scales != VECTOR_SCALE
    personal = about_oneself(data, real)
    personal_rows, personal_scales = matrix(personal, encoder)
    # Every persona sentence is a short turn of its own, which must not be what tells them apart.
    personal_scales[personal_scales == CUE_SCALE] = 0
    return {
        "gate": fitted(rows[:, before_vector], scales[before_vector], labels, 0.1),
        "lasting": fitted(rows, scales, labels, 0.1),
        "personal": fitted(
            personal_rows, personal_scales, np.array([one.label for one in personal]), 0.5
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    encoder = OnnxEncoder()
    models = fit(parser.parse_args().data, encoder)
    np.savez_compressed(
        Path(classifier.__file__).with_name(classifier.WEIGHTS_FILE),
        encoder=encoder.identity,
        **{name: weights.astype(np.float16) for name, weights in models.items()},
    )


if __name__ == "__main__":
    main()
