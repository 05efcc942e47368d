import random
from datetime import UTC, datetime, timedelta

import pytest
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore

from keepwell import ScopeError
from keepwell.adapters.langgraph import KeepwellStore

LABELS = ["a", "A", "a_", "%", "é,{"]
VALUES = ["x", "y", None, [2, "x"], {"in": "x"}, {"in": "y", "more": 2}]


def test_a_graph_finds_a_note_in_a_later_run_for_that_user_alone(example):
    assert example("langgraph_store.py").splitlines()[-2:] == [
        "example-ana: Loves ramen",
        "example-bo: No note.",
    ]


def shown(item):
    return item and (item.namespace, item.key, item.value)


@pytest.mark.parametrize("seed", range(3))
def test_random_operations_give_what_the_in_memory_store_gives(mem, seed):
    rng, ours, theirs = random.Random(seed), KeepwellStore(mem), InMemoryStore()

    def path(least, labels=LABELS):
        return tuple(rng.choices(labels, k=rng.randint(least, least + 2)))

    def any_filter():
        ordering = rng.choice(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
        tests = {"n": {ordering: rng.choice([2, 2.5, 10])}, "v": rng.choice(VALUES), "absent": None}
        tests["w"] = {"$ne": rng.choice(VALUES)}
        return dict(rng.sample(sorted(tests.items()), rng.randint(0, 2)))

    namespaces, matched = [path(1) for _ in range(8)], 0
    for _ in range(60):
        namespace, key = rng.choice(namespaces), rng.choice(["k", "K", ""])
        value = {"n": rng.choice([2.0, 3, 10]), "v": rng.choice(VALUES), "w": rng.choice(VALUES)}
        ops = [
            PutOp(namespace, key, rng.choice([value, value, None]), False),
            GetOp(namespace, key),
        ]
        assert shown(ours.batch(ops)[1]) == shown(theirs.batch(ops)[1])

        prefix, wanted = namespace[: rng.randint(0, 2)], any_filter()
        found = [
            sorted(map(shown, s.search(prefix, filter=wanted, limit=99))) for s in (ours, theirs)
        ]
        assert found[0] == found[1]
        matched += bool(wanted and found[0])

        # InMemoryStore goes on listing a namespace after its last item has gone.
        live = InMemoryStore()
        live.batch([PutOp(i.namespace, i.key, i.value) for i in theirs.search((), limit=99)])
        listing = {
            "prefix": path(0, [*namespace, "*"]),
            "suffix": path(0, [*namespace, "*"])[:1],
            "max_depth": rng.choice([None, 1, 2]),
            "limit": rng.randint(0, 9),
            "offset": rng.randint(0, 1),
        }
        assert ours.list_namespaces(**listing) == live.list_namespaces(**listing)
    assert matched > 5


def test_pages_of_a_search_cover_each_item_once(mem):
    store = KeepwellStore(mem)
    store.batch([PutOp(("n",), key, {}) for key in "abcde"])
    pages = [store.search(("n",), limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [item.key for page in pages for item in page] == list("edcba")


@pytest.mark.anyio
async def test_a_ttl_is_in_minutes_and_reading_renews_it(mem):
    store = KeepwellStore(mem, ttl={"default_ttl": 600})
    await store.aput(("n",), "default", {})
    await store.aput(("n",), "gone", {}, ttl=1e-7)
    end = mem.items.get(["n"], "default").expires_at
    assert timedelta(hours=9) < end - datetime.now(UTC) <= timedelta(hours=10)
    assert await store.aget(("n",), "gone") is None
    assert [item.key for item in await store.asearch(("n",))] == ["default"]
    assert mem.items.get(["n"], "default").expires_at > end
    assert store.sweep_ttl() == 1


def test_a_query_is_compared_with_the_indexed_fields_alone(mem):
    store = KeepwellStore(mem, fields=["title"])
    store.put(("n",), "by-title", {"title": "Ramen recipes", "body": "Kubernetes"})
    store.put(("n",), "by-body", {"title": "Ramen", "body": ["Tax returns"]}, index=["body[*]"])
    store.put(("n",), "unindexed", {"title": "Ramen"}, index=False)
    found = store.search(("n",), query="noodle soup")
    assert [item.key for item in found] == ["by-title", "by-body", "unindexed"]


def test_a_batch_with_a_bad_namespace_writes_nothing(mem):
    with pytest.raises(InvalidNamespaceError):
        KeepwellStore(mem).batch([PutOp(("good",), "k", {}), PutOp(("a.b",), "k", {})])
    assert mem.items.search() == []


def test_a_dotted_filter_key_reaches_into_a_value(mem):
    items = KeepwellStore(mem)
    items.put(("n",), "nested", {"by": {"name": "Ana"}}, index=False)
    items.put(("n",), "flat", {"by.name": "Ana"}, index=False)
    items.put(("n",), "other", {"by": {"name": "Bo"}}, index=False)
    assert {item.key for item in items.search(("n",), filter={"by.name": "Ana"})} == {
        "nested",
        "flat",
    }


def test_a_store_for_many_users_is_told_whose_it_is_outside_a_graph(store):
    items = KeepwellStore(store)
    items.for_user("ana").put(("n",), "k", {"likes": "ramen"}, index=False)
    assert items.for_user("ana").get(("n",), "k").value == {"likes": "ramen"}
    assert items.for_user("bo").get(("n",), "k") is None
    with pytest.raises(ScopeError, match="for_user"):
        items.get(("n",), "k")
