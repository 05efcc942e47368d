"""Flags and overrides follow a record's present words, through edits, corrections and undo."""

import pytest

import keepwell


def statuses(mem):
    return {record.text: record.status for record in mem.records()}


def recalled(mem, query):
    return {hit.text for hit in mem.recall(query)}


def test_editing_one_of_a_flagged_pair_clears_both_until_undone(mem):
    first = mem.remember("I work at Acme").record
    second = mem.remember("I work at Initech").record
    with mem.run("reword") as run:
        run.edit(second.id, text="My wife works at Initech")
    assert set(statuses(mem).values()) == {"active"}

    mem.undo(run.id)
    assert set(statuses(mem).values()) == {"conflicted"}
    mem.revoke(second.id)
    assert mem.get(first.id).status == "active"


def test_a_record_edited_to_another_subject_overrides_nothing_until_undone(store, mem):
    store.scope(user="ana").remember("The billing port is 8080")
    narrow = mem.remember("The billing port is 9090").record
    with mem.run("reword") as run:
        run.edit(narrow.id, text="The search port is 9090")
    assert "The billing port is 8080" in recalled(mem, "billing port")

    mem.undo(run.id)
    assert recalled(mem, "billing port") == {"The billing port is 9090"}


def test_undoing_an_edit_ends_the_override_that_it_made(store, mem):
    store.scope(user="ana").remember("The billing port is 8080")
    narrow = mem.remember("The search port is 9090").record
    with mem.run("reword") as run:
        run.edit(narrow.id, text="The billing port is 9090")
    mem.undo(run.id)
    assert "The billing port is 8080" in recalled(mem, "billing port")


def test_undo_does_not_bring_back_words_that_a_later_statement_contradicts(mem):
    record = mem.remember("The billing port is 8080").record
    with mem.run("reword") as run:
        run.edit(record.id, text="The search port is 8080")
    later = mem.remember("The billing port is not 8080").record
    (skipped,) = mem.undo(run.id).skipped
    assert later.id in skipped.reason
    assert mem.get(record.id).text == "The search port is 8080"


def test_undoing_a_revocation_flags_a_doubt_that_arose_since(mem):
    record = mem.remember("I work at Acme").record
    with mem.run("tidy") as run:
        run.revoke(record.id)
    mem.remember("I work at Initech")
    mem.undo(run.id)
    assert statuses(mem) == {"I work at Acme": "conflicted", "I work at Initech": "conflicted"}


@pytest.mark.parametrize(
    "said",
    [
        ["The project is called Heron", "The project name is Heron"],
        ["I work at Heron", "My employer is Heron"],
    ],
)
def test_a_correction_never_sets_its_own_records_against_each_other(mem, said):
    for text in said:
        mem.remember(text)
    done = mem.correct("Heron", "Osprey", apply=True)
    assert not done.skipped
    assert statuses(mem) == {text.replace("Heron", "Osprey"): "active" for text in said}

    assert not mem.undo(done.run_id).skipped
    assert statuses(mem) == dict.fromkeys(said, "active")


def test_a_corrected_name_does_not_make_an_old_value_beat_a_newer_one(mem):
    old = mem.remember("Heron listens on port 8080").record
    mem.remember("Osprey now listens on port 9090")
    done = mem.correct("Heron", "Osprey", apply=True)
    assert statuses(mem)["Osprey now listens on port 9090"] == "conflicted"

    assert not mem.undo(done.run_id).skipped
    assert mem.get(old.id).holds
    assert len(list(mem.records())) == 2


def test_a_correction_keeps_overrides_and_flags(store, mem):
    store.scope(user="ana").remember("Heron listens on port 8080")
    mem.remember("Heron listens on port 9090")
    mem.remember("Heron uses MySQL")
    mem.remember("Heron uses Postgres")
    mem.correct("Heron", "Osprey", apply=True)
    assert "Osprey listens on port 8080" not in recalled(mem, "Osprey port")
    found = statuses(mem)
    assert found["Osprey uses MySQL"] == found["Osprey uses Postgres"] == "conflicted"


def test_a_corrected_pin_stays_pinned_when_its_words_are_there_already(mem):
    mem.remember("Heron ships on Tuesdays", pinned=True)
    mem.remember("Osprey ships on Tuesdays")
    mem.correct("Heron", "Osprey", apply=True)
    assert [(r.text, r.pinned) for r in mem.records()] == [("Osprey ships on Tuesdays", True)]


def test_an_ordinary_proposal_cannot_carry_a_retraction(mem):
    record = mem.remember("I like tea").record
    with pytest.raises(keepwell.InvalidInput, match="propose_retraction"):
        mem.propose("Use tabs", kind="instruction", metadata={"retracts": record.id})


def test_correcting_a_name_to_itself_is_refused(mem):
    with pytest.raises(keepwell.InvalidInput, match="the same"):
        mem.correct("Heron", "Heron")


def test_a_model_cannot_displace_what_a_person_has_reworded(mem):
    record = mem.propose("The billing port is 8080").record
    mem.edit(record.id, text="The billing port is 9090")
    assert mem.propose("The billing port is 7070").outcome == "pending"
