"""Naming a judge, consent, and the commands and jobs that then use it."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from keepwell.cli.judging import offer_judge
from keepwell.judge import background
from keepwell.judge.settings import current_settings
from keepwell.worker import run_due

from .scripted import item
from support import texts, user_says

RULE = "format with black, the other one mangles imports"
STAND_IN = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
from scripted import ScriptedJudge
print(ScriptedJudge({item(RULE)!r}).complete("", sys.stdin.read(), None))
"""
COMMAND = shlex.join([sys.executable, "-S", "-c", STAND_IN])


@pytest.fixture(autouse=True)
def _forget_the_judge(cli, server):
    yield
    shutil.rmtree(server.home.path / "judge", ignore_errors=True)


@pytest.fixture
def _claude_on_path(tmp_path, monkeypatch):
    (tmp_path / "claude").touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")


def test_ingest_uses_the_judge_once_one_is_named_and_not_after_none(cli, mem, tmp_path):
    chat = tmp_path / "chat.json"
    chat.write_text(json.dumps(user_says(f"Fix the page, and {RULE}")))
    assert cli("judge", "--json").json["judge"] == "none"
    assert "Sent:" in cli("judge", "--command", COMMAND).err
    shown = cli("ingest", chat, "--project", "kite").out
    assert "The judge read 1 prompt: 1 request" in shown
    assert texts(mem.records()) == [RULE]
    assert "tokens in" in cli("runs").out
    used = cli("judge", "--json").json["today"]
    cli("judge", "none")
    mem.session("later").append(user_says("And now the footer"))
    cli("consolidate")
    assert cli("judge", "--json").json["today"] == used != {}


def test_a_fault_is_shown_until_the_turns_have_been_read(cli, mem):
    mem.session("s").append(user_says(RULE))
    cli("judge", "--command", "false")
    failed = cli("consolidate")
    assert (failed.status != 0, "status 1" in failed.err) == (True, True)
    assert "status 1" in cli("judge").out
    cli("judge", "--command", COMMAND)
    assert RULE in cli("consolidate").out
    assert cli("judge", "--json").json["fault"] is None


def test_the_worker_uses_the_judge(cli, store, mem):
    mem.session("s").append(user_says(RULE))
    cli("judge", "--command", COMMAND)
    run_due(store, at=None)
    assert [(r.text, r.metadata["judge"]) for r in mem.records()] == [(RULE, "command")]


def test_the_background_judge_waits_for_quiet_and_tries_again_after_a_fault(cli, mem):
    now = [0.0]
    judge = background.BackgroundJudge(lambda: now[0])
    cli("judge", "--command", "false")
    mem.session("s").append(user_says(RULE))
    judge.heard(mem, "kite")
    assert judge.tick() == []
    now[0] += background.QUIET_SECONDS
    assert [report.judged for report in judge.tick()] == [0]
    cli("judge", "--command", COMMAND)
    assert judge.tick() == []
    now[0] += background.RETRY_SECONDS
    assert [texts(report.promoted) for report in judge.tick()] == [[RULE]]
    assert not judge.is_waiting


def test_the_background_judge_reads_at_a_conversations_end_or_after_many_prompts(cli, mem):
    judge = background.BackgroundJudge(lambda: 0.0)
    cli("judge", "--command", COMMAND)
    for _ in range(background.MANY_PROMPTS):
        assert judge.tick() == []
        judge.heard(mem, "kite")
    assert len(judge.tick()) == 1
    judge.ended(mem, "kite")
    assert len(judge.tick()) == 1


def test_unreadable_settings_do_not_stop_the_background_service(cli, mem, server):
    cli("judge", "--command", COMMAND)
    (server.home.path / "judge/settings.json").write_text("{")
    judge = background.BackgroundJudge()
    judge.ended(mem, "kite")
    assert (judge.tick(), judge.is_waiting) == ([], False)
    assert "settings.json cannot be read" in cli("judge").err


def test_an_endpoints_key_is_private_and_goes_to_no_other_host(cli, server, monkeypatch):
    monkeypatch.setenv("KEEPWELL_JUDGE_KEY", "for-the-first")
    shown = cli("judge", "http://127.0.0.1:1/v1", "--model", "tiny", "--json")
    monkeypatch.delenv("KEEPWELL_JUDGE_KEY")
    assert "for-the-first" not in shown.out + shown.err
    assert (server.home.path / "judge/settings.json").stat().st_mode & 0o077 == 0
    assert current_settings().key == "for-the-first"
    monkeypatch.setenv("KEEPWELL_JUDGE", "http://127.0.0.1:2/v1")
    assert current_settings().key is None
    monkeypatch.delenv("KEEPWELL_JUDGE")
    cli("judge", "http://127.0.0.1:2/v1", "--model", "tiny")
    assert current_settings().key is None


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["claud"], "claude-code, codex, none"),
        (["http://127.0.0.1:1/v1"], "--model"),
        (["--command", "no-such-program"], "not a program"),
        (["--model", "tiny"], "needs a judge"),
    ],
)
def test_a_judge_that_cannot_work_is_not_saved(arguments, advice, cli):
    assert advice in cli("judge", *arguments).err
    assert current_settings().judge is None


@pytest.mark.usefixtures("_claude_on_path")
@pytest.mark.parametrize(
    ("is_terminal", "typed", "chosen"),
    [(True, "y\n", "claude-code"), (True, "\n", "none"), (False, "y\n", None)],
)
def test_install_offers_it_once_and_only_a_persons_yes_names_it(
    is_terminal, typed, chosen, monkeypatch, capsys
):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: is_terminal)
    monkeypatch.setattr(sys.stdin, "readline", lambda: typed)
    offer_judge("openclaw", "claude-code")
    assert "Anthropic" in capsys.readouterr().out
    assert current_settings().judge == chosen
    offer_judge("claude-code")
    assert bool(capsys.readouterr().out) == (chosen is None)
