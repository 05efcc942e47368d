"""An ADK agent whose finished sessions become memory for its later ones.

The model is scripted to repeat what it is told, so this needs no key.
"""

import asyncio

from google.adk import Agent, Runner
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.tools import preload_memory
from google.genai import types

import keepwell.aio
from keepwell.adapters.adk import KeepwellMemoryService


class EchoModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        told = [part.text for content in llm_request.contents for part in content.parts]
        recalled = [text for text in told if "PAST_CONVERSATIONS" in text]
        yield LlmResponse(content=types.ModelContent("\n".join(recalled) or "Noted."))


async def chat(runner, user, prompt):
    ids = {"app_name": runner.app_name, "user_id": user}
    session = await runner.session_service.create_session(**ids)
    message = types.UserContent(prompt)
    async for event in runner.run_async(user_id=user, session_id=session.id, new_message=message):
        print(f"To {user}: {event.content.parts[0].text}")
    return await runner.session_service.get_session(**ids, session_id=session.id)


async def main():
    async with keepwell.aio.connect() as store:
        memory = KeepwellMemoryService(store)
        runner = Runner(
            app_name="example",
            agent=Agent(name="helper", model=EchoModel(model="echo"), tools=[preload_memory]),
            session_service=InMemorySessionService(),
            memory_service=memory,
        )
        finished = await chat(runner, "example-ana", "We release on Tuesdays.")
        await memory.add_session_to_memory(finished)
        await chat(runner, "example-ana", "When do we release?")
        await chat(runner, "example-bo", "When do we release?")


asyncio.run(main())
