"""Letta's block tools in another framework's agent, here the OpenAI Agents SDK's.

The model is scripted, so this needs no key. Its first edit is refused, and it tries again.
"""

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import keepwell
from keepwell.adapters.letta import block_tools

LABELS = {"user": "example-ana", "agent": "example"}
EDITS = [
    ("memory_replace", {"old_string": "Faro", "new_string": "Porto"}),
    ("memory_replace", {"old_string": "Lisbon", "new_string": "Porto"}),
    ("memory_insert", {"new_string": "Drinks: tea"}),
]
model = ScriptedModel(
    [function_call(tool, {"label": "human", **arguments}, call_id=f"call-{number}")]
    for number, (tool, arguments) in enumerate(EDITS)
)
model.enqueue([assistant_message("Noted.")])

with keepwell.connect() as store:
    memory = store.scope(**LABELS)
    memory.blocks.create("human", "City: Lisbon", description="What you know of the user")

    tools = block_tools(store.narrowed("agent").scope(**LABELS))
    agent = Agent(
        name="helper",
        instructions=lambda run, agent: memory.context().text,
        tools=[function_tool(tool) for tool in tools],
        model=model,
    )
    Runner.run_sync(agent, "I moved to Porto.", run_config=RunConfig(tracing_disabled=True))
    print(model.last_call.system_instructions)
    memory.blocks.delete("human")
