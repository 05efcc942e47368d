from concurrent.futures import ThreadPoolExecutor

import pytest

from keepwell import AccessDenied, PolicyError
from keepwell.adapters.mem0 import AsyncMemory, Memory

from support import user_says

ANA = {"user_id": "ana"}


@pytest.fixture
def memory(as_role):
    return Memory(as_role("app"))


def said(response):
    return sorted(row["memory"] for row in response["results"])


def test_the_chat_loop_remembers_for_one_user(example):
    assert example("mem0_memory.py").splitlines()[1:] == [
        "To example-ana: I know: I prefer window seats.",
        "To example-bo: Noted.",
    ]


def test_a_memory_goes_through_add_get_update_delete_and_history(store, memory):
    [added] = memory.add("I prefer tea.", user_id="a:b", metadata={"topic": "food"})["results"]
    id = added["id"]
    assert added == {"id": id, "memory": "I prefer tea.", "event": "ADD"}

    memory = Memory(store)  # An id is enough, in any process.
    row = memory.get(id)
    assert row.keys() == {"id", "memory", "hash", "metadata", "created_at", "updated_at", "user_id"}
    assert "message" in memory.update(id, "I prefer green tea.", {"sure": True})
    assert memory.get(id)["metadata"] == {"topic": "food", "sure": True}
    assert "message" in memory.delete(id)
    assert memory.get(id) is None
    assert memory.search("tea", filters={"user_id": "a:b"}) == {"results": []}
    assert [(h["event"], h["old_memory"], h["new_memory"]) for h in memory.history(id)] == [
        ("ADD", None, "I prefer tea."),
        ("UPDATE", "I prefer tea.", "I prefer green tea."),
        ("DELETE", "I prefer green tea.", None),
    ]


def test_adding_keeps_statements_and_notes_but_not_chatter(memory):
    chatter = [*user_says("ok thanks"), {"role": "assistant", "content": "I prefer aisle seats."}]
    assert memory.add(chatter, **ANA) == memory.add("What time is it?", **ANA) == {"results": []}
    assert said(memory.add("Likes cricket on weekends", **ANA)) == ["Likes cricket on weekends"]
    with pytest.raises(PolicyError):
        memory.add("export DB_PASSWORD=Zq8vLm2Xw9Tr", infer=False, **ANA)


def test_injected_memory_is_not_learned_again(store, memory):
    store.scope(user="ana").remember("We release on Tuesdays", pinned=True)
    injected = store.scope(user="ana").context().text
    assert memory.add(injected, **ANA) == {"results": []}
    assert said(memory.add(f"{injected}\nHas a cat", infer=False, **ANA)) == ["Has a cat"]


def test_what_waits_for_review_is_reported_and_not_found(store, memory):
    store.policy.apply("[promotion]\nskip_review = []")
    added = memory.add("Has a cat", infer=False, **ANA)
    assert (added["results"], added["pending"][0]["memory"]) == ([], "Has a cat")
    assert memory.get_all(filters=ANA) == {"results": []}


def test_each_id_narrows_what_is_found_and_deleted(memory):
    memory.add("I prefer tea.", **ANA)
    memory.add("I live in Porto.", agent_id="cook", **ANA)
    memory.add("We release on Tuesdays.", agent_id="coder", run_id="r1", **ANA)
    memory.add("I prefer coffee.", user_id="bo")
    memory.add("I prefer short answers.", agent_id="cook")

    assert len(said(memory.get_all(filters=ANA))) == 3
    assert said(memory.search("tea", filters=ANA | {"agent_id": "cook"}, threshold=0)) == [
        "I live in Porto."
    ]
    assert said(memory.get_all(filters={"AND": [ANA, {"run_id": "r1"}]})) == [
        "We release on Tuesdays."
    ]
    assert said(memory.get_all(filters={"agent_id": "cook"})) == ["I prefer short answers."]
    memory.delete_all(agent_id="cook", **ANA)
    assert said(memory.get_all(filters=ANA)) == ["I prefer tea.", "We release on Tuesdays."]


