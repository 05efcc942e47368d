"""An AutoGen agent that is given what bears on its task. It needs `autogen-agentchat` too.

The model is scripted to repeat what it is told, so this needs no key.
"""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import MemoryContent, MemoryMimeType
from autogen_core.models import ChatCompletionClient, CreateResult, RequestUsage

import keepwell.aio
from keepwell.adapters.autogen import KeepwellMemory

FREE = RequestUsage(prompt_tokens=0, completion_tokens=0)


class EchoModel(ChatCompletionClient):
    model_info = capabilities = property(lambda _: {"vision": False, "function_calling": False})
    create_stream = close = actual_usage = total_usage = count_tokens = remaining_tokens = None

    async def create(self, messages, **_):
        text = "\n".join(message.content for message in messages if message.type == "SystemMessage")
        return CreateResult(content=text, finish_reason="stop", usage=FREE, cached=False)


async def main():
    async with keepwell.aio.connect() as store:
        memory = KeepwellMemory(store.scope(user="example-ana", project="example"))
        await memory.add(
            MemoryContent(content="We release on Tuesdays", mime_type=MemoryMimeType.TEXT)
        )
        agent = AssistantAgent("helper", EchoModel(), memory=[memory], system_message="Be brief.")
        result = await agent.run(task="When do we release?")
        print(result.messages[-1].content)


if __name__ == "__main__":
    asyncio.run(main())
