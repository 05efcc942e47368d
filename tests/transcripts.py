"""Writing Claude Code transcripts, a minute to each entry."""

import json
from datetime import UTC, datetime, timedelta

from keepwell.ingest import ingest


class Transcript:
    def __init__(self, session="s1", day=1, folder="/home/ana/kite"):
        self.session, self.folder, self.entries = session, folder, []
        self.start = datetime(2026, 3, day, 9, tzinfo=UTC)

    def _add(self, kind, content):
        number = len(self.entries)
        self.entries.append(
            {
                "type": kind,
                "uuid": f"{self.session}-{number}",
                "sessionId": self.session,
                "cwd": self.folder,
                "gitBranch": "refunds",
                "timestamp": (self.start + timedelta(minutes=number)).isoformat(),
                "message": {"role": kind, "content": content},
            }
        )
        return self

    def user(self, text):
        return self._add("user", text)

    def reply(self, text):
        return self._add("assistant", [{"type": "text", "text": text}])

    def tool(self, name, output="ok", failed=False, **arguments):
        id = f"call-{len(self.entries)}"
        self._add("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        return self._add("user", [result])

    def edit(self, path, output="ok", failed=False):
        return self.tool("Edit", output, failed, file_path=f"{self.folder}/{path}")

    def run(self, command, output="ok", failed=False):
        return self.tool("Bash", output, failed, command=command)

    def write(self, folder):
        path = folder / f"{self.session}.jsonl"
        path.write_text("".join(json.dumps(entry) + "\n" for entry in self.entries))
        return path

    def ingest(self, store, folder, project="kite"):
        scope = {"user": "ana", "project": project}
        return ingest(store, [self.write(folder)], scope, consolidate=False)


def refund_work(session="s1", day=1):
    todos = [
        {"content": "Round refunds", "status": "completed"},
        {"content": "Document the rounding", "status": "pending"},
    ]
    return (
        Transcript(session, day)
        .user("Refunds are a cent off, please round them half up")
        .tool("TodoWrite", todos=todos)
        .edit("src/billing.py")
        .run("pytest tests/test_refund.py", "Exit code 1\nKeyError: 'cents' in refund_total", True)
        .edit("src/money.py")
        .run("pytest -q | tail -3", "4 passed")
        .run('git commit -am "Round refunds"', "[refunds 4be1c0d] Round refunds\n 2 files changed")
        .reply("Refunds now round half up.")
    )
