import pytest

import keepwell

QUERY = "refund for the parcel"
DECISION = "Customer 7 gets store credit in place of a refund"
TURN = "My refund for the broken parcel has not come"


@pytest.fixture
def filled(mem):
    """Better matches than the wanted ones, so that a filter after the limit would find nothing."""
    mem.remember_many(
        {"text": f"The refund for parcel {n} is paid", "key": f"p{n}", "valid_from": "2026-01-10"}
        for n in range(12)
    )
    mem.remember(DECISION, kind="decision", metadata={"customer": 7}, valid_from="2026-02-10")
    mem.session("s").append([{"role": "user", "content": TURN, "timestamp": "2026-03-10T00:00Z"}])
    return mem


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"kinds": "decision"}, [DECISION]),
        ({"metadata": {"customer": 7}}, [DECISION]),
        ({"metadata": {"customer": "7"}}, []),
        ({"since": "2026-02-10", "until": "2026-03-10"}, [DECISION]),
        ({"since": "2026-03-10"}, [TURN]),
        ({"kinds": ["decision"], "until": "2026-02-10"}, []),
    ],
)
def test_filters_apply_before_the_limit(filled, filters, expected):
    assert [hit.text for hit in filled.recall(QUERY, limit=2, **filters)] == expected


def test_a_context_keeps_its_rules_and_narrows_what_it_recalls(filled):
    filled.remember("Always answer in Spanish", kind="instruction")
    context = filled.context("does customer 7 get a refund?", metadata={"customer": 7})
    assert [hit.text for hit in context.hits] == [DECISION]
    assert "Spanish" in context.text


def test_the_command_takes_the_same_filters(filled, cli):
    found = cli("recall", QUERY, "--project", "kite", "--metadata", "customer=7", "--json").json
    assert [hit["text"] for hit in found] == [DECISION]
    context = cli("context", QUERY, "--project", "kite", "--since", "2026-03-01", "--json").json
    assert [hit["text"] for hit in context["hits"]] == [TURN]


def test_a_time_that_cannot_be_read_is_named(mem):
    with pytest.raises(keepwell.InvalidInput, match="since"):
        mem.recall(QUERY, since="soon")
