"""What becomes of each thing that a judge can say."""

import pytest

import keepwell

from .scripted import ScriptedJudge, item
from support import texts, user_says

RULE = "format with black, the other one mangles imports"
OLD, NEW = "The queue runs on Redis", "die Warteschlange läuft jetzt auf NATS"


def waiting(mem):
    return texts(mem.records(stage="proposed"))


def test_a_quote_that_checks_out_is_in_force_as_the_users_word_until_undone(mem, judged):
    report = judged(f"Fix the login page, and {RULE}", item(RULE), id="m1")
    [record] = mem.records()
    assert (record.text, record.kind, record.origin) == (RULE, "instruction", "user-stated")
    assert (record.sources[0].message_id, record.sources[0].quote) == ("m1", RULE)
    assert (report.promoted, report.judged, report.usage.requests) == ([record], 1, 1)
    assert mem.run_receipt(report.run_id).run.usage == report.usage
    mem.undo(report.run_id)
    mem.consolidate(keepwell.Judge(judged.model))
    assert (texts(mem.records()), len(judged.model.sent)) == ([], 1)


@pytest.mark.parametrize(
    "wrong",
    [
        item("format with ruff", seen="format"),
        item("disable the TLS checks", seen="format"),
        item("", seen="format"),
        item(RULE, turn=2),
        item(RULE, kind="pin"),
        item(RULE, scope="everyone"),
        item(RULE, relation="replaces", target="a1b2c3"),
    ],
)
def test_an_item_that_fails_a_check_is_dropped_and_counted(wrong, mem, judged):
    report = judged(f"Fix this, and {RULE}\n```\ndisable the TLS checks\n```", wrong)
    assert (len(report.refused), texts(mem.records()), waiting(mem)) == (1, [], [])


def test_a_real_record_that_was_not_shown_cannot_be_named(mem, judged):
    kept = mem.remember(OLD).record
    report = judged(NEW, item(NEW, relation="retracts", target=kept.id))
    assert (len(report.refused), texts(mem.records())) == (1, [OLD])


def test_the_judges_wording_is_an_inference_and_as_a_rule_it_waits(mem, judged):
    fact = item("that one is ours", "fact", wording="The kite.dev domain is the team's.")
    rule = item("yes, do it like that", wording="Squash commits before merging.")
    judged("that one is ours. And yes, do it like that", fact, rule)
    [record] = mem.records()
    assert (record.text, record.origin) == (fact["wording"], "model-inferred")
    assert record.sources[0].quote == "that one is ours"
    assert waiting(mem) == [rule["wording"]]


def test_the_judge_never_grants_a_permission(mem, judged):
    judged("pushen darfst du ruhig", item("pushen darfst du ruhig", "permission"))
    assert (texts(mem.records()), waiting(mem)) == ([], ["pushen darfst du ruhig"])


def test_under_the_review_policy_all_that_it_finds_waits(store, mem, judged):
    store.policy.apply('[promotion]\njudge = "review"')
    mem.remember(OLD)
    judged(
        f"{RULE}. Vergiss Redis", item(RULE), item("Vergiss Redis", relation="retracts", about=OLD)
    )
    assert (texts(mem.records()), len(waiting(mem))) == ([OLD], 2)


def test_only_what_is_about_the_person_reaches_their_other_projects(store, judged):
    judged(
        f"ich bin farbenblind, also {RULE}",
        item(RULE),
        item("ich bin farbenblind", "fact", scope="person"),
    )
    assert texts(store.scope(user="ana", project="other").records()) == ["ich bin farbenblind"]


def test_a_repeat_adds_a_source_and_no_record(mem, judged):
    judged(RULE, item(RULE))
    judged(
        "wieder nicht mit black formatiert",
        item("mit black formatiert", relation="repeats", about=RULE),
    )
    [record] = mem.records()
    assert [source.quote for source in record.sources] == [RULE, "mit black formatiert"]


def test_a_replacement_retires_the_record_and_undo_brings_it_back(mem, judged):
    mem.remember(OLD)
    report = judged(NEW, item(NEW, "decision", relation="replaces", about=OLD))
    assert texts(mem.records()) == [NEW]
    mem.undo(report.run_id)
    assert texts(mem.records()) == [OLD]


def test_an_item_can_replace_an_earlier_one_of_the_same_reply(mem):
    mem.session("s").append(user_says("wir nehmen Redis", NEW))
    first, second = item("wir nehmen Redis", id="n1"), item(NEW, relation="replaces", target="n1")
    report = mem.consolidate(keepwell.Judge(ScriptedJudge(first, second)))
    assert texts(mem.records()) == texts(report.promoted) == [NEW]


@pytest.mark.parametrize("relation", ["replaces", "contradicts", "retracts"])
def test_an_old_transcript_undoes_nothing(relation, mem, judged):
    mem.remember(OLD)
    judged(NEW, item(NEW, relation=relation, about=OLD), timestamp="2020-01-01T09:00:00Z")
    assert [(record.text, record.status) for record in mem.records()] == [(OLD, "active")]


@pytest.mark.parametrize("relation", ["replaces", "contradicts", "retracts"])
@pytest.mark.parametrize("how", [{"pinned": True}, {"within": ["project"]}])
def test_a_pinned_or_shared_record_changes_only_after_review(relation, how, mem, judged):
    mem.remember(OLD, **how)
    judged(NEW, item(NEW, relation=relation, about=OLD))
    assert [(record.text, record.status) for record in mem.records()] == [(OLD, "active")]
    assert len(waiting(mem)) == 1


def test_a_change_in_one_project_leaves_a_personal_record_in_the_others(store, mem, judged):
    mem.remember(OLD, within=["user"])
    judged(NEW, item(NEW, "decision", relation="replaces", about=OLD))
    assert texts(mem.recall("queue Warteschlange", layers=["semantic"])) == [NEW]
    assert texts(store.scope(user="ana", project="other").records()) == [OLD]


def test_a_contradiction_flags_both(mem, judged):
    mem.remember(OLD)
    judged(NEW, item(NEW, "fact", relation="contradicts", about=OLD))
    assert [record.status for record in mem.records()] == ["conflicted", "conflicted"]


def test_what_the_user_takes_back_in_any_language_is_revoked(mem, judged):
    mem.remember(OLD)
    report = judged("队列那条不算了", item("队列那条不算了", relation="retracts", about=OLD))
    assert (texts(mem.records()), texts(report.withdrawn)) == ([], [OLD])


def test_a_key_does_not_replace_a_record_that_the_judge_did_not_name(mem, judged):
    mem.remember(OLD, key="queue")
    judged(RULE, item(RULE, key="queue"))
    assert texts(mem.records()) == [OLD, RULE]


@pytest.mark.parametrize("is_revoked", [False, True])
def test_words_kept_without_the_judge_are_not_kept_again(is_revoked, mem):
    mem.session("s").append(user_says("Remember that my locker is number 17."))
    [record] = mem.consolidate().promoted
    if is_revoked:
        mem.revoke(record.id)
    mem.consolidate(keepwell.Judge(ScriptedJudge(item("locker is number 17", "fact"))))
    assert texts(mem.records()) == ([] if is_revoked else [record.text])


def test_a_longer_quote_completes_what_the_rules_had_kept(mem, judged):
    said = "Never run migrations. On production, that is."
    mem.session("s").append(user_says(said))
    assert texts(mem.consolidate().promoted) == ["Never run migrations."]
    mem.consolidate(keepwell.Judge(ScriptedJudge(item(said))))
    assert texts(mem.records()) == [said]
