"""Judging again what an earlier release extracted."""

import pytest

import keepwell
from keepwell.writing.claim import Claim
from keepwell.writing.pipeline import write

from .scripted import ScriptedJudge, item
from support import texts, user_says

JUNK = "make the button a bit wider"
GOOD = "formatiere mit black"
ASKED = "my locker is number 17"


@pytest.fixture
def extracted(mem):
    """Puts part of a new turn in force, as release 0.1.0 did."""

    def extract(text, said=None):
        session = mem.session(text)
        session.append(user_says(said or text))
        [turn] = session.turns()
        start = turn.text.index(text)
        claim = Claim(
            text=text,
            scope=turn.scope,
            origin=keepwell.Origin.USER_STATED,
            created_from=keepwell.CreatedFrom.EXTRACTION,
            kind="instruction",
            sources=(turn.source((start, start + len(text))),),
        )
        with mem._begin() as tx:
            return write(tx, claim, None).record

    return extract


def test_the_command_previews_then_moves_as_a_run_that_can_be_undone(cli, mem, extracted):
    extracted(JUNK)
    extracted(ASKED, f"Remember that {ASKED}")
    preview = cli("recheck", "--json").json
    assert ([r["text"] for r in preview["doubtful"]], preview["run_id"]) == ([JUNK], None)
    assert texts(mem.records()) == [JUNK, ASKED]
    run_id = cli("recheck", "--yes", "--json").json["run_id"]
    assert (texts(mem.records()), texts(mem.records(stage="proposed"))) == ([ASKED], [JUNK])
    assert JUNK not in mem.context().text
    mem.undo(run_id)
    assert (texts(mem.records()), texts(mem.records(stage="proposed"))) == ([JUNK, ASKED], [])


def test_a_judge_saves_what_it_would_keep(mem, extracted):
    extracted(JUNK)
    extracted(GOOD)
    report = mem.recheck(keepwell.Judge(ScriptedJudge(item(GOOD))))
    assert (report.checked, texts(report.doubtful), report.usage.requests) == (2, [JUNK], 1)


def test_half_of_a_rule_is_doubtful(mem, extracted):
    half, rest = "starte nie Migrationen", "ohne ein Backup"
    extracted(half, f"{half} {rest}")
    judge = keepwell.Judge(ScriptedJudge(item(f"{half} {rest}")))
    assert texts(mem.recheck(judge).doubtful) == [half]


@pytest.mark.parametrize(
    "handle",
    [
        lambda mem, record: mem.edit(record.id, text="make buttons wide"),
        lambda mem, record: mem.edit(record.id, kind="preference"),
        lambda mem, record: mem.confirm(record.id),
        lambda mem, record: mem.remember(record.text, kind="instruction"),
        lambda mem, record: mem.correct("button", "link", apply=True),
        lambda mem, record: (mem.send_to_review([record.id]), mem.approve(record.id)),
    ],
)
def test_what_a_person_has_handled_stays_even_after_the_preview(handle, mem, extracted):
    record = extracted(JUNK)
    handle(mem, record)
    mem.remember("make the footer blue")
    assert mem.recheck().checked == 0
    sent = mem.send_to_review([record.id])
    assert (sent.moved, len(sent.skipped), len(list(mem.records()))) == ([], 1, 2)
