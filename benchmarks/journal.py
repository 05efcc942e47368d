"""How well the journal and the hand-off tell what real sessions changed.

    python -m benchmarks.journal SESSIONS [OWNER...] [--show]

SESSIONS has a folder of Claude Code or Codex transcripts for each owner. They are ingested in the
order in which they ended, and after each one the hand-off is taken.

The truth is read from the raw transcript with none of Keepwell's code, and from other fields: the
readers look at a tool call's arguments, and this looks at the harness's report of its result.
"""

import argparse
import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keepwell
from benchmarks.scratch import scratch_store
from keepwell.domain.tokens import estimate_tokens
from keepwell.ingest import ingest

_PATCHED = re.compile(r"^[AMD] (.+)$", re.MULTILINE)
_EDITED = re.compile(r"The file (\S+) has been updated|File created successfully at: (\S+)")


def changed_files(entries: list[dict[str, Any]]) -> set[str]:
    """The files that the harness says it wrote."""
    found = set()
    for entry in entries:
        folder = entry.get("cwd") or entries[0].get("payload", {}).get("cwd", "")
        found |= {posixpath.normpath(posixpath.join(folder, p)) for p in _reported(entry)}
    return found


def _reported(entry: dict[str, Any]) -> Iterator[str]:
    result, payload = entry.get("toolUseResult"), entry.get("payload", {})
    if isinstance(result, dict) and "structuredPatch" in result:
        yield result["filePath"]
    if entry.get("type") == "progress":
        yield from ("".join(paths) for paths in _EDITED.findall(json.dumps(entry["data"])))
    output = payload.get("stdout") or payload.get("output")
    if isinstance(output, str) and output.startswith('{"output":"Success. Updated'):
        output = json.loads(output)["output"]
    if isinstance(output, str) and "Success. Updated the following files" in output[:200]:
        yield from _PATCHED.findall(output)


def measure(store: keepwell.Store, owner: Path, *, show: bool) -> Counter[str]:
    memory = store.scope(user=owner.name, project="project")
    transcripts = {
        path: [json.loads(line) for line in path.read_text().split("\n") if line]
        for path in owner.glob("*.jsonl")
    }
    counts: Counter[str] = Counter()
    for path in sorted(transcripts, key=lambda path: _end(transcripts[path])):
        ingest(store, [path], memory.scope, consolidate=False)
        truth = changed_files(transcripts[path])
        session = path.stem[-36:]
        kept = {
            posixpath.join(entry.folder or "", file)
            for entry in memory.journal(session=session)
            for file in (*entry.files, *entry.removed)
        }
        commands = " ".join(one.command or "" for one in memory.session(session).actions())
        by_shell = {file for file in kept - truth if posixpath.basename(file) in commands}
        handoff = memory.context().text
        named = [file for file in truth if posixpath.basename(file) in handoff]
        counts.update(
            {
                "sessions": 1,
                "files": len(truth),
                "found": len(truth & kept),
                "by shell": len(by_shell),
                "invented": len(kept - truth - by_shell),
                "with changes": bool(truth),
                "names one": bool(named),
                "names all": bool(truth) and len(named) == len(truth),
                "named": len(named),
                "tokens": estimate_tokens(handoff),
                "over 300": estimate_tokens(handoff) > 300,
            }
        )
        if show:
            print(f"{path.name}\n{handoff}\nmissed: {truth - kept}\nbeyond: {kept - truth}\n")
    return counts


def _end(entries: list[dict[str, Any]]) -> str:
    return max(str(entry.get("timestamp") or "") for entry in entries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("owners", nargs="*", help="the starts of the folders' names; all if none")
    parser.add_argument("--show", action="store_true", help="print each hand-off and difference")
    arguments = parser.parse_args()
    total: Counter[str] = Counter()
    with scratch_store() as store:
        for owner in sorted(arguments.sessions.iterdir()):
            if owner.name.startswith(tuple(arguments.owners) or ""):
                total.update(measure(store, owner, show=arguments.show))
    print(
        f"{total['sessions']} sessions, of which {total['with changes']} changed files.\n"
        f"Files found: {total['found']} of {total['files']}. Invented: {total['invented']}."
        f" Beyond those, written or removed by a shell command: {total['by shell']}.\n"
        f"The hand-off names a changed file after {total['names one']} sessions, and all of them"
        f" after {total['names all']}; {total['named']} files in all.\n"
        f"It has {total['tokens'] // total['sessions']} tokens on average, and over 300"
        f" {total['over 300']} times."
    )


if __name__ == "__main__":
    main()
