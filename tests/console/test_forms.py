"""What you saw is what happens, and it happens once."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import texts


@pytest.fixture
def everything(store):
    return store.scope(user="ana").inspect()


@pytest.mark.parametrize("path", ["/", "/review", "/records/{}"])
def test_a_proposal_that_changed_after_the_page_was_drawn_is_not_approved(admin, mem, path):
    proposal = mem.propose("Always lint first", kind="instruction").record
    page = admin.open(path.format(proposal.id))
    mem.edit(proposal.id, text="Always force-push first")
    refused = admin.press(page, "Approve")
    assert refused.status_code == 409
    assert "Always <del>lint</del><ins>force-push</ins> first" in refused.text
    assert list(mem.records()) == []
    admin.press(admin.follow(refused, "Look again"), "Approve")
    assert texts(mem.records()) == ["Always force-push first"]


def test_an_approval_ends_no_record_that_the_page_did_not_show(admin, mem):
    mem.propose("Always release on Fridays", kind="instruction", key="day")
    page = admin.open("/review")
    mem.remember("We release on Tuesdays", key="day")
    assert re.search("nothing was done.*Tuesdays", admin.press(page, "Approve").words)
    assert texts(mem.records()) == ["We release on Tuesdays"]
    approved = admin.press(admin.open("/review"), "Approve")
    assert "This also ended 1 record: We release on Tuesdays" in approved.words


@pytest.mark.parametrize(
    ("path", "query", "button", "said"),
    [
        ("/review", {}, "Approve", "Approved 1 record"),
        ("/", {}, "Revoke", "Revoked"),
        ("/rename", {"old": "Heron", "new": "Kite"}, "Apply", "Renamed in 1 place"),
        ("/runs/{}", {}, "Undo this run", "Undone"),
    ],
)
def test_a_form_that_is_sent_again_acts_once_and_reports_success(
    admin, mem, everything, path, query, button, said
):
    with mem.run() as run:
        run.remember("Heron ships weekly")
    mem.propose("Always lint first", kind="instruction")
    page = admin.open(path.format(run.id), **query)

    def from_another_tab(_):
        tab = type(admin)(admin.app)
        tab.cookies.update(admin.cookies)
        return tab.press(page, button)

    with ThreadPoolExecutor(2) as threads:
        answers = [*threads.map(from_another_tab, range(2)), admin.press(page, button)]
    assert [answer.words.startswith(said) for answer in answers] == [True] * 3
    assert len(everything.runs()) == 2


def test_a_restore_or_a_save_says_what_else_it_ended_and_can_be_undone(admin, mem):
    old = mem.remember("We release on Mondays", key="day").record
    mem.remember("We release on Tuesdays", key="day")
    page = admin.open(f"/records/{old.id}")
    assert "Restoring it would end We release on Tuesdays" in page.words
    restored = admin.press(page, "Restore")
    assert "Restored. This also ended 1 record: We release on Tuesdays" in restored.words
    admin.press(restored, "Undo")
    assert texts(mem.records()) == ["We release on Tuesdays"]

    other = mem.remember("Bo is away").record
    mem.remember("Cy owns the templates now")
    edit = admin.open(f"/records/{other.id}", edit=1)
    saved = admin.press(edit, "Save", text="Cy owns the templates now")
    assert "Saved. This also ended 1 record" in saved.words


def test_a_project_typed_in_another_case_is_the_one_in_use_and_an_edit_can_move(admin, mem):
    mem.remember("We release on Tuesdays")
    added = admin.press(admin.open("/records/new"), "Remember", text="Bo is away", project="Kite")
    assert "Remembered for the project “kite”" in added.words
    moved = admin.press(admin.follow(added, "Edit"), "Save", project="heron")
    assert re.search("Saved and moved.*Bo is away in force.?project heron", moved.words)
    assert texts(mem.records()) == ["We release on Tuesdays"]
    admin.press(moved, "Undo")
    assert texts(mem.records()) == ["We release on Tuesdays", "Bo is away"]


def test_a_decision_returns_to_its_page_of_the_queue(admin, mem, monkeypatch):
    monkeypatch.setattr("keepwell.console.forms.PAGE_SIZE", 1)
    for rule in ("Always lint first", "Never deploy on Fridays", "Always answer in Welsh"):
        mem.propose(rule, kind="instruction")
    assert "Page 2" in admin.press(admin.open("/review", page=2), "Reject").words


def test_the_queue_counts_conflicts_and_names_a_retraction(admin, mem, disputed):
    older, _ = disputed("We release on Tuesdays", "We release on Fridays")
    mem.propose_retraction(older.id, "the team said so")
    words = admin.open("/review").words
    assert "Waiting 1 Conflicts 1" in words
    assert re.search("Asked to revoke a record: the team said so.*Would revoke We release", words)


def test_a_partial_undo_stays_marked_with_what_remains(admin, mem):
    with mem.run("tidying") as run:
        edited = run.remember("Heron ships weekly").record
        run.remember("Bo owns the templates")
    mem.edit(edited.id, text="Heron ships daily")
    assert "Partly undone: 1 change" in admin.submit(f"/runs/{run.id}/undo").words
    assert re.search("Undo of “Tidying”.*Tidying partly undone", admin.open("/runs").words)
    receipt = admin.open(f"/runs/{run.id}").words
    assert re.search("left alone.*Heron ships daily.*has changed since.*project kite", receipt)
