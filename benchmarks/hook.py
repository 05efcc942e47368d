"""The whole hook process against `python -c "import json, socket"`, in alternation.

Run: python benchmarks/hook.py
"""

import json
import os
import random
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import keepwell
from keepwell.sessions.project import project_of

ROUNDS, RECORDS, TURNS = 30, 100, 1000
BASELINE = [sys.executable, "-c", "import json, socket"]
KEEPWELL = [sys.executable, "-m", "keepwell"]
PARTS = ["billing", "search", "login", "export", "calendar", "invoice", "upload", "report"]
TROUBLES = ["times out", "drops rows", "logs too much", "needs an index", "leaks memory"]

chance = random.Random(1)


def sentence():
    part, trouble = chance.choice(PARTS), chance.choice(TROUBLES)
    return f"The {part} job {trouble} after about {chance.randrange(10_000)} requests."


def fill(folder):
    with keepwell.connect() as store:
        memory = store.scope(user="ana", project=project_of(folder))
        memory.remember("Answer in British English.", pinned=True)
        memory.remember("We use PostgreSQL as the database.", kind="decision")
        for number in range(RECORDS - 2):
            memory.remember(f"Ticket {number}: {sentence()}")
        for number in range(TURNS // 50):
            turns = [{"role": "assistant", "content": sentence()} for _ in range(50)]
            memory.session(f"earlier-{number}").append(turns)


def timed(command, stdin=""):
    started = time.perf_counter()
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return (time.perf_counter() - started) * 1000, done.stdout


def measure(folder):
    subprocess.run([*KEEPWELL, "install", "claude-code"], check=True, capture_output=True)
    hooks = json.loads((folder / "claude/settings.json").read_text())["hooks"]
    command = shlex.split(hooks["UserPromptSubmit"][0]["hooks"][0]["command"])
    transcript = folder / "transcript.jsonl"

    def hook(event, **fields):
        common = {"session_id": "now", "transcript_path": str(transcript), "cwd": str(folder)}
        return timed(command, json.dumps({**common, "hook_event_name": event, **fields}))

    started = time.perf_counter()
    cold, output = hook("SessionStart", source="startup")
    while "British" not in output:
        if time.perf_counter() - started > 60:
            raise SystemExit(f"The service did not answer: {output}")
        _, output = hook("SessionStart", source="startup")
    print(f"cold: the hook returns in {cold:.0f} ms", end="; ")
    print(f"memory arrives after {time.perf_counter() - started:.1f} s")

    times = {"baseline": [], "prompt": [], "tool call": [], "stop": []}
    briefed = 0
    for number in range(ROUNDS):
        prompt = f"Why is that? {sentence()}"
        runs = {"baseline": timed(BASELINE), "prompt": hook("UserPromptSubmit", prompt=prompt)}
        with transcript.open("a") as file:
            for role, text in (("user", prompt), ("assistant", sentence())):
                entry = {"type": role, "uuid": f"{role}-{number}", "message": {"content": text}}
                print(json.dumps(entry), file=file)
        runs["stop"] = hook("Stop")
        runs["tool call"] = hook("PreToolUse", tool_name="Bash", tool_input={"command": "make"})
        briefed += "additionalContext" in runs["prompt"][1]
        for name, (milliseconds, output) in runs.items():
            if "systemMessage" in output:
                print(f"warning from the {name} hook: {output.strip()}")
            times[name].append(milliseconds)
    baseline = statistics.median(times["baseline"])
    for name, samples in times.items():
        median, slow = statistics.median(samples), statistics.quantiles(samples, n=10)[-1]
        print(f"{name}: median {median:.1f} ms ({median / baseline:.2f}x), p90 {slow:.1f} ms")
    print(f"{briefed} of {ROUNDS} prompts got new memory, from {RECORDS} records and {TURNS} turns")

    [service] = (int(entry.name) for entry in (folder / "home/processes").iterdir())
    time.sleep(20)  # A service that has only just started is waited for longer.
    os.kill(service, signal.SIGSTOP)
    try:
        print(f"hung: the hook gives up after {hook('UserPromptSubmit', prompt='Hi')[0]:.0f} ms")
    finally:
        os.kill(service, signal.SIGCONT)


def main():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o711)
        for setting in ("KEEPWELL_URL", "KEEPWELL_API_KEY", "KEEPWELL_HOOK_WAIT"):
            os.environ.pop(setting, None)
        os.environ.update(
            KEEPWELL_HOME=f"{folder}/home",
            KEEPWELL_USER="ana",
            CLAUDE_CONFIG_DIR=f"{folder}/claude",
        )
        try:
            fill(folder)
            measure(folder)
        finally:
            subprocess.run([*KEEPWELL, "stop"], check=True, capture_output=True)


if __name__ == "__main__":
    main()
