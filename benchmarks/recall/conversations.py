"""LoCoMo and BEAM as conversations whose questions name their evidence turns."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_LOCOMO_EVIDENCE = re.compile(r"D:?(\d+):(\d+)")
_BEAM_MARKER = re.compile(r"\s*->->\s*[\w,/ ]*$")


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    kind: str
    old: frozenset[str] = frozenset()  # The two sides of a value that changed.
    new: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Conversation:
    corpus: str
    name: str
    sessions: dict[str, list[dict[str, Any]]]
    questions: list[Question]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [message for session in self.sessions.values() for message in session]


def load(folder: Path) -> list[Conversation]:
    """Every `locomo*.json` and `beam/N/` in `folder`."""
    files = sorted(folder.glob("locomo*.json"))
    found = [_locomo(sample) for file in files for sample in json.loads(file.read_text())]
    found += [_beam(chat.parent) for chat in sorted(folder.glob("beam/*/chat.json"))]
    if not found:
        raise SystemExit(f"{folder} holds no locomo*.json or beam/N/. See docs/measurements/.")
    return found


def evidence_recall(question: Question, returned: list[str]) -> float:
    return len(question.evidence.intersection(returned[:10])) / len(question.evidence)


def _locomo(sample: dict[str, Any]) -> Conversation:
    talk, sessions = sample["conversation"], {}
    for name in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(
            tzinfo=UTC
        )
        sessions[name] = [
            {
                "role": "user",
                "id": turn["dia_id"],
                "name": turn["speaker"],
                "content": f"{turn['text']} {turn.get('blip_caption', '')}".strip(),
                "timestamp": at.isoformat(),
            }
            for turn in talk[name]
        ]
    known = {message["id"] for session in sessions.values() for message in session}
    questions = []
    for asked in sample["qa"]:
        cited = _LOCOMO_EVIDENCE.findall(" ".join(asked.get("evidence", [])))
        evidence = frozenset(f"D{int(a)}:{int(b)}" for a, b in cited) & known
        if evidence and asked["category"] <= 4:
            questions.append(Question(asked["question"], evidence, str(asked["category"])))
    return Conversation("LoCoMo", sample["sample_id"], sessions, questions)


def _beam(folder: Path) -> Conversation:
    sessions, at = {}, None
    for number, batch in enumerate(json.loads((folder / "chat.json").read_text())):
        session = sessions[f"batch_{number}"] = []
        for turn in (turn for exchange in batch["turns"] for turn in exchange):
            if turn.get("time_anchor"):
                at = datetime.strptime(turn["time_anchor"], "%B-%d-%Y").replace(tzinfo=UTC)
            content = _BEAM_MARKER.sub("", turn["content"]).strip()
            message = {"role": turn["role"], "id": str(turn["id"]), "content": content}
            session.append(message | ({"timestamp": at.isoformat()} if at else {}))
    known = {message["id"] for session in sessions.values() for message in session}
    questions = []
    for kind, probes in json.loads((folder / "probing_questions.json").read_text()).items():
        for probe in probes:
            cited = probe.get("source_chat_ids")
            sides = cited if kind == "knowledge_update" and isinstance(cited, dict) else {}
            old, new = _ids(sides.get("original_info")), _ids(sides.get("updated_info"))
            if evidence := _ids(cited) & known:
                questions.append(Question(probe["question"], evidence, kind, old, new))
    return Conversation("BEAM", f"beam-{folder.name}", sessions, questions)


def _ids(cited: object) -> frozenset[str]:
    if isinstance(cited, dict):
        cited = list(cited.values())
    if isinstance(cited, list):
        return frozenset().union(*map(_ids, cited))
    return frozenset() if cited is None else frozenset([str(cited)])
