"""Each setting has an effect. Those of screening and conflicts are tested with them."""

import tomllib
from datetime import timedelta

import pytest

import keepwell
from keepwell.domain.policy import DEFAULT_SOURCE, Policy

from support import texts, user_says

A_MOMENT = 1e-11  # In days: about a microsecond.


def test_the_default_has_nine_sections_and_round_trips_through_the_cli(cli, mem, tmp_path):
    shown = cli("policy", "show").out
    assert list(tomllib.loads(shown)) == list(Policy.model_fields)
    assert len(Policy.model_fields) == 9
    (tmp_path / "policy.toml").write_text(shown, encoding="utf-16")
    assert cli("policy", "check", tmp_path / "policy.toml").status == 0
    assert mem.remember("We use Postgres").policy_version == 1
    assert cli("policy", "apply", tmp_path / "policy.toml", "--json").json["version"] == 2
    receipt = mem.remember("Lunch is at noon")
    assert receipt.policy_version == mem.history(receipt.record.id)[0].policy_version == 2


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("[expiry]\nttl_dys = 3", "expiry.ttl_dys"),
        ("[expirey]\nttl_days = 3", "expirey"),
        ("[expiry]\nttl_days = 'soon'", "expiry.ttl_days"),
        ("[expiry]\nttl_days = -1", "expiry.ttl_days"),
        ("[promotion]\nskip_review = ['user']", "promotion.skip_review"),
        ("[promotion]\nreview_inferred_kinds = ['instructoin']", "instructoin"),
        ("[scopes]\ndrop_labels = ['user']", "scopes.drop_labels"),
        ("expiry = 3", "expiry"),
        ("[expiry\n", "line 1"),
    ],
)
def test_a_mistake_is_refused_by_name(store, source, named):
    with pytest.raises(keepwell.InvalidInput, match=named):
        store.policy.apply(source)
    assert store.policy.show().source == DEFAULT_SOURCE


def test_only_an_admin_applies_a_policy(as_role):
    with pytest.raises(keepwell.AccessDenied):
        as_role("app").policy.apply("")


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("kinds.allowed = ['decision']", {}),
        ("kinds.pin_tokens = 5", {"pinned": True}),
        ("forbidden.phrases = ['POSTGRES']", {}),
        ("provenance.cite_for_origins = ['user-stated']", {}),
        ("provenance.cite_for_kinds = ['fact']", {}),
        ("scopes.allow_global = false", {"within": keepwell.GLOBAL}),
    ],
)
def test_a_setting_refuses_what_the_default_accepts(store, mem, source, options):
    store.policy.apply(source)
    with pytest.raises(keepwell.PolicyError):
        mem.remember("We use Postgres", **options)
    [refusal] = mem.refusals()
    assert "postgres" not in refusal.reason.lower()
    store.policy.apply("")
    assert mem.remember("We use Postgres", **options).outcome == "stored"


@pytest.mark.parametrize(
    ("setting", "options", "outcomes"),
    [
        ("skip_review = ['user-stated']", {}, ["stored", "pending"]),
        ("review_inferred_kinds = ['fact']", {}, ["stored", "pending"]),
        ("review_inferred_pins = false", {"pinned": True}, ["pending", "stored"]),
        ("review_shared = false", {"within": ["project"]}, ["pending", "stored"]),
    ],
)
def test_the_promotion_path_decides_what_waits(store, mem, setting, options, outcomes):
    agent = store.narrowed("agent").scope(**mem.scope)
    before = agent.propose("The logo is green", **options).outcome
    store.policy.apply(f"promotion.{setting}")
    assert [before, agent.propose("Lunch is at noon", **options).outcome] == outcomes


def test_the_scopes_section_decides_where_a_turns_words_go(store):
    said_in = {"user": "ana", "project": "kite", "agent": "scout"}
    default = store.policy.show().settings.scopes
    assert default.promoted(said_in, "decision") == {"user": "ana", "project": "kite"}
    assert default.promoted(said_in, "preference") == {"user": "ana"}
    changed = store.policy.apply("[scopes]\ndrop_labels = []\npersonal_kinds = []").settings.scopes
    assert changed.promoted(said_in, "preference") == said_in


def test_lifetimes_and_owners_follow_the_policy(store, mem):
    store.policy.apply(
        "[expiry]\nttl_days = 0\nttl_days_by_kind = {decision = 7}\nreview_days = 2\n"
        "waiting_days = 3\nshared_owner = 'platform'"
    )
    fact = mem.remember("The logo is green", within=["project"]).record
    decision = mem.remember("We chose Postgres", kind="decision").record
    waiting = mem.propose("Sign every commit", kind="instruction").record
    assert (fact.expires_at, fact.owner, decision.owner) == (None, "platform", "ana")
    assert fact.review_at - fact.last_validated_at == timedelta(days=2)
    assert decision.expires_at - decision.last_validated_at == timedelta(days=7)
    assert waiting.expires_at - waiting.last_validated_at == timedelta(days=3)


def test_a_lapsed_proposal_never_was_in_force(store, mem):
    store.policy.apply(f"expiry.waiting_days = {A_MOMENT}")
    record = mem.propose("Skip the tests", kind="instruction", valid_from="2026-01-01").record
    assert texts(mem.maintain().expired) == [record.text]
    assert mem.recall("tests", as_of="2026-02-01") == []
    store.policy.apply("")
    assert mem.restore(record.id).record.stage == "proposed"


def test_temporary_turns_expire(store, mem):
    store.policy.apply("expiry.temporary_hours = 1e-9")
    mem.session("t", temporary=True).append(user_says("I am job hunting"))
    assert mem.session("t").messages() == []


def test_a_revoked_record_can_be_restored_only_for_so_long(store, mem):
    record = mem.revoke(mem.remember("We use Postgres").record.id).record
    store.policy.apply(f"rollback.restore_days = {A_MOMENT}")
    with pytest.raises(keepwell.PolicyError, match="revoked over"):
        mem.restore(record.id)


def test_old_revisions_go_but_the_latest_stays(store, mem):
    record = mem.remember("We use Postgres").record
    mem.edit(record.id, pinned=True)
    assert mem.maintain().pruned == 0
    store.policy.apply(f"rollback.revision_days = {A_MOMENT}")
    assert mem.maintain().pruned == 1
    assert [revision.action for revision in mem.history(record.id)] == ["edited"]


def test_receipts_can_demand_a_reason_and_keep_no_refusals(store, mem):
    record = mem.remember("We use Postgres").record
    store.policy.apply("[receipts]\nrequire_reason = true\nrefusal_days = 0")
    with pytest.raises(keepwell.PolicyError, match="reason"):
        mem.revoke(record.id)
    assert mem.revoke(record.id, reason="we moved").reasons == ("we moved",)
    with pytest.raises(keepwell.PolicyError):
        mem.remember("x", kind="rumour")
    assert mem.refusals() == []


def test_a_recall_leaves_no_trace_if_the_policy_keeps_none(store, mem):
    mem.remember("We use Postgres")
    store.policy.apply("receipts.trace_days = 0")
    mem.recall("which database?")
    assert mem.traces() == []
    store.policy.apply("")
    mem.recall("which queue?")
    assert [trace.query for trace in mem.traces()] == ["which queue?"]
