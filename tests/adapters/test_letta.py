from keepwell.adapters.letta import block_tools


def test_an_agent_mends_a_refused_edit_and_sees_the_block_change(example):
    assert "| City: Porto\n  | Drinks: tea" in example("letta_block_tools.py")


def test_a_refused_edit_tells_the_model_why_and_changes_nothing(mem):
    mem.blocks.create("human", "tea, tea", limit=40)
    mem.blocks.create("persona", "calm", read_only=True)
    mem.blocks.detach(mem.blocks.create("loose", "free").id)
    tools = block_tools(mem)
    for why, answer in {
        "2 times": tools.memory_replace("human", "tea", "coffee"),
        "line must be": tools.memory_insert("human", "x", 7),
        "limit": tools.memory_rethink("human", "x" * 41),
        "secret": tools.memory_rethink("human", "DB_PASSWORD=Zq8vLm2Xw9Tr"),
        "read-only": tools.memory_rethink("persona", "wild"),
        "not attached": tools.memory_rethink("loose", "mine"),
        "no block": tools.memory_rethink("absent", "new"),
    }.items():
        assert answer.startswith("Error:")
        assert why in answer
    assert [block.revision for block in mem.blocks.list()] == [1, 1, 1]
    tools.memory_rethink("human", "coffee")
    assert mem.blocks.get("human").value == "coffee"
