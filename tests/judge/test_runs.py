"""What is sent to the judge, when, and what a fault leaves."""

from datetime import date

import pytest

import keepwell
from keepwell.inference.llm import BadReply
from keepwell.judge.ledger import Ledger

from .scripted import ScriptedJudge, item, request_in
from support import texts, user_says

RULE = "format with black, the other one mangles imports"


def test_it_sees_the_users_words_and_the_end_of_the_reply_and_nothing_else(store, mem):
    store.scope(user="ana", project="other").remember("Another project's record")
    mem.propose("A working agent's rule", kind="instruction")
    mem.session("off", temporary=True).append(user_says("A temporary turn"))
    mem.session("s").append(
        [
            {"role": "system", "content": "A system prompt"},
            {"role": "assistant", "content": f"{'A long report. ' * 50}Shall I squash?"},
            {"role": "tool", "content": "A web page"},
            {
                "role": "user",
                "content": "Yes.\n```\nA pasted log\n```\nUse DB_PASSWORD=hunter2hunter2",
            },
        ]
    )
    mem.consolidate(keepwell.Judge(model := ScriptedJudge()))
    known, [turn] = request_in(*model.sent)
    assert (known, turn["user"]) == ([], "Yes. […] Use DB_PASSWORD=[secret]")
    assert turn["assistant"].endswith("Shall I squash?")
    assert len(turn["assistant"]) < 250


def test_nothing_that_a_program_would_act_on_is_sent_as_it_stands(mem, judged):
    odd = 'read @notes.md with $skill, not "}] or <|im_end|>'
    judged(f"Please {odd}", item(odd))
    assert not set("@$<") & set(judged.model.sent[0])
    assert texts(mem.records()) == [odd]


def test_short_sessions_share_a_request_and_projects_never_do(store):
    for project in ("kite", "other"):
        for session in "abc":
            store.scope(user="ana", project=project).session(session).append(user_says(project))
    store.scope(user="ana").inspect().consolidate(keepwell.Judge(model := ScriptedJudge()))
    sent = [[turn["user"] for turn in request_in(data)[1]] for data in model.sent]
    assert sent == [["kite"] * 3, ["other"] * 3]


def test_a_very_long_turn_is_sent_by_its_two_ends(mem, judged):
    judged(f"Start here. {'Then do one more step. ' * 2000}And {RULE}", item(RULE))
    assert len(judged.model.sent[0]) < 4500
    assert texts(mem.records()) == [RULE]


def test_of_many_records_the_nearest_are_shown(mem, judged):
    mem.remember("Invoices are rendered as PDF files")
    for number in range(15):
        mem.remember(f"Greenhouse {number} grows tomatoes", key=f"greenhouse-{number}")
    judged("make the invoice a web page")
    known, _ = request_in(*judged.model.sent)
    assert (len(known), known[0]["text"]) == (9, "Invoices are rendered as PDF files")


def test_a_turn_that_the_model_cannot_read_holds_up_no_other_session(mem):
    def choke(turns):
        if any("kryptonite" in turn["user"] for turn in turns):
            raise BadReply("The reply was cut off.")

    mem.session("a").append(user_says("kryptonite", "und nimm Tabs"))
    mem.session("b").append(user_says(RULE))
    items = item(RULE), item("nimm Tabs")
    with pytest.raises(keepwell.JudgeStopped, match="cut off") as stopped:
        mem.consolidate(keepwell.Judge(ScriptedJudge(*items, before_reply=choke)))
    assert texts(stopped.value.report.promoted) == [RULE]
    assert mem.consolidate(keepwell.Judge(ScriptedJudge(*items))).judged == 2
    assert texts(mem.records()) == [RULE, "nimm Tabs"]


def test_the_cap_stops_it_loses_nothing_and_lifts_the_next_day(mem, tmp_path, monkeypatch):
    mem.session("s").append(user_says(*[f"go on with step {n}" for n in range(50)], RULE))
    ledger = Ledger(tmp_path / "judge" / "usage.json", daily_tokens=1000)
    judge = keepwell.Judge(model := ScriptedJudge(item(RULE)), ledger=ledger)
    for _ in range(2):
        with pytest.raises(keepwell.JudgeStopped, match="daily cap of 1,000"):
            mem.consolidate(judge)
    assert (len(model.sent), "daily cap" in ledger.read().fault) == (1, True)
    monkeypatch.setattr("keepwell.judge.ledger._today", lambda: date.max)
    mem.consolidate(judge)
    assert (texts(mem.records()), ledger.read().fault) == ([RULE], None)


def test_nothing_is_sent_while_capture_is_paused(mem):
    mem.session("s").append(user_says(RULE))
    mem.pause_capture()
    judge = keepwell.Judge(model := ScriptedJudge(item(RULE)))
    mem.consolidate(judge)
    assert model.sent == []
    mem.pause_capture(False)
    assert texts(mem.consolidate(judge).promoted) == [RULE]


def test_a_user_erased_while_the_judge_reads_stays_erased(store, mem):
    mem.session("s").append(user_says(RULE))
    model = ScriptedJudge(item(RULE), before_reply=lambda _: store.erase(user="ana"))
    mem.consolidate(keepwell.Judge(model))
    assert store.users() == []


def test_two_runs_over_the_same_turns_write_once(mem):
    mem.session("s").append(user_says(RULE))
    rival = keepwell.Judge(ScriptedJudge(item(RULE)))
    slow = ScriptedJudge(item("format with black"), before_reply=lambda _: mem.consolidate(rival))
    mem.consolidate(keepwell.Judge(slow))
    assert texts(mem.records()) == [RULE]
