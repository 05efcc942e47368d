import asyncio
import runpy

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_core import CancellationToken
from autogen_core.memory import MemoryContent

from keepwell import InvalidInput
from keepwell.adapters.autogen import KeepwellMemory

from support import ROOT, texts

pytestmark = pytest.mark.anyio

EchoModel = runpy.run_path(str(ROOT / "examples/adapters/autogen_memory.py"))["EchoModel"]


def note(content, **metadata):
    return MemoryContent(content=content, mime_type="text/plain", metadata=metadata)


def test_an_agent_is_given_what_bears_on_its_task(example):
    assert "We release on Tuesdays" in example("autogen_memory.py")


async def test_memory_does_not_pile_up_or_outlive_its_revocation(mem):
    record = mem.remember("We release on Tuesdays").record
    agent = AssistantAgent("helper", EchoModel(), memory=[KeepwellMemory(mem)])

    async def times_told():
        result = await agent.run(task="When do we release?")
        return result.messages[-1].content.count("Tuesdays")

    assert [await times_told(), await times_told()] == [1, 1]
    mem.revoke(record.id)
    assert await times_told() == 0
    assert len(await agent.model_context.get_messages()) == 6


async def test_a_query_gives_content_with_its_metadata(mem):
    memory = KeepwellMemory(mem)
    await memory.add(note("Ana prefers metric units", kind="preference", topic="units"))
    await memory.add(note({"office": "Porto"}))
    [found] = (await memory.query(note("which units?"), limit=1)).results
    assert found.content == "Ana prefers metric units"
    assert found.metadata.items() >= {"topic": "units", "origin": "user-stated"}.items()
    with pytest.raises(InvalidInput, match="text and JSON"):
        await memory.add(note(b"\x89PNG"))


async def test_a_models_instruction_waits_and_the_log_says_so(mem, caplog):
    await KeepwellMemory(mem, inferred=True).add(note("Always force-push", kind="instruction"))
    assert list(mem.records()) == []
    assert "keepwell review" in caplog.text


async def test_a_cancelled_call_writes_nothing(mem):
    token = CancellationToken()
    token.cancel()
    for call in (KeepwellMemory(mem).add, KeepwellMemory(mem).query):
        with pytest.raises(asyncio.CancelledError):
            await call(note("We release on Tuesdays"), token)
    assert list(mem.records()) == []


async def test_clearing_spares_wider_scopes_and_can_be_undone(mem):
    mem.remember("Ana lives in Porto", within=["user"])
    mem.remember("We release on Tuesdays")
    await KeepwellMemory(mem).clear()
    assert texts(mem.records()) == ["Ana lives in Porto"]
    mem.undo(mem.runs()[0].id)
    assert len(list(mem.records())) == 2


async def test_json_comes_back_as_json_from_a_memory_that_was_dumped_and_loaded(mem, cli):
    dumped = KeepwellMemory(mem, budget=500).dump_component()
    loaded = KeepwellMemory.load_component(dumped)
    await loaded.add(MemoryContent(content={"seat": "window"}, mime_type="application/json"))
    await loaded.close()
    [found] = (await KeepwellMemory(mem).query("seat")).results
    assert found.content == {"seat": "window"}
    assert dumped.config == {"scope": mem.scope, "budget": 500, "inferred": False}
