import io

import pytest

import keepwell
from keepwell.admin.mentions import rewritten

from support import texts, user_says


def test_a_runs_receipt_lists_its_writes_and_undo_reverses_them(mem):
    mem.remember("The project is Heron", key="name")
    logo = mem.remember("The logo is green").record
    with mem.run("bad import") as run:
        new = mem.remember("The project is Kite", key="name").record
        run.propose("Skip the tests", kind="instruction")
        mem.revoke(logo.id)
    outside = mem.remember("Lunch is at noon").record
    assert (new.run_id, outside.run_id) == (run.id, None)
    actions = [write.action for write in run.receipt.writes]
    assert actions == ["replaced", "superseded", "proposed", "revoked"]

    report = mem.undo(run.id)
    assert (len(report.reversed), report.skipped) == (4, [])
    assert texts(mem.records()) == ["The project is Heron", logo.text, outside.text]
    assert list(mem.records(stage="proposed")) == []
    with pytest.raises(keepwell.InvalidInput, match="already undone"):
        mem.undo(run.id)
    mem.undo(report.run_id)
    assert texts(mem.records()) == [new.text, outside.text]


def test_undo_reports_what_has_changed_since_and_leaves_it(mem):
    mem.remember("The project is Heron", key="name")
    port = mem.remember("The port is 80", key="port").record
    with mem.run() as run:
        mem.remember("The project is Kite", key="name")
        mem.revoke(port.id)
        mem.remember("The logo is green")
    mem.remember("The project is Wren", key="name")
    mem.remember("The port is 443", key="port")
    report = mem.undo(run.id)
    assert (len(report.reversed), len(report.skipped)) == (1, 3)
    assert texts(mem.records()) == ["The project is Wren", "The port is 443"]


def test_a_run_is_its_users_alone_and_no_agent_undoes_it(store, mem, as_role):
    with mem.run() as run:
        mem.remember("We use Postgres")
        assert store.scope(user="bo", project="kite").remember("Tea").record.run_id is None
    with pytest.raises(keepwell.NotFound):
        store.scope(user="bo", project="kite").undo(run.id)
    with pytest.raises(keepwell.AccessDenied):
        as_role("agent").scope(**mem.scope).undo(run.id)


def test_a_rename_is_found_fixed_and_undone_across_five_agents(store, mem, cli, monkeypatch):
    agents = [store.scope(**mem.scope, agent=f"agent{number}") for number in range(5)]
    for agent in agents:
        agent.remember("You work on Heron", pinned=True)
        agent.blocks.create("notes", "deploy heron-api first", read_only=True)
    mem.session("s").append(user_says("how is Heron doing?"))
    store.scope(user="bo", project="kite").remember("Heron is late")
    kinds = [found["kind"] for found in cli("search", "heron", "--json").json]
    assert kinds == ["pin"] * 5 + ["block"] * 5 + ["turn"]

    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert "+ You work on Kite" in cli("correct", "Heron", "Kite").out
    assert "Heron" in agents[0].context().text
    run_id = cli("correct", "Heron", "Kite").out.split()[-1]
    for agent in agents:
        assert "heron" not in agent.context().text.lower()
        assert agent.blocks.get("notes").value == "deploy kite-api first"
    assert texts(store.scope(user="bo", project="kite").records()) == ["Heron is late"]
    assert "10 changes" in cli("runs", run_id).out

    assert cli("undo", run_id, "--json").json["skipped"] == []
    assert [mention.kind for mention in mem.search("heron")] == kinds


def test_a_correction_leaves_the_record_of_the_rename_itself(mem):
    mem.remember("Heron was renamed to Kite")
    plan = mem.correct("Heron", "Kite", apply=True)
    assert (plan.changes, len(plan.skipped), plan.run_id) == ([], 1, None)


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("HERON_URL, heron.py, Theron", "Heron", "Kite", "KITE_URL, kite.py, Theron"),
        ("Kite and Kite Pro", "Kite", "Kite Pro", "Kite Pro and Kite Pro"),
        ("we use c++ here", "c++", r"\1", r"we use \1 here"),
        ("苍鹭项目", "苍鹭", "风筝", "风筝项目"),
    ],
)
def test_a_correction_changes_whole_names_in_their_own_case(text, old, new, expected):
    assert rewritten(text, old, new) == expected


def test_merged_projects_are_one_under_either_name_until_undone(store, cli):
    old, new = (store.scope(user="ana", project=name) for name in ("heron", "kite"))
    said = user_says("the ferry is late", id="m1")
    old.session("s").append(said)
    old.remember("The port is 80", key="port")
    old.remember("The logo is green")
    new.remember("The port is 443", key="port")
    assert cli("project", "merge", "heron", "kite", "--json").json["run_id"] is None
    assert texts(new.records()) == ["The port is 443"]

    run_id = cli("project", "merge", "heron", "kite", "--yes", "--json").json["run_id"]
    assert cli("project", "list", "--json").json == ["kite"]
    assert old.session("s").append([*said, *user_says("now it is here")]).added == 1
    assert texts(new.session("s").turns()) == ["the ferry is late", "now it is here"]
    assert texts(old.records()) == texts(new.records()) == ["The logo is green", "The port is 443"]
    assert new.recall("ferry")[0].text == "the ferry is late"
    assert old.remember("Tea is free").record.scope == new.scope

    assert cli("undo", run_id, "--json").json["skipped"] == []
    assert texts(old.records()) == ["The port is 80", "The logo is green"]
    assert texts(new.records()) == ["The port is 443", "Tea is free"]
