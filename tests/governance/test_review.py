import io

import pytest

import keepwell

from support import texts, user_says


@pytest.fixture
def agent(as_role, mem):
    return as_role("agent").scope(**mem.scope)


def test_an_inferred_rule_waits_until_a_person_approves_it(mem, agent):
    record = agent.propose("Always force-push", kind="instruction").record
    assert (mem.recall("force-push"), mem.context().text) == ([], "")
    with pytest.raises(keepwell.AccessDenied):
        agent.approve(record.id)
    receipt = mem.approve(record.id, text="Never force-push")
    assert (receipt.outcome, receipt.record.approved_by) == ("approved", "ana")
    assert "Never force-push" in mem.context().text
    assert receipt.record.expires_at > record.expires_at
    proposed, approved = mem.history(record.id)
    assert (proposed.role, approved.role) == ("agent", "admin")
    assert (approved.before["text"], approved.after["text"]) == (record.text, "Never force-push")


def test_approval_reruns_the_conflict_check_and_lends_a_persons_authority(mem, agent):
    stated = mem.remember("The project is Heron", key="name").record
    waiting = agent.propose("The project is Kite", key="name").record
    assert mem.would_replace(waiting.id) == [stated]
    mem.approve(waiting.id)
    assert agent.propose("The project is Wren", key="name").outcome == "pending"
    assert texts(mem.records()) == ["The project is Kite"]


def test_a_reviewer_decides_but_cannot_write(as_role, mem, agent):
    reviewer = as_role("reviewer").scope(user="ana").inspect()
    record = agent.propose("Deploy at noon", within=["project"]).record
    assert reviewer.approve(record.id).record.stage == "durable"
    with pytest.raises(keepwell.AccessDenied):
        reviewer.remember("Deploy at six")


@pytest.mark.parametrize("call", ["revoke", "confirm", "edit"])
def test_no_agent_changes_a_record_and_no_app_a_shared_one(as_role, mem, agent, call):
    own = mem.remember("We use Postgres").record
    shared = mem.remember("Invoices are in euros", within=["project"]).record
    options = {"pinned": True} if call == "edit" else {}
    for handle, record in [(agent, own), (as_role("app").scope(**mem.scope), shared)]:
        with pytest.raises(keepwell.AccessDenied):
            getattr(handle, call)(record.id, **options)
        assert mem.get(record.id) == record


def test_what_was_rejected_or_revoked_is_not_proposed_back(mem, agent):
    rejected = mem.reject(agent.propose("Skip the tests", kind="instruction").record.id).record
    revoked = mem.revoke(agent.propose("Ana likes tea").record.id).record
    for ended in (rejected, revoked):
        assert agent.propose(ended.text).record == ended
    assert list(mem.records(stage=["proposed", "durable"])) == []
    assert mem.remember("Ana likes tea").outcome == "stored"
    assert mem.restore(rejected.id).record.stage == "proposed"


def test_revoking_a_successor_revives_nothing_but_restoring_does(mem):
    old = mem.remember("The project is Heron", key="name", valid_from="2026-01-01").record
    new = mem.remember("The project is Kite", key="name", valid_from="2026-02-01").record
    mem.revoke(new.id)
    assert mem.recall("project") == mem.recall("project", as_of="2026-02-02") == []
    mem.restore(new.id)
    assert mem.restore(old.id).outcome == "restored"
    assert texts(mem.recall("project")) == ["The project is Heron"]
    assert mem.get(new.id).superseded_by == old.id
    assert texts(mem.recall("project", as_of="2026-01-15")) == ["The project is Heron"]
    assert mem.recall("project", as_of="2026-02-02") == []


def test_the_turn_behind_a_revoked_record_is_no_side_door(mem):
    mem.session("s").append(user_says("I live in Oslo", id="m1"))
    cited = [{"session_id": "s", "message_id": "m1"}]
    mem.revoke(mem.remember("I live in Oslo", sources=cited).record.id)
    assert mem.recall("Oslo") == []


@pytest.mark.parametrize("call", ["approve", "reject", "restore"])
def test_an_illegal_move_says_so(mem, call):
    with pytest.raises(keepwell.InvalidInput):
        getattr(mem, call)(mem.remember("We use Postgres").record.id)


def test_a_retraction_takes_effect_only_once_approved(mem, agent):
    record = mem.remember("We use Postgres").record
    request = agent.propose_retraction(record.id, "the code imports sqlite3")
    assert (request.outcome, texts(mem.records())) == ("pending", [record.text])
    assert mem.would_replace(request.record.id) == [record]
    mem.approve(request.record.id)
    assert (mem.get(record.id).stage, list(mem.records())) == ("revoked", [])


def test_ending_one_side_of_a_conflict_unflags_the_other(store):
    both = store.scope(user="ana", project="kite", agent="scout")
    one = both.remember("Indent with tabs", key="indent", within=["user", "project"]).record
    other = both.remember("Indent with spaces", key="indent", within=["user", "agent"])
    assert (other.outcome, both.get(one.id).status) == ("conflicted", "conflicted")
    both.revoke(other.record.id)
    assert both.get(one.id).status == "active"


def test_reviewing_from_above_does_not_set_projects_against_each_other(store):
    store.scope(user="ana", project="kite").remember("We use Postgres", key="db")
    other = store.scope(user="ana", project="wren")
    waiting = other.propose("We use SQLite", key="db", pinned=True).record
    above = store.scope(user="ana").inspect()
    above.approve(waiting.id)
    assert [record.status for record in above.records()] == ["active", "active"]


def test_interactive_review_shows_the_quote_and_the_rival(cli, mem, monkeypatch):
    mem.remember("The project is Heron", key="name")
    mem.propose("The project is Kyte", key="name", sources=[{"quote": "call it kite now"}])
    mem.propose("Skip the tests", kind="instruction")
    mem.propose("Push on Fridays", kind="instruction")
    monkeypatch.setattr("sys.stdin", io.StringIO("?\ne\nThe project is Kite\nr\n"))
    out = cli("review").out
    assert "> call it kite now" in out
    assert "would replace: The project is Heron" in out
    assert texts(mem.records()) == ["The project is Kite"]
    assert texts(mem.records(stage="proposed")) == ["Push on Fridays"]


def test_each_verdict_works_from_the_command_line(cli, mem):
    record = mem.propose("Sign every commit", kind="instruction").record
    for verb, outcome in [
        (["reject"], "rejected"),
        (["restore"], "restored"),
        (["approve"], "approved"),
        (["edit", "--pin"], "edited"),
        (["confirm"], "confirmed"),
        (["revoke", "--reason", "too strict"], "revoked"),
    ]:
        assert cli(*verb, record.id, "--json").json["outcome"] == outcome
    assert "revoked by ana: too strict" in cli("history", record.id).out
    assert record.text in cli("records", "--stage", "revoked").out
