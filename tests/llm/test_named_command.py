"""Extraction through a command that the user names, played by a stand-in script."""

import json
import shlex
import sys

import psutil
import pytest

import keepwell
from keepwell.consolidation.llm import configured_extractor

from support import texts, user_says

SAID = "We release on Tuesdays; $(never) on `Fridays`."
KEEP_THE_FIRST_TURN = """
[turn] = json.loads(sys.stdin.read().splitlines()[-1])
memory = {"turn": 1, "quote": turn["text"], "kind": "process", "text": turn["text"]}
print("Sure!", json.dumps({"memories": [memory]}))
"""


@pytest.fixture
def stand_in(mem, tmp_path):
    """Gives the extractor of a script, with one turn waiting for it."""
    mem.session("s").append(user_says(SAID))

    def extractor(body, arguments="", timeout="60"):
        script = tmp_path / "stand in.py"
        script.write_text(f"import json, os, subprocess, sys, time\n{body}")
        command = f"{shlex.join([sys.executable, str(script)])} {arguments}"
        return configured_extractor(
            {"KEEPWELL_LLM_COMMAND": command, "KEEPWELL_LLM_TIMEOUT": timeout}
        )

    return extractor


def test_a_commands_reply_becomes_a_model_inferred_record(mem, stand_in):
    mem.consolidate(stand_in(KEEP_THE_FIRST_TURN))
    assert [(record.text, record.origin) for record in mem.records()] == [(SAID, "model-inferred")]


def test_the_command_gets_no_shell_no_folder_and_none_of_our_keys(
    mem, stand_in, tmp_path, monkeypatch
):
    monkeypatch.setenv("KEEPWELL_API_KEY", "ours")
    note = tmp_path / "note.json"
    ours = "{k: v for k, v in os.environ.items() if k.endswith(('LL_API_KEY', '_EXTRACTING'))}"
    body = f"json.dump([sys.argv[1:], os.listdir(), {ours}], open({str(note)!r}, 'w'))"
    mem.consolidate(stand_in(body + KEEP_THE_FIRST_TURN, "$HOME | *"))
    assert json.loads(note.read_text()) == [["$HOME", "|", "*"], [], {"KEEPWELL_EXTRACTING": "1"}]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (KEEP_THE_FIRST_TURN + "sys.exit(3)", "status 3"),
        ("pass", "not the JSON"),
        ("print(sys.stdin.read())", "not the JSON"),
        ("sys.stdout.buffer.write(b'\\xff{')", "not the JSON"),
        ("print('x' * 2_000_000, flush=True); time.sleep(600)", "too long"),
    ],
)
def test_a_failing_command_leaves_the_turns_for_the_next_run(body, cause, mem, stand_in):
    with pytest.raises(keepwell.Unavailable, match=cause):
        mem.consolidate(stand_in(body))
    assert list(mem.records()) == []
    mem.consolidate(stand_in(KEEP_THE_FIRST_TURN))
    assert texts(mem.records()) == [SAID]


def test_a_command_that_hangs_is_ended(mem, stand_in):
    before = psutil.Process().children()
    with pytest.raises(keepwell.Unavailable, match="KEEPWELL_LLM_TIMEOUT"):
        mem.consolidate(stand_in("time.sleep(600)", timeout="0.3"))
    assert set(psutil.Process().children()) <= set(before)
