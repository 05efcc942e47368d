import pytest

import keepwell


@pytest.fixture
def filled(mem):
    mem.remember("The plan is Pro", metadata={"ticket": 1}, valid_from="2026-01-10")
    mem.remember("Answer in Spanish", kind="instruction", valid_from="2026-02-10")
    mem.remember(
        "Ana is a nurse", kind="identity", metadata={"ticket": True}, valid_from="2026-03-10"
    )
    return mem


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"kinds": "instruction"}, ["Answer in Spanish"]),
        ({"kinds": ["fact", "identity"]}, ["The plan is Pro", "Ana is a nurse"]),
        ({"metadata": {"ticket": 1}}, ["The plan is Pro"]),
        ({"metadata": {"ticket": None}}, []),
        ({"since": "2026-02-10", "until": "2026-03-10"}, ["Answer in Spanish"]),
    ],
)
def test_records_can_be_narrowed(filled, filters, expected):
    assert [record.text for record in filled.records(**filters)] == expected


@pytest.mark.parametrize("filters", [{"kinds": []}, {"since": "2026-03-01", "until": "2026-01-01"}])
def test_a_filter_that_nothing_could_match_is_an_error(mem, filters):
    with pytest.raises(keepwell.InvalidInput, match="nothing could match"):
        mem.records(**filters)


def test_conversations_are_listed_latest_first_without_temporary_or_foreign_ones(store, mem):
    def say(session, text, day):
        message = {"role": "user", "content": text, "timestamp": f"2026-03-0{day}T09:00:00Z"}
        session.append([message])

    say(mem.session("a"), "Where is my parcel?", 1)
    say(mem.session("b"), "Cancel my order", 2)
    say(mem.session("a"), "It came", 3)
    say(mem.session("c", temporary=True), "Just looking", 4)
    say(store.scope(user="bo", project="kite").session("d"), "Hello", 5)
    listed = [(one.id, one.title, one.turns) for one in mem.sessions()]
    assert listed == [("a", "Where is my parcel?", 2), ("b", "Cancel my order", 1)]
    assert [one.id for one in mem.sessions(since="2026-03-03")] == ["a"]
    assert [one.id for one in mem.sessions(limit=1)] == ["a"]


def test_a_profile_has_the_users_own_records_in_force_with_sources(filled):
    filled.remember("The office closes at six", within=["project"])
    filled.revoke(filled.remember("Ana has a cat").record.id)
    filled.remember("Invoices go out monthly")
    profile = filled.profile(per_kind=1)
    assert {kind: [one.text for one in found] for kind, found in profile.sections.items()} == {
        "identity": ["Ana is a nurse"],
        "instruction": ["Answer in Spanish"],
        "fact": ["Invoices go out monthly"],
    }
    assert profile.left_out == 1
    assert profile.sections["identity"][0].sources[0].speaker == "ana"
    assert "- [identity, 2026-03-10, user-stated] Ana is a nurse" in profile.text


def test_the_command_line_has_the_same_calls(cli, mem):
    here = ("--project", "kite", "--json")
    assert (
        len(cli("remember-many", "We use pnpm", "We host on Fly", "--kind", "decision", *here).json)
        == 2
    )
    mem.remember("The plan is Pro", metadata={"ticket": 7})
    mem.session("s").append([{"role": "user", "content": "Hello"}])
    assert len(cli("records", "--kind", "decision", *here).json) == 2
    assert cli("records", "--metadata", "ticket=7", *here).json[0]["text"] == "The plan is Pro"
    assert [one["id"] for one in cli("sessions", *here).json] == ["s"]
    assert set(cli("profile", *here).json["sections"]) == {"fact", "decision"}
