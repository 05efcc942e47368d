import pytest

import keepwell

from support import texts, user_says

CHATTER = ["Lunch is at noon", "The logo should be green", "Bo is on holiday next week"]


def test_a_paraphrase_finds_the_turn_and_says_who_when_and_why(mem):
    mem.session("s1").append(user_says(*CHATTER))
    said = user_says("We ship on Tuesdays", id="m1", name="Ana", timestamp="2026-03-01T09:00:00Z")
    mem.session("s2").append(said)
    hit = mem.recall("which weekday is release day?")[0]
    assert (hit.text, hit.layer, hit.record) == ("We ship on Tuesdays", "episodic", None)
    [source] = hit.sources
    assert (source.session_id, source.message_id, source.speaker) == ("s2", "m1", "Ana")
    assert source.said_at.isoformat() == "2026-03-01T09:00:00+00:00"
    assert sum(hit.why.values()) == pytest.approx(hit.score, abs=1e-4)


def test_an_exact_word_beats_a_near_one(mem):
    mem.session("s").append(user_says(*(f"Ticket KW-{n} is about logins" for n in range(410, 420))))
    assert mem.recall("KW-417")[0].text == "Ticket KW-417 is about logins"


def test_layers_and_limit_are_honoured(mem):
    mem.session("s").append(user_says(*CHATTER))
    mem.remember("Dinner is at six")
    assert len(mem.recall("meal", limit=2)) == 2
    assert texts(mem.recall("meal", layers=["semantic"])) == ["Dinner is at six"]
    assert set(texts(mem.recall("meal", layers=["episodic"]))) == set(CHATTER)


def test_a_turn_counts_once_with_its_record_and_goes_when_that_is_replaced(mem):
    mem.session("s").append(user_says("The project is Heron", id="m1"))
    cited = [{"session_id": "s", "message_id": "m1"}]
    mem.remember("The project is Heron", key="name", sources=cited)
    assert [hit.layer for hit in mem.recall("project")] == ["semantic"]
    mem.remember("The project is Kite", key="name")
    assert texts(mem.recall("Heron")) == ["The project is Kite"]


def test_hits_are_refilled_past_records_that_no_longer_hold(mem):
    mem.session("s").append(user_says(*CHATTER))
    for number in range(12):
        mem.remember(f"The build number is {number}", key="build")
    assert len(mem.recall("build number", limit=3)) == 3


def test_another_connections_changes_show_in_the_very_next_recall(mem, server, api_key):
    mem.session("s").append(user_says(*CHATTER))
    mem.recall("warm the cache")
    with keepwell.connect(server.url(), api_key=api_key) as other:
        session = other.scope(**mem.scope).session("new")
        session.append(user_says("The zebra service is down"))
        assert mem.recall("zebra")[0].text == "The zebra service is down"
        session.delete()
        assert set(texts(mem.recall("zebra"))) == set(CHATTER)


@pytest.mark.parametrize(
    "options", [{"query": ""}, {"query": None}, {"limit": 0}, {"layers": ["x"]}, {"as_of": "soon"}]
)
def test_a_bad_argument_raises(mem, options):
    with pytest.raises(keepwell.InvalidInput):
        mem.recall(**{"query": "anything", **options})
