"""What a judge keeps from real conversations, and what it is sent.

python benchmarks/consolidation/judged.py DATA                  # the judge that is named
python benchmarks/consolidation/judged.py DATA --folder FOLDER  # a model that is elsewhere

With a folder, requests are written to FOLDER/requests-N.txt and their replies are read from
FOLDER/replies-N.json. Run it, have the requests answered, and run it again.
"""

import argparse
from pathlib import Path

from corpus import UNSEEN, load
from folder_model import FolderModel
from run import measure, scratch_store

import keepwell
from keepwell.judge.settings import current_settings


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--owners", nargs="+", default=UNSEEN, help="by default, the unseen ones")
    parser.add_argument("--folder", type=Path, help="where requests and replies are exchanged")
    parser.add_argument("--list", action="store_true", help="print what is kept")
    parser.add_argument(
        "--each-conversation",
        action="store_true",
        help="judge after each conversation, as the background service does",
    )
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
        for owner in owners if arguments.each_conversation else ():
            memory = store.scope(user=owner.name, project="bench")
            for session, messages in owner.sessions.items():
                memory.session(session).append(messages)
                consolidate(memory)
        result = measure(store, owners, consolidate)
    turns = result.in_force.turns
    usage = sum((report.usage for report in reports if report.usage), keepwell.TokenUsage())
    print(f"{len(owners)} owners, {turns:,} user turns: {usage}")
    print(f"Tokens sent per user turn: {usage.input_tokens / turns:.0f}")
    if isinstance(model, FolderModel) and model.unanswered:
        model.write_requests()
        raise SystemExit(
            f"{len(model.unanswered)} requests wait for replies in {arguments.folder}."
        )
    print(f"Items dropped: {sum(len(report.refused) for report in reports)}\n{result}")


if __name__ == "__main__":
    main()
