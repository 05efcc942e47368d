from datetime import timedelta

import pytest

import keepwell


def test_many_records_are_written_in_order_with_their_own_arguments(mem):
    first, second, third = mem.remember_many(
        [
            {"text": "The plan is Basic", "key": "plan"},
            {"text": "The plan is Pro", "key": "plan", "ttl": timedelta(days=2)},
            "Invoices go out monthly",
        ]
    )
    assert [one.outcome for one in (first, second, third)] == ["stored", "replaced", "stored"]
    assert second.record.expires_at - second.record.created_at < timedelta(days=3)
    assert {one.text for one in mem.records()} == {"The plan is Pro", "Invoices go out monthly"}
    assert mem.recall("how often do we bill?")[0].id == third.record.id


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        ({"text": "Bo leads design", "kind": "gossip"}, keepwell.PolicyError),
        ({"text": "Bo leads design", "colour": "red"}, keepwell.InvalidInput),
        ({"text": " "}, keepwell.InvalidInput),
    ],
)
def test_one_bad_record_is_named_and_none_is_kept(mem, bad, error):
    with pytest.raises(error) as raised:
        mem.remember_many(["We release on Tuesdays", bad])
    assert raised.value.field.startswith("records[1]")
    assert list(mem.records(stage=None, status=None)) == []


def test_too_many_records_are_refused_before_any_work(mem):
    with pytest.raises(keepwell.InvalidInput, match="500"):
        mem.remember_many(["A fact"] * 501)
