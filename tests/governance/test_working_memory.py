from concurrent.futures import ThreadPoolExecutor

import pytest

import keepwell


@pytest.fixture
def scout(store):
    return store.scope(user="ana", project="kite", agent="scout")


def test_a_pin_that_cannot_fit_is_refused_and_accepted_pins_always_return(store, scout):
    accepted = []

    def pin(handle, number):
        text = f"Note {number}: " + "ferry timetables and 12 harbours; " * 20
        accepted.append(handle.remember(text, pinned=True).record.text)

    for number in range(5):
        pin(scout, number)
    # A wider handle cannot see scout's pins, but its own would have to fit beside them.
    with pytest.raises(keepwell.PolicyError, match="pin_tokens"):
        list(map(pin, [store.scope(user="ana")] * 3, range(5, 8)))
    context = scout.context("anything")
    assert all(text in context.text for text in accepted)
    assert len(list(scout.records())) == len(accepted)
    pin(store.scope(user="ana", project="wren"), 9)


def test_task_state_follows_the_stable_prefix(store, mem):
    mem.remember("Sign every commit", kind="instruction")
    in_task = store.scope(**mem.scope, task="migration")
    in_task.remember("Tables a to f are done")
    assert in_task.context().text.startswith(mem.context().text.rsplit("\n", 1)[0])
    assert "Tables a to f" in in_task.context().text


def test_a_block_is_shared_by_attaching_it(store, scout):
    other = store.scope(user="ana", project="kite", agent="other")
    as_agent = store.narrowed("agent").scope(**other.scope)
    scout.blocks.create("plan", "step one", within=["user", "project"])
    assert other.context().text == ""
    for call in (
        lambda: as_agent.blocks.insert("plan", "x"),
        lambda: as_agent.blocks.attach("plan"),
    ):
        with pytest.raises(keepwell.AccessDenied):
            call()
    other.blocks.attach("plan")
    as_agent.blocks.replace("plan", "one", "two")
    assert "step two" in scout.context().text
    assert [change.role for change in scout.blocks.history("plan")] == ["admin", "agent"]
    other.blocks.detach("plan")
    assert other.context().text == ""


def test_a_block_refuses_what_would_lose_text_or_break_its_rules(store, scout):
    blocks = scout.blocks
    first = blocks.create("plan", "a a", limit=10)
    blocks.insert("plan", "top", line=0)
    for call, error in [
        (lambda: blocks.replace("plan", "a", "b"), keepwell.InvalidInput),
        (lambda: blocks.rewrite("plan", "b", revision=first.revision), keepwell.InvalidInput),
        (lambda: blocks.insert("plan", "far too long"), keepwell.PolicyError),
        (lambda: blocks.create("plan"), keepwell.InvalidInput),
        (lambda: blocks.create("env", "DB_PASSWORD=h7Gq2xLm9"), keepwell.PolicyError),
        (lambda: blocks.create("big", "a1 " * 2000, limit=9000), keepwell.PolicyError),
        (lambda: blocks.get("nothing"), keepwell.NotFound),
    ]:
        with pytest.raises(error):
            call()
    as_agent = store.narrowed("agent").scope(**scout.scope).blocks
    with pytest.raises(keepwell.AccessDenied):
        as_agent.configure("plan", limit=99)
    blocks.configure("plan", read_only=True)
    with pytest.raises(keepwell.PolicyError, match="read-only"):
        as_agent.insert("plan", "x")
    assert [block.value for block in blocks.list()] == ["top\na a"]


def test_concurrent_edits_lose_nothing(scout):
    scout.blocks.create("log")
    lines = [f"line {number}" for number in range(16)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda line: scout.blocks.insert("log", line), lines))
    assert sorted(scout.blocks.get("log").value.splitlines()) == sorted(lines)


def test_blocks_work_from_the_command_line(cli):
    for arguments in (
        ["create", "plan", "a"],
        ["insert", "plan", "b"],
        ["replace", "plan", "a", "c"],
    ):
        assert cli("block", *arguments).status == 0
    assert cli("block", "set", "plan", "--read-only", "--json").json["read_only"]
    assert not cli("block", "detach", "plan", "--json").json["attached"]
    assert [block["value"] for block in cli("block", "list", "--json").json] == ["c\nb"]
