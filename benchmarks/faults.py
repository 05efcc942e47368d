"""A soak: many users' mixed calls, with merges, erasures, undos and kills among them.

    python benchmarks/faults.py [--operations 200000] [--users 50] [--kills 100]
                                [--database embedded|standby|citus]

Threads of forked processes call the store directly and over HTTP, and journal what they are told.
The journals are then checked against a model. It exits with 1 if the model finds a violation.
Ctrl-C ends the run early, and what has been done is still checked.

With a standby or on Citus only the database is hit, so every other process has to recover by
itself, and the worker hardly rests.
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from threading import Event

from soak import journal, model
from soak.database import EmbeddedDatabase
from soak.rig import Rig
from soak.several_servers import Cluster, Pair, SeveralServers


def shuffled_rounds(faults: list[str], chance: random.Random) -> Iterator[str]:
    while True:
        yield from chance.sample(faults, len(faults))


def soak(
    rig: Rig, options: argparse.Namespace, stop: Event, after_each: Callable[[], object]
) -> Counter[str]:
    """Spread the kills evenly over the operations. Returns how many there were of each."""
    faults = shuffled_rounds(list(rig.faults), random.Random(options.seed))
    dealt: Counter[str] = Counter()
    for step in range(1, options.kills + 2):
        rig.wait_for(options.operations * step // (options.kills + 1), stop)
        after_each()
        if stop.is_set() or step > options.kills:
            break
        fault = next(faults)
        print(f"{time.strftime('%X')} {rig.done:,} operations; kill: {fault}", file=sys.stderr)
        rig.inflict(fault)
        dealt[fault] += 1
    return dealt


def note_promotions(database: object, promoted: Counter[object]) -> None:
    """Done before each kill, since an erasure would hide a turn that was promoted twice."""
    if isinstance(database, SeveralServers):
        promoted |= Counter(database.promotions())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--operations", type=int, default=200_000)
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--database", choices=["embedded", "standby", "citus"], default="embedded")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--journals", type=Path, help="a new folder to leave the journals in")
    options = parser.parse_args()
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    with tempfile.TemporaryDirectory(prefix="kw-faults-", dir="/tmp") as folder:
        Path(folder).chmod(0o711)  # Under root, PostgreSQL runs as another account.
        journals = options.journals or Path(folder, "journals")
        journals.mkdir()
        kinds = {
            "standby": Pair,
            "citus": Cluster,
            "embedded": partial(EmbeddedDatabase, Path(folder)),
        }
        promoted: Counter[object] = Counter()
        with kinds[options.database]() as database:
            rig = Rig(database, journals, options.users, options.seed)
            if isinstance(database, SeveralServers):
                rig.faults, rig.seconds_between_passes = database.faults, 1
            with rig:
                dealt = soak(rig, options, stop, partial(note_promotions, database, promoted))
                rig.finish()
        verdict = model.check(journal.read(journals))
    if promoted:
        verdict.counts["turns promoted by jobs"] = len(promoted)
    for turn in (turn for turn, times in promoted.items() if times > 1):
        verdict.add("doubled", f"a job promoted the turn {turn} again")
    print(json.dumps({"kills": dealt, **verdict.summary()}, indent=1))
    return 1 if verdict.violations else 0


if __name__ == "__main__":
    sys.exit(main())
