import base64
import random

import pytest
from agents import Agent, Runner, SessionSettings, SQLiteSession, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from keepwell.adapters.openai_agents import KeepwellSession
from keepwell.domain.marker import OPEN

from support import tables_holding, texts, user_says

pytestmark = pytest.mark.anyio


@function_tool
def weather(city: str) -> str:
    """Look up the weather."""
    return f"Sunny in {city}"


def scripted():
    call = function_call("weather", {"city": "Porto"}, call_id="call_Zq8vLm2Xw9TrB4nK7pYd3sHc")
    steps = [[call], [assistant_message("Sunny.")], [assistant_message("Sunny.")]]
    return Agent(name="helper", tools=[weather], model=ScriptedModel(steps))


def test_what_one_conversation_was_told_reaches_the_next(example):
    out = example("openai_agents_session.py")
    assert "We use PostgreSQL as the database." in out


@pytest.mark.parametrize("limit", [None, 0, 2])
async def test_the_model_sees_the_history_that_the_sdks_own_session_gives(mem, limit):
    settings, seen = SessionSettings(limit=limit), []
    for session in (
        KeepwellSession("s", mem, session_settings=settings),
        SQLiteSession("s", session_settings=settings),
    ):
        agent = scripted()
        for _ in range(2):
            await Runner.run(agent, "Weather?", session=session)
        seen.append((agent.model.last_call.input, await session.get_items(99)))
    assert seen[0] == seen[1]
    assert len(seen[0][1]) == 6


async def test_memory_reaches_the_model_and_never_the_history(mem):
    mem.remember("Give temperatures in Celsius", pinned=True)
    session, agent = KeepwellSession("s", mem), scripted()
    await Runner.run(agent, "Weather?", session=session, run_config=session.run_config())
    assert [call.system_instructions.count("Celsius") for call in agent.model.calls] == [1, 1]
    assert OPEN not in str(await session.get_items())
    assert [turn.role for turn in mem.session("s").turns()] == [
        "user",
        "other",
        "tool",
        "assistant",
    ]
    assert all(texts(mem.recall("weather")))


async def test_a_prompt_is_not_recalled_to_the_run_that_it_started(mem):
    mem.session("earlier").append(user_says("The weather in Porto ruined our harbour trip."))
    session, agent = KeepwellSession("s", mem), scripted()
    prompt = "What is the weather in Porto?"
    await Runner.run(agent, prompt, session=session, run_config=session.run_config())
    for call in agent.model.calls:
        assert "harbour trip" in call.system_instructions
        assert prompt not in call.system_instructions


async def test_any_raw_item_comes_back_as_given(mem):
    noise = random.Random(0).randbytes(3000)
    image = f"data:image/png;base64,{base64.b64encode(noise).decode()}"
    sealed = f"gAAAAAB{base64.urlsafe_b64encode(noise).decode()}"
    items = [
        {"role": "user", "content": [{"type": "input_image", "image_url": image}]},
        {
            "type": "reasoning",
            "id": f"rs_{noise[:24].hex()}",
            "summary": [],
            "encrypted_content": sealed,
        },
        {"type": "computer_call_output", "call_id": "c", "output": {"type": "computer_screenshot"}},
        *user_says(" Again ", " Again ", id="same"),
    ]
    session = KeepwellSession("s", mem)
    await session.add_items(items)
    assert await session.get_items() == items
    assert await session.pop_item() == items[-1]
    await session.clear_session()
    assert (await session.get_items(), await session.pop_item()) == ([], None)
    await session.add_items(items)
    assert await session.get_items(2) == items[-2:]


async def test_history_is_screened_and_isolated(store, mem, server):
    await KeepwellSession("s", mem).add_items(user_says("export DB_PASSWORD=Hv3kQp7Ns2Wd"))
    assert tables_holding(server.owner_url(), "Hv3kQp7Ns2Wd") == []
    assert len(await KeepwellSession("s", mem).get_items()) == 1
    assert await KeepwellSession("s", store.scope(user="bo", project="kite")).get_items() == []


async def test_a_rule_reaches_the_next_conversation_with_no_call_to_consolidate(mem):
    for id, prompt in [("monday", "From now on, always answer in Spanish."), ("tuesday", "Hello")]:
        session, agent = KeepwellSession(id, mem, session_settings={"limit": 9}), scripted()
        await Runner.run(agent, prompt, session=session, run_config=session.run_config())
    assert "always answer in Spanish" in agent.model.last_call.system_instructions


async def test_a_chat_goes_on_unrecorded_while_capture_is_paused(mem):
    mem.pause_capture()
    session = KeepwellSession("s", mem)
    await Runner.run(scripted(), "Weather?", session=session)
    assert (len(await session.get_items()), mem.session("s").turns()) == (4, [])
