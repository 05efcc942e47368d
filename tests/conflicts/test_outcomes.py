"""What a clash in plain words does to the records, by authority, scope, time and policy."""

import pytest

import keepwell

from support import texts

ACME, INITECH, INITECH_NOW = "I work at Acme", "I work at Initech", "I work at Initech now"


def statuses(mem):
    return {record.text: record.status for record in mem.records()}


def test_a_contradiction_keeps_the_new_fact_and_the_old_can_be_restored(mem):
    old = mem.remember("I like oat milk").record
    assert mem.remember("I no longer like oat milk").outcome == "replaced"
    assert statuses(mem) == {"I no longer like oat milk": "active"}
    mem.restore(old.id)
    assert statuses(mem) == {"I like oat milk": "active"}


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (0, 2, 1), (2, 1, 0)])
def test_only_the_last_name_is_recalled_and_as_of_gives_the_others(mem, order):
    names = [f"The project is now named {name}" for name in ("Heron", "Osprey", "Kite")]
    for n in order:
        mem.remember(names[n], valid_from=f"202{n}-01-01")
    question = "What is the project named?"
    assert texts(mem.recall(question)) == [names[2]]
    for n, name in enumerate(names):
        assert texts(mem.recall(question, as_of=f"202{n}-06-01")) == [name]


def test_unrelated_facts_do_not_retire_each_other(mem):
    facts = ["Billing uses Redis", "Search uses Redis", "Billing uses Kafka"]
    assert [mem.remember(fact).outcome for fact in facts] == ["stored"] * 3
    assert statuses(mem) == dict.fromkeys(facts, "active")


def test_a_rival_is_found_behind_many_records_that_look_more_alike(mem):
    old = mem.remember("Bo owns billing").record
    for n in range(40):
        mem.remember(f"Billing report {n} is owned by Cy")
    assert mem.remember("Billing is now owned by Cy").record.supersedes == (old.id,)


def test_suspicion_flags_both_until_one_of_them_ends(mem):
    first = mem.remember(ACME).record
    assert mem.remember(INITECH).outcome == "conflicted"
    assert statuses(mem) == {ACME: "conflicted", INITECH: "conflicted"}
    mem.revoke(first.id)
    assert statuses(mem) == {INITECH: "active"}


@pytest.mark.parametrize(
    ("setting", "later", "outcome", "in_force"),
    [
        ('on_change = "replace"', INITECH_NOW, "replaced", {INITECH_NOW: "active"}),
        ('on_change = "review"', INITECH_NOW, "pending", {ACME: "active"}),
        (
            'on_suspicion = "flag"',
            INITECH,
            "conflicted",
            {ACME: "conflicted", INITECH: "conflicted"},
        ),
        ('on_suspicion = "review"', INITECH, "pending", {ACME: "active"}),
        ('on_suspicion = "ignore"', INITECH, "stored", {ACME: "active", INITECH: "active"}),
    ],
)
def test_the_policy_decides_what_a_clash_does(store, mem, setting, later, outcome, in_force):
    store.policy.apply(f"[conflicts]\n{setting}")
    mem.remember(ACME)
    receipt = mem.remember(later)
    assert (receipt.outcome, statuses(mem)) == (outcome, in_force)
    if outcome == "pending":
        assert mem.approve(receipt.record.id).record.holds


@pytest.mark.parametrize("claim", [INITECH, INITECH_NOW, "Ana works at Initech now"])
def test_a_models_claim_waits_and_leaves_a_persons_word_untouched(mem, claim):
    mem.remember(ACME)
    assert mem.propose(claim).outcome == "pending"
    assert statuses(mem) == {ACME: "active"}


def test_a_guess_never_displaces_or_flags_a_statement_even_when_approved(mem):
    mem.remember("Billing runs on port 8080", key="port")
    for guess in (
        mem.remember("Billing probably runs on port 9090"),
        mem.remember("It is 7070", kind="hypothesis", key="port"),
    ):
        assert guess.outcome == "pending"
        mem.approve(guess.record.id)
    assert set(statuses(mem).values()) == {"active"}
    assert "Billing runs on port 8080" in statuses(mem)


def test_guesses_stand_side_by_side_until_a_statement_settles_them(mem):
    for port in (8080, 9090):
        assert mem.remember(f"Maybe billing runs on port {port}").outcome == "stored"
    mem.remember("Billing now runs on port 7070")
    assert statuses(mem) == {"Billing now runs on port 7070": "active"}


def test_two_keys_keep_two_facts_apart(mem):
    mem.remember("The timeout is 5s", key="read-timeout")
    assert mem.remember("The timeout is 9s", key="write-timeout").outcome == "stored"


@pytest.mark.parametrize("within", [["user"], ["project"], keepwell.GLOBAL])
@pytest.mark.parametrize("later", ["Use pnpm", "Use pnpm instead of npm"])
def test_a_narrower_record_never_flags_or_retires_a_wider_one(mem, within, later):
    wide = mem.remember("Use npm", within=within).record
    receipt = mem.remember(later)
    assert wide.id in receipt.reasons[0]
    assert mem.get(wide.id) == wide


def test_a_private_record_never_flags_a_shared_one(mem):
    shared = mem.remember("Bo owns billing", within=["project"]).record
    assert mem.remember("Cy owns billing", within=["user"]).record.holds
    assert mem.get(shared.id) == shared


def test_what_two_people_say_of_themselves_does_not_clash(store):
    for user, city in (("ana", "Oslo"), ("bo", "Rome")):
        mem = store.scope(user=user, project="kite")
        assert mem.remember(f"I live in {city}", within=["project"]).outcome == "stored"


def test_a_key_that_only_proposes_displaces_in_its_own_scope_alone(as_role):
    agent = as_role("agent").scope(user="ana", project="kite", agent="scout")
    agent.propose("Bo owns billing")
    assert agent.propose("Cy owns billing now").outcome == "replaced"
    other = agent.propose("Bo owns search", within=["user", "project"]).record
    assert agent.propose("Cy owns search now", within=["user", "agent"]).outcome == "pending"
    assert agent.get(other.id) == other


def test_approving_in_one_project_leaves_another_alone(store, mem):
    elsewhere = store.scope(user="ana", project="wren")
    kept = elsewhere.remember("Bo owns billing").record
    waiting = mem.propose("Cy owns billing", pinned=True).record
    assert store.scope(user="ana").inspect().approve(waiting.id).record.status == "active"
    assert elsewhere.get(kept.id) == kept