def test_filters_and_expiry_apply_before_top_k(memory):
    for text, metadata in {"Tea": {"n": 1, "tag": "Hot"}, "Bike": {"n": 2}, "Piano": {}}.items():
        memory.add(text, metadata=metadata, infer=False, **ANA)
    memory.add("Voucher", expiration_date="2020-01-01", infer=False, **ANA)
    for filters, wanted in [
        ({"n": {"gt": 1}}, ["Bike"]),
        ({"n": {"in": [1, 2], "ne": 2}}, ["Tea"]),
        ({"tag": {"icontains": "hot"}}, ["Tea"]),
        ({"OR": [{"n": 2}, {"tag": "*"}]}, ["Bike", "Tea"]),
        ({"NOT": [{"n": {"lte": 2}}]}, ["Piano"]),
    ]:
        assert said(memory.get_all(filters=ANA | filters)) == wanted
    [best] = memory.search("Tea", filters=ANA | {"n": 2}, top_k=1, threshold=0)["results"]
    assert (best["memory"], 0 < best["score"] < 1) == ("Bike", True)
    assert "Voucher" in said(memory.get_all(filters=ANA, show_expired=True))


def test_mistakes_raise_value_error_as_in_mem0(memory):
    assert (memory.get("absent"), memory.history("absent:ana")) == (None, [])
    for mistake, call in {
        "at least one": lambda: memory.add("I prefer tea."),
        "Ids go in filters": lambda: memory.search("tea", **ANA),
        "one of user_id": lambda: memory.get_all(filters={"n": 1}),
        "one piece of text": lambda: memory.add("I prefer tea.", user_id=["ana", "bo"]),
        "no operator": lambda: memory.get_all(filters=ANA | {"n": {"near": 1}}),
        "not found": lambda: memory.delete("absent"),
        "nothing to update": lambda: memory.update("absent"),
    }.items():
        with pytest.raises(ValueError, match=mistake):
            call()


@pytest.mark.anyio
async def test_the_async_class_has_the_same_calls(store):
    memory = AsyncMemory(store, config={})
    await memory.add("I prefer tea.", **ANA)
    assert said(await memory.search("tea", filters=ANA)) == ["I prefer tea."]


def test_deleting_a_run_reaches_every_user_or_raises(store, memory):
    for user in ("ana", "bo"):
        memory.add("I prefer tea.", user_id=user, run_id="r1")
    memory.add("I live in Porto.", **ANA)
    with pytest.raises(AccessDenied, match="spans users"):
        memory.delete_all(run_id="r1")
    Memory(store).delete_all(run_id="r1")
    assert said(Memory(store).get_all(filters={"user_id": "*"})) == ["I live in Porto."]


def test_deleting_by_a_wildcard_is_refused(memory):
    with pytest.raises(ValueError, match="wildcard"):
        memory.delete_all(user_id="*")


def test_deleting_all_takes_the_turns_too(store, memory):
    memory.add(user_says("I prefer tea.", "The printer jammed again"), **ANA)
    memory.delete_all(**ANA)
    assert store.scope(user="ana").inspect().search("") == []


def test_a_statement_that_gave_no_record_is_found_and_can_be_deleted(memory):
    chat = user_says("The conference is in SF, so we fly out on Monday", "Any hotel tips?")
    memory.add(chat, metadata={"topic": "trip"}, **ANA)
    [found] = memory.search("Where is the conference?", filters=ANA | {"topic": "trip"})["results"]
    assert "in SF" in memory.get(found["id"])["memory"]
    memory.delete(found["id"])
    assert memory.search("Where is the conference?", filters=ANA) == {"results": []}


def test_parallel_adds_each_keep_their_own_metadata(memory):
    foods = ["walnuts", "shellfish", "eggs", "sesame"]

    def add(food):
        chat = user_says(f"I'm allergic to {food}.")
        memory.add(chat, metadata={"food": food}, expiration_date="2999-01-01", **ANA)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, foods))
    found = memory.get_all(filters=ANA)["results"]
    assert len(found) == 4
    assert all(row["metadata"]["food"] in row["memory"] and row["expiration_date"] for row in found)


def test_filters_can_span_users_and_agents(store):
    memory = Memory(store)
    for user, agent in [("ana", "cook"), ("bo", "coder"), (7, "guide")]:
        memory.add(f"Note of {user}", user_id=user, agent_id=agent, infer=False)
    for filters, users in [
        ({"user_id": {"in": ["ana", 7]}}, [7, "ana"]),
        ({"OR": [{"user_id": "bo"}, {"agent_id": {"in": ["cook"]}}]}, ["ana", "bo"]),
        ({"user_id": "bo", "agent_id": "*"}, ["bo"]),
        ({"agent_id": "guide"}, [7]),
    ]:
        assert said(memory.get_all(filters=filters)) == [f"Note of {user}" for user in users]
