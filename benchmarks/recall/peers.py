"""What Keepwell is compared with. Each gives the ids of ten turns, and the seconds it took."""

import json
import math
import os
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keepwell.language.terms import terms


def _text(message: dict) -> str:
    """The peers do not rank by speaker, so the name goes into the text."""
    return f"{message['name']}: {message['content']}" if "name" in message else message["content"]


class Bm25:
    name = "BM25"

    def reset(self) -> None:
        self._holders: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._lengths: dict[str, int] = {}

    def add(self, messages: list[dict]) -> float:
        started = time.perf_counter()
        for message in messages:
            counts = Counter(terms(_text(message)))
            self._lengths[message["id"]] = counts.total()
            for term, count in counts.items():
                self._holders[term][message["id"]] = count
        return time.perf_counter() - started

    def search(self, query: str) -> tuple[list[str], float]:
        started, scores, size = time.perf_counter(), Counter(), len(self._lengths)
        average = sum(self._lengths.values()) / size
        for term in dict.fromkeys(terms(query)):
            holders = self._holders[term]
            rarity = math.log1p((size - len(holders) + 0.5) / (len(holders) + 0.5))
            for id, count in holders.items():
                damping = 1.2 * (0.25 + 0.75 * self._lengths[id] / average)
                scores[id] += rarity * count / (count + damping)
        return [id for id, _ in scores.most_common(10)], time.perf_counter() - started


class Remote:
    """One of the systems in `peer_process.py`."""

    def __init__(self, name: str, process: subprocess.Popen) -> None:
        self.name, self._process = name, process

    def reset(self) -> None:
        self._call("reset", None)

    def add(self, messages: list[dict]) -> float:
        turns = [{"id": m["id"], "role": m["role"], "text": _text(m)} for m in messages]
        return self._call("add", turns)[1]

    def search(self, query: str) -> tuple[list[str], float]:
        return self._call("search", query)

    def _call(self, call: str, argument: object) -> tuple:
        print(json.dumps([self.name, call, argument]), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SystemExit(f"{self.name} stopped. Check --peers-python, and the error above.")
        return tuple(json.loads(reply))


@contextmanager
def peers(python: Path | None) -> Iterator[list[Bm25 | Remote]]:
    """BM25, and with `python` also Mem0 and LangGraph."""
    if python is None:
        yield [Bm25()]
        return
    command = [python, Path(__file__).with_name("peer_process.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with subprocess.Popen(command, text=True, env=settings, **pipes) as process:
        yield [Remote("Mem0", process), Remote("LangGraph", process), Bm25()]
