"""Measure recall through the public API, beside Mem0, LangGraph's store and BM25.

python benchmarks/recall/run.py DATA [PART...] --peers-python PYTHON --write
"""

import argparse
import os
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import changes
import page
import quality
import relevance
import speed
from caching import DEFAULT_CACHE, CachingEncoder
from conversations import load
from peers import peers

import keepwell

sys.path.append(str(Path(__file__).parents[1]))
from scratch import scratch_home

PARTS = ("quality", "context", "changes", "speed", "scale", "users")


class Benchmark:
    """Each part gives its section of the page, and the panels of its chart."""

    def __init__(self, options: argparse.Namespace, resources: ExitStack) -> None:
        self._options, self._resources = options, resources
        self._talks = load(options.data)
        self._work = speed.Workload(self._talks)
        self._encoder = CachingEncoder(options.cache)
        self._home = resources.enter_context(scratch_home())
        self._store = self._connect(self._encoder)

    def quality(self) -> tuple[str, dict]:
        systems = {"Keepwell": quality.keepwells_answers(self._store, self._talks, self._weights)}
        with peers(self._options.peers_python) as others:
            systems |= {peer.name: quality.peers_answers(peer, self._talks) for peer in others}
        return quality.recall_report(self._talks, systems)

    def context(self) -> tuple[str, dict]:
        cases = "tuning" if self._options.tuning else "reported"
        return relevance.relevance_report(self._store, self._talks, self._weights, cases), {}

    def changes(self) -> tuple[str, dict]:
        return changes.changes_report(self._store, self._talks[0]), {}

    def speed(self) -> tuple[str, dict]:
        with peers(self._options.peers_python) as others:
            return speed.speed_report(self._connect(None), self._store, self._work, others)

    def scale(self) -> tuple[str, dict]:
        return speed.scale_report(self._store, self._home, self._work, self._options.turns), {}

    def users(self) -> tuple[str, dict]:
        with scratch_home() as one, scratch_home() as other:
            users = self._options.users
            return speed.users_report([one, other], self._encoder, self._work, users), {}

    @cached_property
    def _weights(self) -> dict[str, dict]:
        return quality.held_out_weights(self._talks, self._encoder)

    def _connect(self, encoder: CachingEncoder | None) -> keepwell.Store:
        return self._resources.enter_context(keepwell.connect(home=self._home, encoder=encoder))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure recall beside its peers.")
    parser.add_argument("data", type=Path, help="holds locomo*.json and beam/N/")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all unless named")
    parser.add_argument("--peers-python", type=Path, help="a Python with the `peers` group")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="the file of vectors")
    parser.add_argument("--turns", type=int, default=100_000, help="the largest scope")
    parser.add_argument("--users", type=int, default=10_000, help="how many other users")
    parser.add_argument("--tuning", action="store_true", help="score the tuning cases instead")
    parser.add_argument("--write", action="store_true", help="rewrite the page of figures")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{unknown.pop()} is not a part. Use: {', '.join(PARTS)}.")
    for setting in ("KEEPWELL_API_KEY", "KEEPWELL_ENCODER", "KEEPWELL_CACHE_MB"):
        os.environ.pop(setting, None)
    with ExitStack() as resources:
        benchmark = Benchmark(options, resources)
        for part in options.parts or PARTS:
            text, panels = getattr(benchmark, part)()
            print(f"\n{text}", flush=True)
            if options.write:
                if panels:
                    page.chart(part, panels)
                    text += f"\n\n![The table as a chart](recall-{part}.svg)"
                page.replace_section(part, text)


if __name__ == "__main__":
    main()
