"""How long `keepwell --help` takes, against an interpreter that imports `json` and `socket`.

Run: .venv/bin/python benchmarks/startup.py
"""

import subprocess
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

ROUNDS = 30
BARE = [sys.executable, "-c", "import json, socket"]
HELP = [str(Path(sys.executable).with_name("keepwell")), "--help"]


def seconds(command: list[str]) -> float:
    started = perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - started


if __name__ == "__main__":
    rounds = [(seconds(BARE), seconds(HELP)) for _ in range(ROUNDS)]
    bare, help_ = map(median, zip(*rounds, strict=True))
    print(f"--help: {help_ * 1000:.0f} ms, {help_ / bare:.1f} times the bare interpreter")
