from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest

import keepwell
from keepwell import AccessDenied, InvalidInput, PolicyError, Unavailable

from support import entered, tables_holding

AT_ONCE = timedelta(microseconds=1)
NOTES = ["notes"]


def keys(found):
    return sorted(item.key for item in found)


def test_an_item_comes_back_as_given_and_keeps_its_history(mem):
    value = {"z": [1, 2.5, None, True], "a": {"text": "周五 %s '"}}
    first = mem.items.put(NOTES, "k", {"draft": 1})
    mem.items.put(NOTES, "k", value)
    mem.items.put(NOTES, "k", value)

    item = mem.items.get(NOTES, "k")
    assert list(item.value.items()) == list(value.items())
    assert (item.revision, item.created_at) == (2, first.created_at)
    assert [r.value for r in mem.items.history(NOTES, "k")] == [{"draft": 1}, value]
    assert [mem.items.delete(NOTES, "k"), mem.items.delete(NOTES, "k")] == [True, False]
    assert (mem.items.get(NOTES, "k"), mem.items.history(NOTES, "k")) == (None, [])


def test_items_are_never_merged_or_recalled(mem):
    for key in "ab":
        mem.items.put(NOTES, key, {"text": "We release on Tuesdays"})
    assert keys(mem.items.search(NOTES)) == ["a", "b"]
    assert mem.recall("release") == []


def test_no_other_scope_or_namespace_pattern_reaches_an_item(store, server, api_key):
    users = ["a_b", "a-b", "a_b2", "%"]
    for user in users:
        for label in users:
            store.scope(user=user).items.put([label], "k", {"of": [user, label]}, index=False)
    for user in users:
        found = store.scope(user=user).items.search([user])
        assert [item.value for item in found] == [{"of": [user, user]}]
    assert store.scope(user="a_b", project="kite").items.search() == []
    with entered(server.url(), api_key, user="bo") as sql:
        assert sql.execute("TABLE keepwell.items").rowcount == 0
        assert sql.execute("TABLE keepwell.item_revisions").rowcount == 0


def test_inspecting_lists_the_items_of_narrower_scopes(store, mem):
    mem.items.put(NOTES, "k", {})
    [item] = store.scope(user="ana").inspect().items.search()
    assert item.scope == mem.scope


def test_an_agents_key_reads_items_and_cannot_change_them(store, mem):
    mem.items.put(NOTES, "k", {"n": 1})
    items = store.narrowed("agent").scope(**mem.scope).items
    for change in (lambda: items.put(NOTES, "k", {}), lambda: items.delete(NOTES, "k")):
        with pytest.raises(AccessDenied):
            change()
    assert items.get(NOTES, "k").value == {"n": 1}


def test_a_secret_is_masked_in_a_value_and_refused_in_a_name(mem, server):
    secret = "export DB_PASSWORD=Zq8vLm2Xw9Tr"
    assert "[secret]" in mem.items.put(NOTES, "k", {"log": [secret]}).value["log"][0]
    mem.items.put(NOTES, "j", {}, index=[secret])
    with pytest.raises(PolicyError):
        mem.items.put(NOTES, secret, {})
    assert tables_holding(server.owner_url(), "Zq8vLm2Xw9Tr") == []


def test_a_forbidden_phrase_is_refused_and_neighbouring_fields_are_not(store, mem):
    store.policy.apply('[forbidden]\nphrases = ["project zenith"]')
    with pytest.raises(PolicyError):
        mem.items.put(NOTES, "k", {"deep": [{"text": "About Project Zenith"}]}, index=False)
    form = {"labels": ["password:", "Address2Line"]}
    assert mem.items.put(NOTES, "k", form).value == form


def test_merged_projects_show_the_later_of_two_items(store, mem):
    mem.items.put(NOTES, "k", {"n": 1})
    store.scope(user="ana", project="heron").items.put(NOTES, "k", {"n": 2})
    mem.merge_projects("heron", "kite", apply=True)
    assert [item.value for item in mem.items.search()] == [{"n": 2}]
    assert mem.items.put(NOTES, "k", {"n": 3}).revision == 2
    mem.items.delete(NOTES, "k")
    assert mem.items.get(NOTES, "k") is None


