"""A judge's model that is elsewhere: requests are written to a folder, and replies read from it."""

import hashlib
import json
from pathlib import Path

_FILE_CHARACTERS = 80_000
_HEADING = """\
This file holds requests for a model, each under a line "=== request NAME ===". The instructions
apply to each. Read every turn, and answer each request as if you had seen no other.

Write the replies to {replies} in this folder, as one JSON object with an entry for each request:
{{"NAME": {{"memories": [...]}}, ...}}

=== instructions ===
{instructions}"""


class FolderModel:
    """A request is named after its turns alone, so one round of replies answers them all."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._answered = sorted(folder.glob("replies-*.json"))
        self._replies: dict[str, object] = {}
        for file in self._answered:
            try:
                self._replies |= json.loads(file.read_bytes())
            except ValueError as error:
                raise SystemExit(f"{file} is not JSON: {error}") from None
        self._instructions = ""
        self.unanswered: list[str] = []

    def complete(self, instructions: str, data: str, schema: dict) -> str:
        turns = data.partition('\n"conversations": ')[2]
        name = hashlib.sha256(turns.encode()).hexdigest()[:12]
        if name in self._replies:
            return json.dumps(self._replies[name])
        self._instructions = instructions
        self.unanswered.append(f"\n=== request {name} ===\n{data}\n")
        return '{"memories": []}'

    def write_requests(self) -> None:
        """Put the unanswered requests in a few files, numbered after those that have replies."""
        self._folder.mkdir(parents=True, exist_ok=True)
        parts = [""]
        for request in self.unanswered:
            if parts[-1] and len(parts[-1]) + len(request) > _FILE_CHARACTERS:
                parts.append("")
            parts[-1] += request
        last = max((int(file.stem.removeprefix("replies-")) for file in self._answered), default=0)
        for number, part in enumerate(parts, last + 1):
            replies = f"replies-{number}.json"
            heading = _HEADING.format(replies=replies, instructions=self._instructions)
            (self._folder / f"requests-{number}.txt").write_text(heading + part, encoding="utf-8")
