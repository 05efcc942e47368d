"""Misses and false alarms in masking secrets, on model-written cases that no rule has seen.

    python benchmarks/screening.py [--verbose]

The made-up secrets are stored backwards, so that scanners of repositories pass over them.
"""

import json
import sys
from pathlib import Path

from keepwell.secrets import mask

CASES = Path(__file__).parent / "data" / "secrets.jsonl"
TELLING_CHARS = 6


def leaks(secret: str, masked: str) -> bool:
    starts = range(max(len(secret) - TELLING_CHARS, 0) + 1)
    return any(secret[at : at + TELLING_CHARS] in masked for at in starts)


def main() -> None:
    wrong: dict[str, dict[str, bool]] = {"Secrets missed": {}, "Harmless texts masked": {}}
    for case in map(json.loads, CASES.read_text("utf-8").splitlines()):
        secret = case.get("reversed", "")[::-1]
        text = case["text"].replace("<SECRET>", secret)
        if secret:
            wrong["Secrets missed"][text] = leaks(secret, mask(text))
        else:
            wrong["Harmless texts masked"][text] = mask(text) != text
    for title, found in wrong.items():
        print(f"{title}: {sum(found.values())} of {len(found)}")
        if "--verbose" in sys.argv:
            print(*(f"  {mask(text)!r}" for text in found if found[text]), sep="\n")


if __name__ == "__main__":
    main()
