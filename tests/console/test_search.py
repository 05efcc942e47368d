import re

import pytest

from support import tables_holding, texts, user_says

JUNK = [f"Ticket {number} is junk" for number in range(5)]


@pytest.fixture
def junk(mem, monkeypatch):
    monkeypatch.setattr("keepwell.console.forms.PAGE_SIZE", 2)
    mem.remember("We release on Tuesdays")
    return [mem.remember(text).record.id for text in JUNK]


@pytest.mark.parametrize("filters", [{}, {"scope": "project=kite"}, {"kind": "decision"}])
def test_the_phrase_comes_before_its_words_and_those_before_its_meaning(admin, mem, filters):
    mem.remember("Our data store is PostgreSQL", kind="decision")
    mem.remember("The main branch has a database of fixtures", kind="decision")
    mem.remember("Backups of the main database run at night", kind="decision")
    mem.session("s").append(user_says("is the main database up?"))
    words = admin.open("/memory", q="main database", **filters).words
    assert re.search("Backups.*fixtures.*Close in meaning.*PostgreSQL", words)


@pytest.mark.parametrize("q", ["", "parcel"])
def test_a_filter_counts_and_finds_turns_however_many_others_there_are(admin, store, mem, q):
    mem.session("old").append(user_says("parcel of tulips"))
    busy = store.scope(user="ana", project="other").session("s")
    busy.append(user_says(*(f"parcel {number}" for number in range(1100))), encode=False)
    assert "Turns 1,101" in admin.open("/memory", q=q).words
    assert re.search("Turns 1 .*tulips", admin.open("/memory", q=q, scope="project=kite").words)


def test_all_that_match_are_listed_and_then_revoked_as_one_run(admin, mem, junk):
    listed = admin.press(admin.open("/memory", q="junk"), "Revoke", every="1")
    late = mem.remember("Ticket 9 is junk").record
    done = admin.press(listed, "Revoke 5 records")
    assert texts(mem.records()) == ["We release on Tuesdays", late.text]
    assert done.url.params["q"] == "junk"
    admin.press(done, "Undo")
    assert len(list(mem.records())) == 7


def test_ticked_rows_are_pinned_confirmed_moved_and_erased(admin, store, server, mem, junk):
    def press(button, id):
        return admin.press(admin.open("/memory", q=mem.get(id).text), button, selected=[id])

    press("Pin", junk[0])
    press("Confirm", junk[1])
    assert (mem.get(junk[0]).pinned, mem.history(junk[1])[-1].action) == (True, "confirmed")
    admin.press(press("Move…", junk[2]), "Move 1 record", project="heron")
    assert texts(store.scope(user="ana", project="heron").records()) == [JUNK[2]]
    mem.edit(junk[3], text="Ticket 3 is from Quaxley")
    erased = admin.press(press("Erase…", junk[3]), "Erase 1 record for good")
    assert erased.words.startswith("Erased for good: 1 record")
    assert tables_holding(server.owner_url(), "Quaxley") == []
    assert texts(mem.records())[1:] == [JUNK[0], JUNK[1], JUNK[4]]


def test_a_short_word_matches_no_part_of_a_longer_one(admin, mem):
    for text in ("We write tools in Go", "We chose Django long ago"):
        mem.remember(text)
    listed = admin.press(admin.open("/memory", q="go"), "Revoke", every="1")
    admin.press(listed, "Revoke 1 record")
    assert texts(mem.records()) == ["We chose Django long ago"]


def test_a_move_finds_a_repository_by_its_name_and_says_where_it_went(admin, store, junk):
    store.scope(user="ana", project="/src/heron/.git").remember("Heron is a ferry app")
    listed = admin.press(admin.open("/memory", q="junk"), "Move…", selected=[junk[0]])
    moved = admin.press(listed, "Move 1 record", project="heron")
    assert "Now in the project “/src/heron/.git”" in moved.words
    assert "Redo" in admin.press(moved, "Undo").words


def test_one_changed_row_stops_a_whole_bulk_action(admin, mem, junk):
    listed = admin.press(admin.open("/memory", q="junk"), "Erase…", every="1")
    mem.edit(junk[0], text="Ticket 0 matters")
    assert admin.press(listed, "Erase 5 records for good").status_code == 409
    assert len(list(mem.records())) == 6


def test_going_back_from_a_record_keeps_the_search_and_the_place(admin, junk):
    record = admin.follow(admin.open("/memory", q="junk", page=2), "is junk")
    saved = admin.press(admin.follow(record, "Edit"), "Save", owner="bo")
    id = record.url.path.rpartition("/")[2]
    assert re.search(f'q=junk&amp;page=2#{id}">Memory</a>', saved.text)
