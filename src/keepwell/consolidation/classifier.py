"""Linear models that rank statements. `training/fit.py` fits them.

`gate` reads words and cues alone, and spares most statements the encoder. `lasting` adds the
sentence vector, and gives the chance that a statement is worth keeping. `personal` tells a fact
about the speaker's life from a remark about their work.
"""

import math
import re
import zlib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from keepwell.consolidation.statements import OwnStatement
from keepwell.domain.embedding import Floats
from keepwell.inference.encoder import Encoder
from keepwell.inference.onnx import OnnxEncoder
from keepwell.language.lexicon import cue, entry

BUCKETS = 2**14
WEIGHTS_FILE = "classifier.npz"

_WORD = re.compile(r"[a-z']+")
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"\?\W{0,40}$",
        ":$",
        "!",
        r"\b[A-Z]{3,6}\b",
        "`",
        r"\w[/_.]\w",
        r"\d",
        "[a-z,] [A-Z]",
    )
]
_TURN_SHAPES = [re.compile(shape, re.MULTILINE) for shape in (r"^#+ |\*\*", "[—→]", r"\?")]
_LINE_SHAPES = [re.compile(shape) for shape in (r"\s{0,40}[-*•]", r"\s{0,40}\d{1,9}[.)]")]
_TURN_CUES = ("for_good", "universal", "reminder", "trouble", "purpose", "screen", "objection")
_READ_CHARS = 4000


@dataclass(frozen=True, slots=True)
class Features:
    """`words` are the buckets of a statement's words and word pairs, and `cues` its measures."""

    words: list[int]
    cues: Floats


@dataclass(frozen=True, slots=True)
class Classifier:
    """Each model is a row of weights: for buckets, cues, the vector if any, and last a bias."""

    weights: dict[str, Floats]
    encoder: str

    def chance(self, model: str, of: Features, vector: Floats | None = None) -> float:
        weights = self.weights[model]
        dense = np.concatenate([of.cues, () if vector is None else vector, [1]])
        odds = weights[of.words].sum() / math.sqrt(len(of.words) or 1) + dense @ weights[BUCKETS:]
        return 1 / (1 + math.exp(-odds))

    def encoder_beside(self, stores: Encoder) -> Encoder:
        """The store's encoder if the weights were fitted on it, else the default one."""
        return stores if stores.identity == self.encoder else OnnxEncoder()


@cache
def shipped() -> Classifier:
    with files(__package__).joinpath(WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        weights = {name: stored[name].astype(np.float32) for name in stored if name != "encoder"}
        return Classifier(weights, str(stored["encoder"]))


def features(statement: OwnStatement) -> Features:
    """What a statement says, how it is built, and where it stands in what sort of turn."""
    text, turn, (start, end) = statement.text, statement.turn_text, statement.span
    words = _WORD.findall(text.lower().replace("’", "'"))
    terms = {*words, *(f"{one} {other}" for one, other in pairwise(words))}
    line_start = turn.rfind("\n", 0, start) + 1
    cues = [
        *(bool(cue(f"features.{name}").search(text)) for name in entry("features")),
        *(bool(shape.search(text)) for shape in _SHAPES),
        *(bool(shape.match(turn, line_start)) for shape in _LINE_SHAPES),
        bool(cue("features.reminder").search(turn[max(0, start - 25) : start])),
        bool(cue("keeping.leaning").search(text)),
        statement.clauses[0].is_order,
        statement.is_for_now,
        math.log1p(len(words)) / 1.5,
        *(len(words) > count for count in (3, 5, 30)),
        start < 20,
        len(turn) - end < 5,
        min(start, 4 * (len(turn) - end)) > 850,
        *_turn_cues(turn[:_READ_CHARS]),
    ]
    buckets = {zlib.crc32(term.encode()) % BUCKETS for term in terms}
    return Features(sorted(buckets), np.array(cues, dtype=np.float32))


@lru_cache(maxsize=1)
def _turn_cues(turn: str) -> list[float]:
    return [
        math.log(len(turn)) / 2,
        math.log1p(turn.count("\n")) / 2,
        *(len(turn) > count for count in (1100, 2500)),
        *(bool(shape.search(turn)) for shape in _TURN_SHAPES),
        *(bool(cue(f"features.{name}").search(turn)) / 2 for name in _TURN_CUES),
    ]
