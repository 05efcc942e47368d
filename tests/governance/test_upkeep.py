import io
from datetime import timedelta

import pytest

import keepwell

from support import tables_holding, texts, user_says


def test_an_overdue_record_is_recalled_as_stale_until_confirmed(store, mem):
    store.policy.apply("expiry.review_days = 1e-11")
    record = mem.remember("We use Postgres", pinned=True).record
    assert "stale" in mem.context().text
    store.policy.apply("")
    confirmed = mem.confirm(record.id).record
    assert (confirmed.status, confirmed.expires_at > record.expires_at) == ("active", True)


def test_confirming_renews_a_records_own_ttl(mem):
    record = mem.confirm(mem.remember("Bo is away", ttl=timedelta(days=2)).record.id).record
    assert record.expires_at - record.last_validated_at == timedelta(days=2)


def test_a_record_goes_stale_when_its_file_changes_or_goes(mem, tmp_path):
    file = tmp_path / "release.md"
    file.write_text("Tuesdays")
    record = mem.remember("We release on Tuesdays", sources=[{"path": file}]).record
    file.write_text("Tuesdays")
    assert mem.maintain().stale == []
    for change in (lambda: file.write_text("Fridays"), file.unlink):
        change()
        assert texts(mem.maintain().stale) == [record.text]
        assert mem.get(record.id).status == "stale"
        mem.confirm(record.id)
        assert mem.maintain().stale == []


def test_a_stale_flag_does_not_keep_an_import_from_being_undone(mem, tmp_path):
    file = tmp_path / "release.md"
    file.write_text("Tuesdays")
    with mem.run("import") as run:
        record = run.remember("We release on Tuesdays", sources=[{"path": str(file)}]).record
    file.unlink()
    assert mem.maintain().stale
    assert mem.undo(run.id).reversed == [record.id]


def test_archival_has_a_dry_run_spares_rules_and_can_be_undone(store, mem, cli):
    mem.remember("The logo is green")
    mem.remember("The customer is a ferry company", pinned=True)
    mem.remember("Sign every commit", kind="instruction")
    assert mem.maintain().archived == []
    store.policy.apply("expiry.archive_days = 1e-11")
    assert "archived: The logo is green" in cli("maintain", "--dry-run").out
    assert len(list(mem.records())) == 3
    report = mem.maintain()
    assert texts(report.archived) == ["The logo is green"]
    assert "The logo is green" not in texts(mem.recall("logo"))
    mem.undo(report.run_id)
    assert len(list(mem.records())) == 3


def test_erasure_leaves_the_users_text_in_no_table_and_others_untouched(store, server, as_role):
    zed, bo = (store.scope(user=user, project="kite") for user in ("zedekiah", "bo"))
    messages = user_says("I always keep my wombat in Hobart.", id="m1")
    with zed.run("wombat chores"):
        zed.session("wombat").append(messages)
        record = zed.remember("The wombat is called Al", metadata={"pet": "wombat"}).record
        zed.edit(record.id, text="The pet is called Al", reason="no wombat")
        zed.remember("The mascot is a wombat", within=["project"])
        zed.blocks.create("pets", "one wombat")
    kept = bo.propose("The logo is green", within=["project"]).record
    zed.approve(kept.id, reason="the wombat likes it")
    assert "The mascot is a wombat" in texts(bo.recall("mascot"))
    assert zed.recall("wombat")

    with pytest.raises(keepwell.AccessDenied):
        as_role("agent").erase(user="zedekiah")
    erasure = as_role("app", user="zedekiah").erase(user="zedekiah")
    assert (erasure.turns, erasure.blocks, erasure.records >= 2) == (1, 1, True)
    assert zed.session("wombat").append(messages).deleted == 1
    store.erase(user="zedekiah")
    assert texts(bo.recall("mascot")) == [kept.text]
    store.close()
    assert tables_holding(server.owner_url(), "wombat") == []
    assert tables_holding(server.owner_url(), "zedekiah") == []


def test_erasing_from_the_command_line_needs_a_yes(cli, mem, monkeypatch):
    mem.remember("We use Postgres")
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert cli("erase", "--user", "ana").status == 1
    assert cli("erase", "--user", "ana", "--yes", "--json").json["records"] == 1


def test_while_paused_no_scope_of_the_user_stores_a_turn(store, mem):
    mem.session("s").append(user_says("before"))
    store.scope(user="ana", agent="scout").pause_capture()
    assert mem.capture_paused()
    with pytest.raises(keepwell.PolicyError, match="paused"):
        mem.session("s").append(user_says("during"))
    store.scope(user="bo").session("s").append(user_says("another user"))
    mem.pause_capture(False)
    mem.session("s").append(user_says("after"))
    assert [turn["text"] for turn in mem.export()["turns"]] == ["before", "after"]


def test_the_audit_finds_each_fault_and_fails_at_the_chosen_severity(store, mem, cli, tmp_path):
    mem.remember("The logo is green")
    assert (cli("audit", "--fail-on", "low").status, mem.audit().findings) == (0, [])

    bo = store.scope(user="bo", project="kite", agent="scout")
    bo.propose("<b>Lunch</b> is at noon")
    bo.propose("Skip the tests", kind="instruction")
    bo.remember("Invoices are in euros", within=keepwell.GLOBAL)
    bo.remember("Staging is slow", within=["project"])
    store.policy.apply("[expiry]\nttl_days = 0\nreview_days = 1e-11")
    bo.remember("Tea is free")
    assert [(finding.code, finding.record.text) for finding in store.audit().findings] == [
        ("no-source", "<b>Lunch</b> is at noon"),
        ("no-expiry", "Tea is free"),
        ("stale", "Tea is free"),
        ("global", "Invoices are in euros"),
        ("shared", "Staging is slow"),
        ("waiting", "Skip the tests"),
    ]
    assert cli("audit", "--fail-on", "medium").status == 1
    result = cli("audit", "--fail-on", "high", "--html", tmp_path / "audit.html")
    assert result.status == 0
    assert "agent, on every scope: blocks, propose, read" in result.out
    assert "&lt;b&gt;Lunch" in (tmp_path / "audit.html").read_text()
    assert "Lunch" not in cli("audit", "--user", "ana", "--json").out


def test_an_export_holds_the_users_items_and_links_and_nobody_elses(store, mem):
    store.scope(**mem.scope, agent="scout").items.put(("notes",), "a", {"text": "mine"})
    store.scope(user="bo", project="kite").items.put(("notes",), "b", {"text": "theirs"})
    mem.remember("I work at Acme")
    mem.remember("I work at Initech")
    exported = mem.export()
    assert [item["value"] for item in exported["items"]] == [{"text": "mine"}]
    assert [link["kind"] for link in exported["links"]] == ["contradicts"]


def test_another_stores_cache_is_emptied_at_its_next_call_after_an_erasure(
    store, mem, server, api_key
):
    mem.remember("The echidna is called Al")
    with keepwell.connect(server.url(), api_key=api_key) as other:
        assert other.scope(**mem.scope).recall("echidna")
        assert other._resources.indexes.size > 0
        store.erase(user="ana")
        other.whoami()
        assert other._resources.indexes.size == 0