@pytest.mark.parametrize("then", ["sweep", "maintain", "put"])
def test_an_expired_item_is_hidden_and_then_deleted(mem, server, then):
    mem.items.put(["old"], "k", {"text": f"marzipan-{then}"}, ttl=AT_ONCE)
    assert mem.items.get(["old"], "k", refresh_ttl=True) is None
    assert mem.items.search() == mem.items.namespaces() == []
    assert tables_holding(server.owner_url(), f"marzipan-{then}")
    if then == "sweep":
        assert mem.items.sweep() == 1
    elif then == "maintain":
        mem.maintain()
    else:
        mem.items.put(NOTES, "other", {})
    assert tables_holding(server.owner_url(), f"marzipan-{then}") == []


def test_reading_renews_an_item_only_when_asked(mem):
    end = mem.items.put(NOTES, "k", {}, ttl=timedelta(hours=1)).expires_at
    assert mem.items.get(NOTES, "k").expires_at == end
    assert mem.items.search(NOTES, refresh_ttl=True)[0].expires_at > end
    assert mem.items.get(NOTES, "k").expires_at > end


def test_erasing_a_user_takes_their_items_and_history(store, mem, server):
    for text in ("quince jelly", "quince jam"):
        mem.items.put(NOTES, "k", {"text": text})
    assert sorted(tables_holding(server.owner_url(), "quince")) == ["item_revisions", "items"]
    store.erase(user="ana")
    assert tables_holding(server.owner_url(), "quince") == []


def test_a_query_ranks_by_meaning_and_a_filter_compares_like_with_like(mem):
    mem.items.put(NOTES, "food", {"text": "Ana loves ramen", "n": 10})
    mem.items.put(NOTES, "work", {"text": "The cluster runs Kubernetes", "n": 9})
    mem.items.put(NOTES, "hidden", {"text": "What does she eat?", "n": "11"}, index=False)
    found = mem.items.search(NOTES, query="What does she eat?")
    assert [item.key for item in found] == ["food", "work", "hidden"]
    assert found[2].score is None
    assert keys(mem.items.search(filter={"n": {"$gt": 9}})) == ["food"]
    assert keys(mem.items.search(filter={"n": {"$lt": "2"}})) == ["hidden"]


def test_another_encoder_encodes_the_items_again(mem, server, api_key):
    class ByLength:
        identity = "by-length"

        def encode(self, texts):
            return np.array([self.encode_query(text) for text in texts])

        def encode_query(self, query):
            return np.array([len(query) < 5, len(query) >= 5], np.float32)

    mem.items.put(NOTES, "k", {"text": "tea"})
    with keepwell.connect(home=server.home.path, api_key=api_key, encoder=ByLength()) as other:
        [item] = other.scope(**mem.scope).items.search(query="jam")
    assert (item.score, item.revision) == (1, 1)


def test_an_item_is_kept_while_the_encoder_is_down_and_found_later(mem, server, api_key):
    class Down:
        identity = "down"

        def encode(self, texts):
            raise Unavailable("The model cannot be loaded.")

        encode_query = encode

    with keepwell.connect(home=server.home.path, api_key=api_key, encoder=Down()) as other:
        other.scope(**mem.scope).items.put(NOTES, "k", {"text": "Ana loves ramen"})
    assert mem.items.search(query="noodles")[0].score > 0


def test_parallel_writes_to_one_key_lose_no_revision(mem):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: mem.items.put(NOTES, "k", {"n": n}, index=False), range(12)))
    assert sorted(r.value["n"] for r in mem.items.history(NOTES, "k")) == list(range(12))


def test_bad_arguments_are_named(mem):
    for named, call in {
        "namespace is a list": lambda: mem.items.put("notes", "k", {}),
        "namespace is empty": lambda: mem.items.put([], "k", {}),
        "NUL": lambda: mem.items.get(NOTES, "a\0"),
        "mapping": lambda: mem.items.put(NOTES, "k", [1]),
        "index": lambda: mem.items.put(NOTES, "k", {}, index="text"),
        "operator": lambda: mem.items.search(filter={"n": {"$in": [1]}}),
        "offset": lambda: mem.items.search(offset=-1),
    }.items():
        with pytest.raises(InvalidInput, match=named):
            call()
