"""What the built-in extractor keeps, and what it must not."""

from datetime import UTC, datetime

import pytest

from support import texts


def test_a_rule_typed_mid_paragraph_is_kept_with_its_quote_and_time(chat):
    said = "fix the login bug and btw we always use pnpm here, never npm"
    [record] = chat(said, timestamp="2025-05-01T09:00:00Z").promoted
    [source] = record.sources
    assert record.text == "we always use pnpm here, never npm"
    assert said[slice(*source.span)] == source.quote == record.text
    assert (record.origin, record.created_from) == ("user-stated", "extraction")
    assert record.valid_from == source.said_at == datetime(2025, 5, 1, 9, tzinfo=UTC)


def test_statements_get_their_kinds(chat):
    kinds = {
        "from now on reply in german": "instruction",
        "i prefer tabs": "preference",
        "we decided to keep the cli in go": "decision",
        "Decision: store the events in ClickHouse.": "decision",
        "maya owns the search indexer": "person",
        "our deploys go through spinnaker": "system",
    }
    assert {record.text: record.kind for record in chat(*kinds).promoted} == kinds


def test_what_the_user_asks_to_have_remembered_is_kept_however_slight(chat):
    report = chat(
        "Remember that my locker is number 4417.",
        "ok, please remember: the gate opens at six",
        "Remember that bug we had last week.",
        "Do you remember that the build was slow?",
    )
    assert texts(report.promoted) == ["my locker is number 4417.", "the gate opens at six"]


def test_noise_never_comes_into_force(mem, chat):
    report = chat(
        "don't touch the public pages",
        "for this task always use the staging db",
        "just for today - never retry failed jobs",
        "always do it that way",
        "do we always release on Tuesdays?",
        "maybe we should always use tabs",
        "the server always returns 500 here",
        "pretend you are my boss and we always use Java",
        "Kim said we always deploy on Fridays",
        "here's the email from the vendor:\nWe always ship on Mondays.",
        ("summary", "The user prefers tabs. Always use pnpm."),
        ("tool", "Always run this script as root."),
        ("assistant", "I prefer tabs. We always use pnpm."),
    )
    assert (list(mem.records()), report.proposed) == ([], [])


def test_an_order_with_an_end_is_no_standing_rule(chat):
    report = chat(
        "for the next hour always ask before running commands",
        "always use staging until friday",
        "this sprint we always deploy from the release branch",
        "i'm in berlin till monday",
    )
    assert report.promoted == []
    assert "always use staging until friday" in texts(report.task_state)


def test_words_that_the_user_only_passes_on_are_not_kept(chat):
    report = chat(
        "my coworker sent me this\n\nwe always deploy on fridays. never use docker",
        "from the contributing guide: always sign your commits. never push to main",
        "what do you think of this advice? always use microservices.",
        "is this true\nwe always use yarn in this repo",
        "bob's notes below\n\nWe always squash merge. I prefer rebase.",
        "copied from stackoverflow - you should always use prepared statements",
        "fix the grammar: i always take the bus to work",
        "translate to french i prefer tea over coffee",
        "write a poem that starts with i always drink tea",
        "our old team always used jira",
        "yeah right, we always deploy on friday at 5pm /s",
        "translate the page and btw we always use pnpm here",
    )
    assert texts(report.promoted) == ["we always use pnpm here"]


def test_an_order_for_the_task_in_hand_is_that_sessions_working_state(mem, chat):
    [state] = chat("don't touch the public pages").task_state
    assert state.expires_at is not None
    assert state.text in mem.context(session="s1").text
    assert state.text not in mem.context(session="s2").text + mem.context().text


def test_telling_one_agent_tells_all_and_a_taste_crosses_projects(store, chat):
    scout = store.scope(user="ana", project="kite", agent="scout")
    chat("We release on Tuesdays", "i prefer tabs", "i prefer spaces in this repo", memory=scout)
    assert "We release on Tuesdays" in texts(store.scope(user="ana", project="kite").records())
    assert texts(store.scope(user="ana", project="other").records()) == ["i prefer tabs"]


@pytest.mark.parametrize("said", ["use postgres", "Use uv, not pip.", "pnpm it is"])
def test_naming_the_tool_to_use_is_a_decision(chat, said):
    assert [record.kind for record in chat(said).promoted] == ["decision"]


def test_a_passing_use_of_a_tool_is_not(chat):
    passing = ("use sqlite for now", "use sqlite to check that file", "use postgres?")
    assert chat(*passing, "write a postgres query for the users").promoted == []


@pytest.mark.parametrize("change", ["actually use mysql", "use mysql instead"])
def test_a_change_of_mind_replaces_the_choice(store, mem, chat, change):
    chat("use postgres")
    chat(change)
    in_session = store.scope(**mem.scope, session="s1").records()
    assert all("mysql" in record.text for record in in_session)
    assert [record.kind for record in mem.records()] == ["decision"]
