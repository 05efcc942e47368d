"""What consolidation keeps from real conversations, with no model.

python benchmarks/consolidation/run.py DATA [--owners NAME...]
"""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from corpus import UNSEEN, Owner, load
from scoring import Score, score

import keepwell

sys.path.append(str(Path(__file__).parents[1]))
from scratch import scratch_store


class Result(NamedTuple):
    in_force: Score
    with_proposals: Score

    def __str__(self) -> str:
        return f"In force: {self.in_force}\nCounting proposals: {self.with_proposals}"


def stored(store: keepwell.Store, owner: Owner) -> keepwell.Memory:
    """A handle on a project that holds the owner's conversations. They are added only once."""
    memory = store.scope(user=owner.name, project="bench")
    for session, messages in owner.sessions.items():
        memory.session(session).append(messages)
    return memory


def measure(
    store: keepwell.Store,
    owners: Iterable[Owner],
    consolidate: Callable[[keepwell.Memory], object] = keepwell.Memory.consolidate,
) -> Result:
    """Score what `consolidate`, with any extractor or judge, leaves for each owner."""
    in_force = with_proposals = Score()
    for owner in owners:
        memory = stored(store, owner)
        consolidate(memory)
        kept = list(memory.records())
        in_force += score(owner, kept)
        with_proposals += score(owner, [*kept, *memory.records(stage="proposed")])
    return Result(in_force, with_proposals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--owners", nargs="+", default=UNSEEN, help="by default, the unseen ones")
    arguments = parser.parse_args()
    owners = load(arguments.data, arguments.owners)
    with scratch_store() as store:
        result = measure(store, owners)
    print(f"{len(owners)} owners, {result.in_force.turns:,} user turns\n{result}")


if __name__ == "__main__":
    main()
