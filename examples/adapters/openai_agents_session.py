"""An Agents SDK agent that is told something in one conversation and knows it in the next.

The model is scripted to repeat its instructions, so this needs no key.
"""

import asyncio

from agents import Agent, Runner
from agents.testing import ModelStep, ScriptedModel, assistant_message

import keepwell.aio
from keepwell.adapters.openai_agents import KeepwellSession


async def main():
    echo = ModelStep.respond(lambda call: [assistant_message(call.system_instructions)])
    model = ScriptedModel([[assistant_message("Noted.")], echo])
    agent = Agent(name="helper", instructions="Be brief.", model=model)

    async with keepwell.aio.connect() as store:
        memory = store.scope(user="example-ana", project="example")
        for conversation, prompt in [
            ("monday", "We use PostgreSQL as the database."),
            ("tuesday", "Which database do we use?"),
        ]:
            session = KeepwellSession(conversation, memory)
            config = session.run_config(tracing_disabled=True)
            result = await Runner.run(agent, prompt, session=session, run_config=config)
            print(result.final_output)


asyncio.run(main())
