"""The timed parts. What is compared is timed in turn, so that a busy moment slows both alike."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from conversations import Conversation
from page import hardware, table

import keepwell
from keepwell.inference.onnx import OnnxEncoder

_SESSION_TURNS = 50
_QUERIES = 300
_RUN = 25  # Queries in a row for one system, before it is the next one's turn.


class Workload:
    """LoCoMo's turns, repeated as often as need be, and its questions."""

    def __init__(self, conversations: list[Conversation]) -> None:
        talks = [talk for talk in conversations if talk.corpus == "LoCoMo"]
        self._messages = [message for talk in talks for message in talk.messages]
        self.queries = [q.text for talk in talks for q in talk.questions][:_QUERIES]

    def sessions(self, turns: int) -> dict[str, list[dict]]:
        sessions = defaultdict(list)
        for number, message in enumerate(islice(cycle(self._messages), turns)):
            at = datetime(2022, 1, 1, tzinfo=UTC) + timedelta(days=700 * number / turns)
            said = message | {"id": str(number), "timestamp": at.isoformat()}
            sessions[f"s{number // _SESSION_TURNS}"].append(said)
        return sessions

    def fill(self, store: keepwell.Store, user: str, turns: int) -> None:
        for session, messages in self.sessions(turns).items():
            store.scope(user=user).session(session).append(messages)


def _seconds(call: Callable, *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def _in_turn(
    timers: dict[str, Callable[[str], float]],
    queries: list[str],
    settle: Callable[[], object] = tuple,
) -> dict[str, list]:
    """Each timer's milliseconds for every query, once it is warm. `settle` runs between turns."""
    times = defaultdict(list)
    for timer in timers.values():
        for query in queries[:10]:
            timer(query)
    for start in range(0, len(queries), _RUN):
        for name, timer in timers.items():
            times[name] += [1000 * timer(query) for query in queries[start : start + _RUN]]
            settle()
    return times


def _recalling(memory: keepwell.Memory) -> Callable[[str], float]:
    return lambda query: _seconds(memory.recall, query)


def speed_report(
    store: keepwell.Store, filling: keepwell.Store, work: Workload, peers: list
) -> tuple[str, dict]:
    """`store` has the real encoder, and `filling` the caching one."""
    encoder, small = OnnxEncoder(), store.scope(user="1k")
    store.scope(user="warm-up").session("s").append([{"role": "user", "content": "Hello"}])
    peers = [peer for peer in peers if peer.name != "BM25"]
    for peer in peers:
        peer.reset()
    storing = defaultdict(float)
    for session, messages in work.sessions(1000).items():
        storing["Bare encoder"] += _seconds(encoder.encode, [m["content"] for m in messages])
        storing["Keepwell"] += _seconds(small.session(session).append, messages)
        for peer in peers:
            storing[peer.name] += peer.add(messages)

    work.fill(filling, "10k", 10_000)
    work.fill(filling, "mixed", 1000)
    mixed = store.scope(user="mixed")
    for message in work.sessions(1000)["s0"] + work.sessions(1000)["s5"]:
        mixed.remember(message["content"])
    timers = {
        "Bare encoder": lambda query: _seconds(encoder.encode_query, query),
        "Keepwell": _recalling(small),
        **{peer.name: lambda query, peer=peer: peer.search(query)[1] for peer in peers},
        "Keepwell, 10,000 turns": _recalling(store.scope(user="10k")),
        "Keepwell, 1,000 turns and 100 records": _recalling(mixed),
        "Keepwell's `context`": lambda query: _seconds(small.context, query),
    }
    # Reading traces writes those that are queued, which must not fall in a peer's turn.
    times = _in_turn(timers, work.queries, lambda: small.traces(limit=1))
    medians = {name: median(own) for name, own in times.items()}
    rates = {name: 1000 / seconds for name, seconds in storing.items()}
    rows = [
        [
            name,
            f"{medians[name]:.2f}",
            f"{np.percentile(own, 99):.1f}",
            f"{medians[name] / medians['Keepwell']:.2f}",
            f"{rates[name]:.0f}" if name in rates else "",
        ]
        for name, own in times.items()
    ]
    heading = [
        "1,000 turns unless said",
        "Median ms",
        "p99 ms",
        "Times Keepwell's",
        "Turns stored/s",
    ]
    summary = (
        f"A recall takes {medians['Keepwell'] / medians['Bare encoder']:.2f} times the bare"
        " encoding of its query, and storing runs at"
        f" {rates['Keepwell'] / rates['Bare encoder']:.0%} of the bare encoder's rate."
    )
    systems = ["Keepwell", *(peer.name for peer in peers)]
    panels = {
        "Median recall, ms": {name: medians[name] for name in systems},
        "Turns stored a second": {name: rates[name] for name in systems},
    }
    return f"{table(heading, *rows)}\n\n{summary}\n{hardware()}", panels


def _fresh_process(home: Path, user: str, queries: list[str]) -> tuple[float, float, list[float]]:
    """The first recall's seconds, the megabytes that recalls add, and the warm milliseconds."""
    with keepwell.connect(home=home) as store:
        store.scope(user="nobody").recall("load the model")
        before, memory = psutil.Process().memory_info().rss, store.scope(user=user)
        cold = _seconds(memory.recall, queries[0])
        warm = _in_turn({"": _recalling(memory)}, queries)[""]
        return cold, (psutil.Process().memory_info().rss - before) / 2**20, warm


def scale_report(filling: keepwell.Store, home: Path, work: Workload, turns: int) -> str:
    rows = []
    for size in (turns // 100, turns // 10, turns):
        work.fill(filling, f"scale-{size}", size)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            job = fresh.submit(_fresh_process, home, f"scale-{size}", work.queries)
            cold, megabytes, warm = job.result()
        figures = [f"{median(warm):.1f}", f"{np.percentile(warm, 99):.1f}", f"{cold:.2f}"]
        rows.append([f"{size:,}", *figures, f"{megabytes:.0f}"])
    heading = ["Turns in scope", "Median ms", "p99 ms", "Cold first recall, s", "Memory added, MB"]
    return table(heading, *rows)


def users_report(homes: list[Path], encoder: keepwell.Encoder, work: Workload, users: int) -> str:
    """The same scope alone in one store, and among `users` others of five turns in another."""
    for home in homes:
        with keepwell.connect(home=home, encoder=encoder) as filling:
            work.fill(filling, "1k", 1000)
    with keepwell.connect(home=homes[1], encoder=encoder) as filling, ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda number: work.fill(filling, f"user-{number}", 5), range(users)))
    with keepwell.connect(home=homes[0]) as alone, keepwell.connect(home=homes[1]) as crowded:
        stores = {"0": alone, f"{users:,}": crowded}
        timers = {name: _recalling(store.scope(user="1k")) for name, store in stores.items()}
        times = _in_turn(timers, work.queries * 3)
    own, shared = map(median, times.values())
    return f"Among {users:,} other users, a recall takes {shared / own:.2f} times as long as alone."
