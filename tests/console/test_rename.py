import re

from support import texts

NAMES = {"old": "Beacon", "new": "Harbor"}


def test_a_row_that_is_unticked_or_in_another_project_is_left_out(admin, store, mem):
    renamed = mem.remember("Beacon ships weekly").record
    mem.remember("Never say Beacon to customers")
    other = store.scope(user="ana", project="maps")
    other.remember("Beacon Street is closed")
    preview = admin.open("/rename", project="kite", **NAMES)
    assert "2 places will change" in preview.words
    admin.press(preview, "Apply", selected=[renamed.id])
    assert texts(mem.records()) == ["Harbor ships weekly", "Never say Beacon to customers"]
    assert texts(other.records()) == ["Beacon Street is closed"]


def test_a_row_stays_unticked_through_a_new_preview_and_a_stale_apply(admin, mem):
    renamed = mem.remember("Beacon ships weekly").record
    mem.remember("Beacon Street is closed")
    preview = admin.press(admin.open("/rename", **NAMES), "Preview", selected=[renamed.id])
    mem.confirm(renamed.id)
    admin.press(admin.follow(admin.press(preview, "Apply"), "Look again"), "Apply")
    assert texts(mem.records()) == ["Harbor ships weekly", "Beacon Street is closed"]


def test_a_name_corrected_after_the_preview_is_previewed_and_not_applied(admin, mem):
    mem.remember("Beacon ships weekly")
    again = admin.press(admin.open("/rename", old="Beacon", new="Harbr"), "Apply", new="Harbor")
    assert re.search("nothing was renamed.*BeaconHarbor ships", again.words)
    assert texts(mem.records()) == ["Beacon ships weekly"]


def test_a_record_that_arrives_after_the_preview_stops_it(admin, mem):
    mem.remember("Beacon ships weekly")
    preview = admin.open("/rename", **NAMES)
    mem.remember("Beacon Street is closed")
    assert re.search("nothing was done.*Beacon Street", admin.press(preview, "Apply").words)
    assert "Harbor" not in " ".join(texts(mem.records()))


def test_the_preview_shows_what_would_end_and_all_counts_agree(admin, mem):
    before = ["Harbor ships weekly", "Beacon ships weekly"]
    for text in before:
        mem.remember(text)
    preview = admin.open("/rename", **NAMES)
    assert re.search("2 changes in all.*would end or flag Harbor ships.*superseded", preview.words)
    assert (texts(mem.records()), mem.runs()) == (before, [])
    receipt = admin.press(preview, "Apply")
    assert re.search("also ended 1 record.*2 changes", receipt.words)
    assert "2 changes reversed" in admin.press(receipt, "Undo").words
    assert texts(mem.records()) == before


def test_the_projects_own_label_is_merged_in_the_same_run(admin, store):
    store.scope(user="ana", project="beacon").remember("Beacon ships weekly")
    harbor = store.scope(user="ana", project="harbor")
    offer = admin.open("/rename", **NAMES)
    assert "merge the project “beacon” into “harbor”" in offer.words
    preview = admin.press(offer, "Preview", merge="1")
    assert list(harbor.records()) == []
    receipt = admin.press(preview, "Apply")
    assert texts(harbor.records()) == ["Harbor ships weekly"]
    admin.press(receipt, "Undo")
    assert list(harbor.records()) == []
