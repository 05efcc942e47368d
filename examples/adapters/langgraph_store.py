"""A LangGraph agent that saves a note in one thread and finds it in the next, for one user only.

The model is scripted, so this needs no key. Put your own chat model in its place.
"""

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.config import get_store
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import keepwell
from keepwell.adapters.langgraph import KeepwellStore


def save_note(key: str, text: str) -> str:
    """Keep a note about the user."""
    get_store().put(("notes",), key, {"text": text})
    return "Saved."


def find_note(query: str) -> str:
    """Find the best note about the user."""
    found = get_store().search(("notes",), query=query, limit=1)
    return found[0].value["text"] if found else "No note."


def chat(store, user, tool, **arguments):
    call = AIMessage("", tool_calls=[{"id": "1", "name": tool, "args": arguments}])
    model = GenericFakeChatModel(messages=iter([call, AIMessage("Done.")]))

    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([save_note, find_note]))
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    state = graph.compile(store=store).invoke(
        {"messages": [("user", "Hello")]}, {"configurable": {"user_id": user}}
    )
    print(f"{user}: {state['messages'][-2].content}")


with keepwell.connect() as keep:
    store = KeepwellStore(keep)  # Each run uses the scope of its user_id.
    chat(store, "example-ana", "save_note", key="food", text="Loves ramen")
    chat(store, "example-ana", "save_note", key="city", text="Lives in Porto")
    chat(store, "example-ana", "find_note", query="What should I cook for dinner?")
    chat(store, "example-bo", "find_note", query="What should I cook for dinner?")
