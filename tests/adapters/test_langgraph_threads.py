"""The checkpointer, and agents that remember by themselves."""

from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

import keepwell
from keepwell.adapters.langchain import KeepwellMiddleware
from keepwell.adapters.langgraph import KeepwellSaver, with_memory

pytestmark = pytest.mark.anyio

RULE = "From now on, always answer in Spanish."


class Scripted(BaseChatModel):
    """Notes what it is told first, and answers "Vale"."""

    told: list = []  # noqa: RUF012
    _llm_type = "scripted"

    def _generate(self, messages, *_, **__):
        self.told.append(messages[0].text)
        return ChatResult(generations=[ChatGeneration(message=AIMessage("Vale"))])


def graph_of(store, model):
    remembering = with_memory(model, store)
    builder = StateGraph(MessagesState)
    builder.add_node(
        "chat", (lambda state: state["messages"]) | remembering | (lambda m: {"messages": m})
    )
    return builder.add_edge(START, "chat").compile(KeepwellSaver(store))


def agent_of(store, model):
    middleware, saver = [KeepwellMiddleware(store)], KeepwellSaver(store)
    return create_agent(model, system_prompt="Be kind.", middleware=middleware, checkpointer=saver)


def thread(id, user="ana"):
    return {"configurable": {"thread_id": id, "user_id": user}}


async def test_the_checkpointer_passes_langgraphs_conformance_suite(store):
    @checkpointer_test(name="KeepwellSaver")
    async def saver():
        yield KeepwellSaver(store.scope(user=uuid4().hex))

    report = await validate(saver)
    assert {name: one.failures for name, one in report.results.items() if one.failures} == {}
    assert report.passed_all_base()


@pytest.mark.parametrize("build", [graph_of, agent_of])
async def test_the_next_thread_knows_a_rule_and_another_user_does_not(store, build):
    model = Scripted()
    agent = build(store, model)
    agent.invoke({"messages": RULE}, thread("monday"))
    state = await agent.ainvoke({"messages": "Thanks"}, thread("monday"))
    await agent.ainvoke({"messages": "Hello"}, thread("tuesday"))
    others = agent.invoke({"messages": "Hello"}, thread("monday", user="bo"))
    assert ["Spanish" in told for told in model.told[2:]] == [True, False]
    said = [RULE, "Vale", "Thanks", "Vale"]
    assert [message.text for message in state["messages"]] == said
    assert [turn.text for turn in store.scope(user="ana").session("monday").turns()] == said
    assert len(others["messages"]) == 2


def test_a_chat_goes_on_unrecorded_while_capture_is_paused(mem):
    mem.pause_capture()
    assert with_memory(Scripted(), mem).invoke(RULE, thread("t")).text == "Vale"
    assert mem.session("t").turns() == []


def test_a_model_gets_its_options_and_may_reply_with_a_structure(mem):
    model = RunnableLambda(lambda messages, stop: {"stop": stop})
    assert with_memory(model, mem).invoke(RULE, thread("t"), stop="x") == {"stop": "x"}
    assert [turn.text for turn in mem.session("t").turns()] == [RULE, "{'stop': 'x'}"]


def test_a_thread_resumes_goes_back_in_time_and_goes_with_its_user(store):
    builder = StateGraph(MessagesState)
    builder.add_node("ask", lambda _: {"messages": AIMessage(interrupt("Which seat?"))})
    graph = builder.add_edge(START, "ask").compile(KeepwellSaver(store))
    graph.invoke({"messages": "Book it"}, thread("t"))
    assert graph.invoke(Command(resume="window"), thread("t"))["messages"][-1].text == "window"
    _, earlier, _ = graph.get_state_history(thread("t"))
    assert graph.get_state(earlier.config).next == ("ask",)
    assert store.scope(user="ana").checkpoints.threads() == ["t"]
    store.erase(user="ana")
    assert graph.get_state(thread("t")).values == {}


def test_a_key_that_a_model_drives_is_refused_a_thread(mem, as_role):
    mem.checkpoints.save("t", {"part": "state"})
    with pytest.raises(keepwell.AccessDenied):
        as_role("agent").scope(**mem.scope).checkpoints.scan("t")


def test_append_takes_langchains_messages(mem):
    call = {"name": "weather", "args": {"city": "Porto"}, "id": "c1"}
    messages = [
        HumanMessage("Weather?", id="m1"),
        AIMessage("", tool_calls=[call]),
        ToolMessage("Sunny", tool_call_id="c1", id="m3"),
    ]
    mem.session("s").append(messages)
    first, asked, answered = mem.session("s").messages()
    assert first == {"role": "user", "content": "Weather?", "id": "m1"}
    assert asked["tool_calls"][0]["args"] == {"city": "Porto"}
    assert answered == {"role": "tool", "content": "Sunny", "tool_call_id": "c1", "id": "m3"}
