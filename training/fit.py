"""Fit the weights of the built-in extractor's classifier.

    python training/fit.py [DATA_FOLDER] [--more FILE...]

`examples/LABEL.txt` holds model-written clauses, one a line. DATA_FOLDER holds `beam/` and the
other public sets that docs/consolidation.md names; `outside-labels.json` labels clauses of those
by hash. Each FILE has further `LABEL<tab>clause` lines.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import outside
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from keepwell.consolidation import classifier
from keepwell.consolidation.classifier import BUCKETS, KINDS, VERDICTS, features
from keepwell.inference.onnx import OnnxEncoder

HERE = Path(__file__).parent
# The vector has unit length and a clause has dozens of words, so it needs the larger scale.
WORD_SCALE, VECTOR_SCALE = 0.5, 1.5


def examples(data: Path | None, more: list[Path]) -> dict[str, str]:
    """The label of each clause."""
    labelled = {}
    if data:
        labels = json.loads((HERE / "outside-labels.json").read_text())
        labelled |= outside.labelled(data, labels)
    for path in more:
        lines = (line.split("\t") for line in path.read_text().splitlines())
        labelled |= {clause: label for label, clause in lines}
    for path in sorted((HERE / "examples").glob("*.txt")):
        labelled |= dict.fromkeys(path.read_text().splitlines(), path.stem)
    return labelled


def word_matrix(clauses: list[str]) -> sparse.csr_matrix:
    active = [features(clause) for clause in clauses]
    starts = np.cumsum([0, *map(len, active)])
    values = np.full(starts[-1], WORD_SCALE)
    return sparse.csr_matrix((values, np.concatenate(active), starts), (len(clauses), BUCKETS))


def fitted(name: str, matrix: sparse.csr_matrix, targets: np.ndarray, check: bool) -> np.ndarray:
    """A row of weights for each feature, with the scales and the intercept folded in."""
    used = np.flatnonzero(matrix.getnnz(axis=0))
    model = LogisticRegression(C=4, max_iter=500)
    if check:
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        guesses = cross_val_predict(model, matrix[:, used], targets, cv=folds)
        print(f"{name}: {np.mean(guesses == targets):.1%} right in cross-validation")
    model.fit(matrix[:, used], targets)
    weights = np.zeros((matrix.shape[1], len(model.classes_)))
    weights[used] = model.coef_.T
    weights[:BUCKETS] *= WORD_SCALE
    weights[BUCKETS:] *= VECTOR_SCALE
    weights[0] += model.intercept_
    return weights.astype(np.float16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--more", type=Path, nargs="*", default=[])
    parser.add_argument("--check", action="store_true", help="also cross-validate")
    arguments = parser.parse_args()

    labelled = examples(arguments.data, arguments.more)
    clauses, labels = list(labelled), list(labelled.values())
    encoder = OnnxEncoder()
    words = word_matrix(clauses)
    both = sparse.hstack([words, encoder.encode(clauses) * VECTOR_SCALE], format="csr")
    verdicts = np.array([VERDICTS.index("keep" if one in KINDS else one) for one in labels])
    kept = [row for row, label in enumerate(labels) if label in KINDS]
    kinds = np.array([KINDS.index(labels[row]) for row in kept])
    print(dict(zip(VERDICTS, np.bincount(verdicts).tolist(), strict=True)))
    np.savez_compressed(
        Path(classifier.__file__).with_name(classifier.WEIGHTS_FILE),
        encoder=encoder.identity,
        gate=fitted("gate", words, verdicts, arguments.check),
        verdict=fitted("verdict", both, verdicts, arguments.check),
        kind=fitted("kind", both[kept], kinds, arguments.check),
    )


if __name__ == "__main__":
    main()
