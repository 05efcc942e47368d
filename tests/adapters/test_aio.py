import asyncio
import inspect
import threading

import pytest

from keepwell import AccessDenied, NotFound, aio

from support import texts, user_says

pytestmark = pytest.mark.anyio

NOT_AWAITED = {"scope", "narrowed", "session", "inspect", "run", "records"}


def public(handle):
    return {name for name in dir(handle) if not name.startswith("_")}


def compare(plain, threaded):
    """Checks two handles and their sub-handles, and gives the names of the classes it met."""
    assert public(threaded) == public(plain) | {"sync"}
    met = {type(plain).__name__}
    for name in public(plain) - {"receipt"}:
        ours, theirs = getattr(threaded, name), getattr(plain, name)
        if inspect.ismethod(theirs):
            assert inspect.signature(ours).parameters == inspect.signature(theirs).parameters, name
            assert inspect.iscoroutinefunction(ours) == (name not in NOT_AWAITED), name
            gives = inspect.signature(theirs).return_annotation
            if hasattr(gives, "_begin") or gives in ("Memory", type(plain)):
                assert not hasattr(ours, "__wrapped__"), f"{name} would give a blocking handle"
        elif hasattr(theirs, "_begin"):
            met |= compare(theirs, ours)
        else:
            assert ours == theirs
    return met


async def test_every_handle_offers_the_same_calls_with_the_same_arguments(store, mem):
    met = compare(store, aio.Store(store)) | compare(mem, aio.Memory(mem))
    met |= compare(mem.session("s"), aio.Memory(mem).session("s"))
    async with aio.Memory(mem).run() as run:
        met |= compare(run.sync, run)
    assert met >= {"Store", "Keys", "Roles", "Memory", "Blocks", "Items", "Session", "Run"}


async def test_connect_can_be_awaited_or_entered(server, api_key):
    async with aio.connect(home=server.home.path, api_key=api_key) as store:
        mem = store.scope(user="ana")
        await mem.remember("We release on Tuesdays")
        await mem.session("s").append(user_says("The office plant is a fern"))
        assert texts(await mem.recall("fern", limit=1)) == ["The office plant is a fern"]

    store = await aio.connect(home=server.home.path, api_key=api_key)
    mem = (await store.with_key((await store.keys.create("agent")).api_key)).scope(user="ana")
    assert [record.text async for record in mem.records()] == ["We release on Tuesdays"]
    assert texts(await mem.records()) == ["We release on Tuesdays"]
    with pytest.raises(AccessDenied):
        await mem.remember("An agent cannot say this")
    await store.close()


async def test_a_run_takes_its_own_tasks_writes_and_no_others(mem):
    mem, opened = aio.Memory(mem), asyncio.Event()

    async def outsider():
        await opened.wait()
        await mem.remember("The logo is green")

    other = asyncio.create_task(outsider())
    async with mem.run("import") as run:
        opened.set()
        await asyncio.gather(mem.remember("Bo leads design"), run.remember("We use Kafka"), other)
    await mem.remember("The office is in Porto")

    assert await run.receipt == await mem.run_receipt(run.id)
    await mem.undo(run.id)
    assert texts(await mem.records()) == ["The logo is green", "The office is in Porto"]


async def test_an_error_leaves_the_run(mem):
    mem = aio.Memory(mem)
    with pytest.raises(NotFound):
        async with mem.run() as run:
            await mem.blocks.get("absent")
    assert (await mem.remember("The logo is green")).record.run_id != run.id


async def test_the_event_loop_goes_on_during_a_call(mem):
    begun, released = threading.Event(), threading.Event()

    def slow_messages():
        begun.set()
        assert released.wait(60)
        yield from user_says("hello")

    call = asyncio.create_task(aio.Memory(mem).session("s").append(slow_messages()))
    await asyncio.to_thread(begun.wait, 60)
    released.set()
    assert (await call).added == 1
