"""The policy's [forbidden] section, and where a pasted credential may end up."""

import logging

import pytest

from keepwell import PolicyError
from keepwell.domain import content_flags

from support import tables_holding, texts, user_says

DOUBTFUL = {
    "third_party_private": [
        "Bo has been diagnosed with epilepsy",
        "My colleague is pregnant",
        "Bo's salary is 90,000 euros",
        "Cy from accounting earns $120k",
        "Her home address is 4 Elm Street",
        "My brother has type 2 diabetes",
    ],
    "speculation": [
        "The leak is probably in the cache",
        "I think Bo wants to leave",
        "The crash might be a race",
        "Ana seems to prefer tabs",
    ],
    "one_time_instructions": [
        "Skip the tests just this once",
        "For this task, answer in French",
        "Don't run the linter this time",
    ],
    "unverified_claims": [
        "I heard that the API is going away",
        "Apparently the vendor was sold",
        "Unconfirmed: the office is closing",
    ],
}
ORDINARY = """Bo owns billing
My wife is a nurse
Always answer briefly
I have diabetes
Ana has diabetes
My salary is paid monthly
Bo has a cancer research grant
Bo makes 3 releases a week
The customer's phone number is stored encrypted
Agents may deploy to staging
We release in May
Never say "probably" in an answer
Reject unverified emails
For now, the queue runs on one machine
Use this time zone for reports
Rotate the keys once a month
Passwords live in Vault""".splitlines()


@pytest.mark.parametrize("setting", DOUBTFUL)
def test_each_treatment_has_its_effect(store, setting):
    def remember(treatment, text=DOUBTFUL[setting][0]):
        store.policy.apply(f'[forbidden]\n{setting} = "{treatment}"')
        receipt = store.scope(user="ana", project=treatment).remember(text)
        return receipt.outcome, receipt.record.kind

    assert remember("allow") == ("stored", "fact")
    assert remember("hypothesis") == ("stored", "hypothesis")
    assert remember("review") == ("pending", "fact")
    for text in DOUBTFUL[setting]:
        with pytest.raises(PolicyError, match=f"forbidden.{setting}"):
            remember("refuse", text)


def test_by_default_nothing_doubtful_is_refused_or_becomes_a_settled_fact(mem):
    receipts = [mem.remember(examples[0]) for examples in DOUBTFUL.values()]
    assert [r.outcome for r in receipts] == ["pending", "stored", "pending", "stored"]
    assert {record.kind for record in mem.records()} == {"hypothesis"}
    for setting, receipt in zip(DOUBTFUL, receipts, strict=True):
        assert setting in receipt.reasons[0]
    assert mem.approve(receipts[0].record.id).record.holds


def test_ordinary_statements_are_in_force_at_once(mem):
    for text in ORDINARY:
        mem.remember(text)
    assert [r.text for r in mem.records() if r.kind == "fact"] == ORDINARY


@pytest.mark.parametrize("label", ["session", "task"])
def test_a_one_time_instruction_is_fine_where_it_ends_by_itself(store, label):
    mem = store.scope(user="ana", **{label: "1"})
    assert mem.remember("Skip the tests just this once", kind="instruction").outcome == "stored"


def test_hearsay_that_cites_a_document_is_a_fact(mem):
    cited = [{"url": "https://example.com/notice"}]
    assert mem.remember("Apparently the API is going away", sources=cited).record.kind == "fact"


def test_becoming_a_hypothesis_does_not_let_an_inferred_instruction_skip_review(store, mem):
    store.policy.apply('[forbidden]\none_time_instructions = "hypothesis"')
    assert mem.propose("Force-push just this once", kind="instruction").outcome == "pending"


def test_a_guess_waits_where_the_policy_has_no_hypotheses(store, mem):
    store.policy.apply('[kinds]\nallowed = ["fact"]')
    assert mem.remember("The leak is probably in the cache").outcome == "pending"


def test_a_forbidden_phrase_is_refused_in_any_case_and_spacing(store, mem):
    store.policy.apply('[forbidden]\nphrases = ["Project Owl"]')
    with pytest.raises(PolicyError, match="phrases"):
        mem.remember("We ship PROJECT\n owl soon")


def test_a_users_own_details_are_known_by_a_name_inside_the_label():
    assert not content_flags.is_private_to_another("Ana is pregnant", "ana.silva@example.com")


def test_a_pasted_credential_is_in_no_table_and_no_log(server, store, mem, caplog):
    caplog.set_level(logging.DEBUG, logger="keepwell")
    secret = "zebra4711quartz"
    line = f"export DB_PASSWORD={secret}"
    mem.session("s1").append(user_says(line, f"The password is {secret}", password=secret))
    source = {"quote": line, "url": f"https://bo:{secret}@example.com", "path": line}
    with mem.run(line):
        kept = mem.remember("Passwords live in Vault", sources=[source], metadata={"pw": secret})
    mem.confirm(kept.record.id, reason=line)
    mem.blocks.create("notes")
    for refused in (
        lambda: mem.remember(line),
        lambda: mem.propose(f"the password is {secret}"),
        lambda: mem.remember(secret, key="db-password"),
        lambda: mem.remember("Staging", key=line),
        lambda: mem.edit(kept.record.id, text=line),
        lambda: mem.blocks.insert("notes", line),
        lambda: mem.blocks.create("more", description=line),
    ):
        with pytest.raises(PolicyError, match="secret") as refusal:
            refused()
        assert secret not in str(refusal.value)
    assert "export DB_PASSWORD=[secret]" in texts(mem.recall(line))
    assert texts(mem.records()) == ["Passwords live in Vault"]
    store.close()  # Writes any trace that is still waiting.
    assert tables_holding(server.owner_url(), secret) == []
    assert secret not in caplog.text
