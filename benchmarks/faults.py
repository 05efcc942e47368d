"""A soak: many users' mixed calls, with merges, erasures, undos and kills among them.

    python benchmarks/faults.py [--operations 200000] [--users 50] [--kills 100]

Threads of forked processes call the store directly and over HTTP, and journal what they are told.
The journals are then checked against a model. It exits with 1 if the model finds a violation.
Ctrl-C ends the run early, and what has been done is still checked.
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from soak import journal, model
from soak.database import EmbeddedDatabase
from soak.rig import Rig


def shuffled_rounds(faults: list[str], chance: random.Random) -> Iterator[str]:
    while True:
        yield from chance.sample(faults, len(faults))


def soak(rig: Rig, options: argparse.Namespace, stop: Event) -> Counter[str]:
    """Spread the kills evenly over the operations. Returns how many there were of each."""
    faults = shuffled_rounds(list(rig.faults), random.Random(options.seed))
    dealt: Counter[str] = Counter()
    for step in range(1, options.kills + 2):
        rig.wait_for(options.operations * step // (options.kills + 1), stop)
        if stop.is_set() or step > options.kills:
            break
        fault = next(faults)
        print(f"{time.strftime('%X')} {rig.done:,} operations; kill: {fault}", file=sys.stderr)
        rig.inflict(fault)
        dealt[fault] += 1
    return dealt


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--operations", type=int, default=200_000)
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--kills", type=int, default=100)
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
        with (
            EmbeddedDatabase(Path(folder)) as database,
            Rig(database, journals, options.users, options.seed) as rig,
        ):
            dealt = soak(rig, options, stop)
            rig.finish()
        verdict = model.check(journal.read(journals))
    print(json.dumps({"kills": dealt, **verdict.summary()}, indent=1))
    return 1 if verdict.violations else 0


if __name__ == "__main__":
    sys.exit(main())
