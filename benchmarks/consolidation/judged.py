"""What a judge keeps from real conversations, and what it is sent.

python benchmarks/consolidation/judged.py DATA                  # the judge that is named
python benchmarks/consolidation/judged.py DATA --folder FOLDER  # a model that is elsewhere

With a folder, each request is written to FOLDER/requests/NAME.txt and its reply is read from
FOLDER/replies/NAME.json. Run it, have the requests answered, and run it again.
"""

import argparse
import hashlib
from pathlib import Path

from corpus import UNSEEN, load
from run import measure, scratch_store

import keepwell
from keepwell.judge.settings import current_settings


class FolderModel:
    """A request is named after its turns alone, so one round of replies answers them all."""

    def __init__(self, folder: Path) -> None:
        self._requests, self._replies = folder / "requests", folder / "replies"
        self._requests.mkdir(parents=True, exist_ok=True)
        self._replies.mkdir(exist_ok=True)
        self.unanswered = 0

    def complete(self, instructions: str, data: str, schema: dict) -> str:
        turns = data.partition('\n"conversations": ')[2]
        name = hashlib.sha256(turns.encode()).hexdigest()[:12]
        reply = self._replies / f"{name}.json"
        if reply.exists():
            return reply.read_text(encoding="utf-8-sig")
        self.unanswered += 1
        (self._requests / f"{name}.txt").write_text(f"{instructions}\n{data}\n", encoding="utf-8")
        return '{"memories": []}'


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--owners", nargs="+", default=UNSEEN, help="by default, the unseen ones")
    parser.add_argument("--folder", type=Path, help="where requests and replies are exchanged")
    parser.add_argument("--list", action="store_true", help="print what is kept")
    arguments = parser.parse_args()
    owners, settings = load(arguments.data, arguments.owners), current_settings()
    if not (arguments.folder or settings.is_on):
        parser.error("Name a judge with `keepwell judge` or KEEPWELL_JUDGE, or give --folder.")
    model = FolderModel(arguments.folder) if arguments.folder else settings.build_model()
    reports = []

    def consolidate(memory: keepwell.Memory) -> None:
        reports.append(report := memory.consolidate(keepwell.Judge(model)))
        for record in [*report.promoted, *report.proposed] if arguments.list else ():
            print(f"{record.scope['user']}: {record.stage} {record.kind}: {record.text}")

    with scratch_store() as store:
        result = measure(store, owners, consolidate)
    turns = result.in_force.turns
    usage = sum((report.usage for report in reports if report.usage), keepwell.TokenUsage())
    print(f"{len(owners)} owners, {turns:,} user turns: {usage}")
    print(f"Tokens sent per user turn: {usage.input_tokens / turns:.0f}")
    if isinstance(model, FolderModel) and model.unanswered:
        raise SystemExit(f"{model.unanswered} requests wait for a reply in {arguments.folder}.")
    print(f"Items dropped: {sum(len(report.refused) for report in reports)}\n{result}")


if __name__ == "__main__":
    main()
