"""What real people typed to coding agents, with model-labelled spans that are worth keeping.

`real/dialogue/NAME.jsonl` holds one owner's messages. `real/labels/NAME.json` maps the id of a
user turn to a list of `[label, start, end]`, where a label is `rule`, `fact` or `maybe`.
"""

import json
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

# Nothing is fitted on these, and no rule was written with their text in view.
UNSEEN = (
    "BIDEquity",
    "FSM1",
    "IngoS11",
    "MVR-GIS",
    "Safecast",
    "maciej-trebacz",
    "psandler",
    "thieso2",
    "tslateman",
)


class Label(NamedTuple):
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Owner:
    """One repository's author. `sessions` holds messages as `Session.append` takes them."""

    name: str
    sessions: dict[str, list[dict]]
    labels: dict[str, list[Label]]

    @property
    def prompts(self) -> list[dict]:
        return [m for messages in self.sessions.values() for m in messages if m["role"] == "user"]


def load(data: Path, names: Collection[str] | None = None) -> list[Owner]:
    """The owners with these names, or all of them."""
    files = {f.stem.partition("+")[0]: f for f in sorted(data.glob("real/dialogue/*.jsonl"))}
    if missing := set(names or ()) - files.keys() or (set() if files else {"any owner"}):
        raise SystemExit(f"{data}/real/dialogue has no file for {', '.join(sorted(missing))}.")
    return [_owner(name, file) for name, file in files.items() if names is None or name in names]


def personas(data: Path, *, held_out: bool) -> list[str]:
    """Sentences in which chat users describe themselves: a held-out fifth, or the rest."""
    lines = (data / "personas.jsonl").read_bytes().splitlines()
    texts = sorted({said["text"] for line in lines for said in json.loads(line)})
    return [text for text in texts if (zlib.crc32(text.encode()) % 5 == 0) == held_out]


def _owner(name: str, file: Path) -> Owner:
    sessions: dict[str, list[dict]] = {}
    for line in file.read_bytes().splitlines():
        message = json.loads(line)
        sessions.setdefault(message.pop("session_id"), []).append(message)
    labels = json.loads((file.parents[1] / "labels" / f"{file.stem}.json").read_bytes())
    spans = {turn: [Label(*label) for label in found] for turn, found in labels.items()}
    return Owner(name, sessions, spans)
