"""Three linear models over hashed words and a sentence vector. `training/fit.py` fits them.

The gate reads words alone, and spares most clauses the encoder. The judge adds the vector and
says whether a clause is to be passed over, is for the current task, or lasts. The third names
its kind.
"""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from keepwell.consolidation import clauses, vetoes
from keepwell.domain.embedding import Floats
from keepwell.inference.encoder import Encoder
from keepwell.inference.onnx import OnnxEncoder

BUCKETS = 2**16
VERDICTS = ("pass", "task", "keep")
KINDS = ("instruction", "preference", "decision", "fact", "identity", "person", "process", "system")
WEIGHTS_FILE = "classifier.npz"

_TOKEN = re.compile(r"[a-z]+|\d+")
# With all other words blanked, these show how a clause is built, whatever it is about.
_FRAME_WORDS = frozenset(
    _TOKEN.findall(
        """i im ive id ill we were weve you my our your me us it its this that these the a an all
        every is are was has have had do does dont did not no never always should must can will
        need want lets please use uses like prefer to of in on at for with from by and but so if
        when just now still again here there"""
    )
)
_SHAPES: dict[str, Callable[[str], object]] = {
    "lasting": vetoes.is_meant_to_last,
    "for now": vetoes.is_for_now,
    "leans": vetoes.leans_on_context,
    "subject": clauses.has_subject,
    "rule": re.compile(r"^(?:please |you should )?(?:always|never|do(?:n'?| no)t ever) ").search,
    "for good": vetoes.is_for_good,
    "taste": re.compile(r"^i (?:\w+ )?(?:don'?t )?(?:prefer|like|love|hate|dislike) ").search,
    "habit": re.compile(r"^(?:we|i) (?:\w+ )?(?:use|run|keep|deploy|release|work|live)\b").search,
    "intent": re.compile(
        r"^i(?:'ll| will| want to| need to|'d like to|'m (?:going|trying))"
    ).search,
    "done": re.compile(r"^i(?:'ve| have| just| recently) (?:\w+ )?(?:\w+ed|been|got)\b").search,
    "pointing": re.compile(r"\b(?:this|that|these|those|it|here)\b").search,
    "ongoing": re.compile(r"\b(?:i'?m|am|is|are|'re|been|keeps?) (?:still )?\w+ing\b").search,
    "past": re.compile(r"\b(?:was|were|did|didn'?t|got|had|went|(?:i|it|just) \w+ed)\b").search,
    "trouble": re.compile(r"\b(?:fail|error|br[eo]a?k|crash|bug|wrong|still|hang|stuck)").search,
    "schedule": re.compile(r"days\b|\b(?:every|daily|weekly|nightly|monthly|usually)\b").search,
}


@dataclass(frozen=True, slots=True)
class Judgement:
    """The chances that a clause lasts or is for the current task, and its kind if it is kept."""

    keep: float
    task: float
    kind: str


class Classifier:
    """The fitted weights. `encoder` is the identity of the vectors that they expect."""

    def __init__(self, weights: dict[str, Floats], encoder: str) -> None:
        self._weights = weights
        self.encoder = encoder

    def may_matter(self, clause: str) -> float:
        """The chance, by its words alone, that a clause is not one to pass over."""
        return 1 - float(_softmax(self._weights["gate"][features(clause)].sum(axis=0))[0])

    def judge(self, clause: str, vector: Floats) -> Judgement:
        active = features(clause)

        def chances(name: str) -> Floats:
            weights = self._weights[name]
            return _softmax(weights[active].sum(axis=0) + vector @ weights[BUCKETS:])

        _, task, keep = chances("verdict")
        return Judgement(float(keep), float(task), KINDS[int(chances("kind").argmax())])

    def encoder_beside(self, stores: Encoder) -> Encoder:
        """The store's encoder if the weights were fitted on it, else the default one."""
        return stores if stores.identity == self.encoder else OnnxEncoder()


@cache
def shipped() -> Classifier:
    with files(__package__).joinpath(WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        weights = {name: stored[name].astype(np.float32) for name in ("gate", "verdict", "kind")}
        return Classifier(weights, str(stored["encoder"]))


def features(clause: str) -> list[int]:
    """The buckets of a clause's words, word pairs, frame and shape. Bucket 0 is the bias."""
    text = clause.lower().replace("’", "'")
    words = ["0" if word.isdigit() else word for word in _TOKEN.findall(text.replace("'", ""))]
    frame = ["^", *(word if word in _FRAME_WORDS else _ending(word) for word in words[:12]), "$"]
    names = [
        *(f"~{' '.join(frame[at : at + 3])}" for at in range(len(frame) - 2)),
        f"~{' '.join(frame[:4])}",
        *words,
        *(f"{one} {other}" for one, other in pairwise(words)),
        *(f"^{' '.join(words[:count])}" for count in (1, 2)),
        f"#length {min(len(words).bit_length(), 5)}",
        *(f"#{name} {n}" for name, shows in _SHAPES.items() if shows(text) for n in range(2)),
    ]
    return [0, *{1 + zlib.crc32(name.encode()) % (BUCKETS - 1) for name in names}]


def _ending(word: str) -> str:
    return next((f"-{end}" for end in ("ing", "ed", "s") if word.endswith(end)), "-")


def _softmax(scores: Floats) -> Floats:
    raised: Floats = np.exp(scores - scores.max())
    return raised / np.float32(raised.sum())
