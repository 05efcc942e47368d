from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keepwell

from support import texts, user_says

VALUES = st.sampled_from(["a", "b"])
HANDLES = st.fixed_dictionaries(
    {"user": VALUES}, optional={"project": VALUES, "agent": VALUES, "session": VALUES}
)


@settings(max_examples=15)
@given(data=st.data())
def test_a_handle_sees_exactly_the_rows_whose_labels_it_has(server, new_tenant, data):
    with keepwell.connect(server.url(), api_key=new_tenant()) as store:
        records, turns = {}, {}
        for number, labels in enumerate(data.draw(st.lists(HANDLES, min_size=4, max_size=8))):
            writer = store.scope(**labels)
            kept = data.draw(st.sets(st.sampled_from(sorted(labels))))
            record = writer.remember(f"note{number}", within=kept or keepwell.GLOBAL).record
            records[record.text] = {name: labels[name] for name in kept}
            writer.session("s").append(user_says(f"turn{number}"))
            turns[f"turn{number}"] = labels

            mine = data.draw(HANDLES)
            reader = store.scope(**mine)
            may_see = {t for t, at in (records | turns).items() if at.items() <= mine.items()}
            assert set(texts(reader.recall("note turn", limit=100))) == may_see
            assert set(texts(reader.records())) == may_see - turns.keys()
            in_session = {message["content"] for message in reader.session("s").messages()}
            assert in_session == {text for text, at in turns.items() if at == mine}
            if record.text not in may_see:
                for read in (reader.get, reader.history):
                    with pytest.raises(keepwell.NotFound):
                        read(record.id)


def test_users_whose_names_look_like_patterns_see_only_their_own(store):
    users = ["a_b", "a-b", "a_b2", "%", "A_B", "*", "' OR ''='", '{"user"}']
    for user in users:
        store.scope(user=user).remember(f"This belongs to {user}")
    for user in users:
        assert texts(store.scope(user=user).recall("belongs")) == [f"This belongs to {user}"]


def test_tenants_with_the_same_labels_share_nothing(store, mem, new_tenant):
    mem.remember("We use Postgres", within=keepwell.GLOBAL)
    assert mem.recall("Postgres")
    assert store.with_key(new_tenant()).scope(**mem.scope).recall("Postgres") == []


def test_others_rows_do_not_change_my_scores(store, mem):
    mem.session("s").append(user_says("We use Postgres", "Lunch is at noon", "Redis is a cache"))
    before = mem.recall("postgres cache")
    store.scope(user="bo", project="kite").session("s").append(user_says(*["postgres"] * 5))
    assert mem.recall("postgres cache") == before


@pytest.mark.parametrize(
    "labels",
    [
        {},
        {"project": "kite"},
        {"user": ""},
        {"user": None},
        {"user": "ana", "project": None},
        {"user": "ana", "project": " "},
        {"user": "ana", "team": "x"},
        {"user": 7},
        {"user": "a\x00b"},
    ],
)
def test_an_unresolved_scope_raises(store, labels):
    with pytest.raises(keepwell.ScopeError):
        store.scope(**labels)


@pytest.mark.parametrize("within", [[], (), ["agent"], "", {"user": "bo"}])
def test_within_must_name_labels_of_the_handle(mem, within):
    with pytest.raises(keepwell.ScopeError):
        mem.remember("We use Postgres", within=within)


def test_a_missing_right_raises_even_when_there_is_nothing_to_see(as_role):
    worker, agent = as_role("worker").scope(user="ana"), as_role("agent").scope(user="ana")
    for call in (
        lambda: worker.recall("anything"),
        worker.context,
        worker.records,
        worker.session("s").messages,
        lambda: agent.remember("We use Postgres"),
        lambda: agent.session("s").append(user_says("hello")),
        agent.session("s").delete,
        agent.inspect().records,
        lambda: as_role("app").keys.create("admin"),
        lambda: as_role("admin", user="ana").keys.create("admin"),
        as_role("app", user="bo").scope(user="ana").records,
    ):
        with pytest.raises(keepwell.AccessDenied):
            call()


def test_a_narrowed_store_has_only_the_rights_of_both_roles(store, as_role):
    assert store.narrowed("agent").scope(user="ana").propose("Ana likes tea").record
    for narrowed in (store.narrowed("agent"), as_role("agent").narrowed("admin")):
        with pytest.raises(keepwell.AccessDenied):
            narrowed.scope(user="ana").remember("Ana likes coffee")


def test_a_revoked_or_expired_key_fails_on_its_next_call(store):
    key = store.keys.create("app")
    mem = store.with_key(key.api_key).scope(user="ana")
    mem.remember("We use Postgres")
    assert mem.recall("Postgres")
    store.keys.revoke(key.id)
    with pytest.raises(keepwell.AccessDenied):
        mem.recall("Postgres")
    with pytest.raises(keepwell.AccessDenied):
        store.with_key(store.keys.create("app", ttl=timedelta(microseconds=1)).api_key)


def test_looking_down_shows_my_agents_and_no_other_user(store, mem):
    store.scope(user="ana", project="kite", agent="scout").remember("scout's note")
    store.scope(user="ana", project="wren").remember("another project's note")
    store.scope(user="bo", project="kite", agent="scout").remember("another user's note")
    assert texts(mem.records()) == []
    assert texts(mem.inspect().records()) == ["scout's note"]


def test_the_quote_behind_a_shared_record_stays_with_its_author(store, mem):
    source = keepwell.Source(quote="between us, we use Postgres")
    record = mem.remember("We use Postgres", within=["project"], sources=[source]).record
    assert record.sources[0].quote == source.quote
    seen_by_bo = store.scope(user="bo", project="kite")
    assert "between us" not in repr([seen_by_bo.get(record.id), seen_by_bo.history(record.id)])
