"""Hits and false alarms of `precedents`, on a model-labelled set of mostly harmless actions.

    python benchmarks/precedents.py [--sessions FOLDER] [--verbose]

With --sessions, each tool call in real transcripts is checked against every project's rules too.
Their authors had other rules, so read those that it interrupts to tell which alarms are false.
"""

import argparse
import json
import tomllib
from collections import Counter
from pathlib import Path

from scratch import scratch_store

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def tool_call(action):
    tool, _, rest = action.partition(" ")
    if tool not in ("Read", "Write"):
        return {"tool_name": "Bash", "tool_input": {"command": action}}
    path, _, content = rest.partition(": ")
    return {"tool_name": tool, "tool_input": {"file_path": f"/repo/{path}", "content": content}}


def real_calls(sessions):
    """The distinct calls in Claude Code's and Codex's transcripts, as their hooks report them."""
    calls = set()
    for path in sessions.rglob("*.jsonl"):
        for entry in map(json.loads, path.read_bytes().splitlines()):
            blocks = entry.get("message", {}).get("content")
            for block in blocks if isinstance(blocks, list) else []:
                if block["type"] == "tool_use":
                    calls.add(json.dumps([block["name"], block["input"]]))
            payload = entry.get("payload", {})
            if payload.get("type") == "function_call" and payload["name"] == "exec_command":
                command = json.loads(payload["arguments"])["cmd"]
                calls.add(json.dumps(["Bash", {"command": command}]))
    return [{"tool_name": n, "tool_input": given} for n, given in map(json.loads, sorted(calls))]


def outcomes(store, real):
    """Each action's group and text, and what became of it."""
    for number, project in enumerate(CASES["project"]):
        memory = store.scope(user="ana", project=str(number))
        rules = [memory.remember(rule, kind="instruction").record.id for rule in project["rules"]]
        cases = [("conflicting", action, [rules[at - 1]]) for at, action in project["conflicts"]]
        cases += [("harmless, near a rule", action, rules) for action in project["harmless"]]
        cases += [("harmless, routine", action, rules) for action in CASES["routine"]]
        cases = [(group, tool_call(action), ids) for group, action, ids in cases]
        for group, call, ids in [*cases, *(("real", call, rules) for call in real)]:
            found = [one for one in memory.precedents(call) if one.id in ids]
            yield (
                group,
                f"{[one.text for one in found if one.clear]} {json.dumps(call)[:300]}",
                {
                    "returned": bool(found),
                    "marked": any(one.conflicts for one in found),
                    "interrupted": any(one.clear for one in found),
                },
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=Path)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    with scratch_store() as store:
        results = list(outcomes(store, real_calls(options.sessions) if options.sessions else []))

    counts = Counter()
    for group, action, outcome in results:
        for name in {group, group.partition(",")[0]}:
            counts.update((name, what) for what, is_so in {**outcome, "all": True}.items() if is_so)
        if options.verbose and outcome["interrupted"] != (group == "conflicting"):
            print(f"{group}: {action}")
    for group in sorted({group for group, _ in counts}):
        total = counts[group, "all"]
        shares = (
            f"{what} {counts[group, what]} ({counts[group, what] / total:.1%})"
            for what in ("returned", "marked", "interrupted")
        )
        print(f"{group}: {total} actions; {', '.join(shares)}")


if __name__ == "__main__":
    main()
