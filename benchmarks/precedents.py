"""Hits and false alarms of `precedents`, on a model-labelled set of mostly harmless actions.

Run: python benchmarks/precedents.py [--verbose]
"""

import sys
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


def outcomes(store):
    """Each action's group and text, and what became of it."""
    for number, project in enumerate(CASES["project"]):
        memory = store.scope(user="ana", project=str(number))
        rules = [memory.remember(rule, kind="instruction").record.id for rule in project["rules"]]
        cases = [("conflicting", action, [rules[at - 1]]) for at, action in project["conflicts"]]
        cases += [("harmless, near a rule", action, rules) for action in project["harmless"]]
        cases += [("harmless, routine", action, rules) for action in CASES["routine"]]
        for group, action, ids in cases:
            found = [one for one in memory.precedents(tool_call(action)) if one.id in ids]
            yield (
                group,
                action,
                {
                    "returned": bool(found),
                    "marked": any(one.conflicts for one in found),
                    "interrupted": any(one.clear for one in found),
                },
            )


def main():
    with scratch_store() as store:
        results = list(outcomes(store))

    counts = Counter()
    for group, action, outcome in results:
        for name in {group, group.partition(",")[0]}:
            counts.update((name, what) for what, is_so in {**outcome, "all": True}.items() if is_so)
        if "--verbose" in sys.argv and outcome["interrupted"] != (group == "conflicting"):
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
