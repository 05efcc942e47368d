"""The async handles, the MCP server and the adapters, on a store reached over HTTP."""

import asyncio

from mcp import Client

from keepwell import aio
from keepwell.adapters.langgraph import KeepwellStore
from keepwell.adapters.mem0 import Memory
from keepwell.mcp.server import build_server


def test_an_async_run_takes_its_writes(store):
    async def write():
        mem = aio.Store(store).scope(user="ana")
        async with mem.run() as run:
            await mem.remember("We use Kafka")
        assert [record.run_id async for record in mem.records()] == [run.id]

    asyncio.run(write())


def test_the_mcp_server_recalls(store):
    async def recall():
        async with Client(build_server(store, {"user": "ana"})) as client:
            return await client.call_tool("recall", {"query": "kafka"})

    store.scope(user="ana").remember("We use Kafka")
    assert "We use Kafka" in asyncio.run(recall()).content[0].text


def test_the_langgraph_store_lists_and_searches(store):
    items = KeepwellStore(store.scope(user="ana"))
    items.put(("notes",), "k", {"text": "tea"}, ttl=5)
    assert items.list_namespaces() == [("notes",)]
    assert items.search(("notes",), query="drinks")[0].value == {"text": "tea"}


def test_the_mem0_class_adds_and_finds(store):
    memory = Memory(store)
    [added] = memory.add("I prefer tea.", user_id="bo")["results"]
    assert memory.search("tea", filters={"user_id": "bo"})["results"][0]["id"] == added["id"]
