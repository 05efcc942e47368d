"""LangGraph's checkpointer, under row-level security.

A thread's parts are named by JSON arrays, so that related ones share a prefix:
`["checkpoint", namespace, id]`, `["value", namespace, channel, version]`, and
`["write", namespace, checkpoint id, task id, index]`. A value is stored once for each version.
"""

import asyncio
import json
import secrets
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import islice
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint import base
from langgraph.checkpoint.serde.base import SerializerProtocol

from keepwell.adapters.langgraph.users import MemorySource, memory_of, one_user
from keepwell.handles.checkpoints import Checkpoints


class KeepwellSaver(base.BaseCheckpointSaver[str]):
    """Threads in one user's scope, so that no one else reads them and erasure takes them.

    Args:
        memory: One scope, a store whose user is the run's `user_id`, or a function giving a scope.
        serde: How state is serialised. Secrets in it are not masked, so consider encrypting.
    """

    def __init__(self, memory: MemorySource, *, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._memory = memory

    def for_user(self, user: str) -> "KeepwellSaver":
        """This checkpointer for one user of its store, for calls that have no config."""
        return KeepwellSaver(one_user(self._memory, user), serde=self.serde)

    def put(
        self,
        config: RunnableConfig,
        checkpoint: base.Checkpoint,
        metadata: base.CheckpointMetadata,
        new_versions: base.ChannelVersions,
    ) -> RunnableConfig:
        thread, namespace = _place(config)
        values = checkpoint["channel_values"]
        parts = {
            _name("value", namespace, channel, version): self._packed(values[channel])
            for channel, version in new_versions.items()
            if channel in values
        }
        parts[_name("checkpoint", namespace, checkpoint["id"])] = self._packed(
            {
                "checkpoint": {**checkpoint, "channel_values": {}},
                "metadata": base.get_serializable_checkpoint_metadata(config, metadata),
                "parent": base.get_checkpoint_id(config),
            }
        )
        self._parts(config).save(thread, parts)
        return _config(config, thread, namespace, checkpoint["id"])

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        thread, namespace = _place(config)
        place = ("write", namespace, base.get_checkpoint_id(config), task_id)
        parts = {
            _name(*place, base.WRITES_IDX_MAP.get(channel, at)): self._packed(
                [task_path, channel, value]
            )
            for at, (channel, value) in enumerate(writes)
        }
        # An error or an interrupt replaces the last one. A task's results stand as first written.
        is_special = all(channel in base.WRITES_IDX_MAP for channel, _ in writes)
        self._parts(config).save(thread, parts, overwrite=is_special)

    def get_tuple(self, config: RunnableConfig) -> base.CheckpointTuple | None:
        thread, namespace = _place(config)
        if checkpoint_id := base.get_checkpoint_id(config):
            found = self._parts(config).load(
                thread, [_name("checkpoint", namespace, checkpoint_id)]
            )
        else:
            found = self._parts(config).scan(thread, _prefix("checkpoint", namespace), limit=1)
        for name, data in found.items():
            return self._whole(config, thread, name, self._unpacked(data))
        return None

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[base.CheckpointTuple]:
        return islice(self._newest_first(config or {}, filter or {}, before), limit)

    def delete_thread(self, thread_id: str) -> None:
        self._parts(None).delete(str(thread_id))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        parts = self._parts(None)
        parts.save(str(target_thread_id), parts.scan(str(source_thread_id)))

    def get_next_version(self, current: str | None, channel: None) -> str:
        """The random end keeps two forks of a thread from sharing a value."""
        return f"{int(str(current or 0).partition('.')[0]) + 1:032}.{secrets.token_hex(8)}"

    async def aput(self, *args: Any, **kwargs: Any) -> RunnableConfig:
        return await asyncio.to_thread(self.put, *args, **kwargs)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def aget_tuple(self, config: RunnableConfig) -> base.CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, *args: Any, **kwargs: Any) -> AsyncIterator[base.CheckpointTuple]:
        found = self.list(*args, **kwargs)
        while one := await asyncio.to_thread(next, found, None):
            yield one

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await asyncio.to_thread(self.copy_thread, source_thread_id, target_thread_id)

    def _newest_first(
        self, config: RunnableConfig, metadata: dict[str, Any], before: RunnableConfig | None
    ) -> Iterator[base.CheckpointTuple]:
        given, parts = config.get("configurable", {}), self._parts(config)
        threads = [str(given["thread_id"])] if "thread_id" in given else parts.threads()
        namespace = [given["checkpoint_ns"]] if given.get("checkpoint_ns") is not None else []
        found = [
            (json.loads(name)[-1], thread, name, data)
            for thread in threads
            for name, data in parts.scan(thread, _prefix("checkpoint", *namespace)).items()
        ]
        last = base.get_checkpoint_id(before) if before else None
        for checkpoint_id, thread, name, data in sorted(found, reverse=True):
            if given.get("checkpoint_id") in (None, checkpoint_id) and not (
                last and checkpoint_id >= last
            ):
                saved = self._unpacked(data)
                if all(saved["metadata"].get(key) == value for key, value in metadata.items()):
                    yield self._whole(config, thread, name, saved)

    def _whole(
        self, config: RunnableConfig, thread: str, name: str, saved: dict[str, Any]
    ) -> base.CheckpointTuple:
        """A saved checkpoint, with its values and its pending writes."""
        _, namespace, checkpoint_id = json.loads(name)
        parts, checkpoint, parent = self._parts(config), saved["checkpoint"], saved["parent"]
        versions = checkpoint["channel_versions"].items()
        values = parts.load(thread, [_name("value", namespace, *version) for version in versions])
        checkpoint["channel_values"] = {
            json.loads(name)[2]: self._unpacked(data) for name, data in values.items()
        }
        writes = {}
        for name, data in parts.scan(thread, _prefix("write", namespace, checkpoint_id)).items():
            (*_, task_id, index), (path, channel, value) = json.loads(name), self._unpacked(data)
            writes[path, task_id, index] = (task_id, channel, value)
        return base.CheckpointTuple(
            config=_config(config, thread, namespace, checkpoint_id),
            checkpoint=checkpoint,
            metadata=saved["metadata"],
            parent_config=_config(config, thread, namespace, parent) if parent else None,
            pending_writes=[writes[order] for order in sorted(writes)],
        )

    def _parts(self, config: RunnableConfig | None) -> Checkpoints:
        return memory_of(self._memory, config).checkpoints

    def _packed(self, value: object) -> str:
        kind, data = self.serde.dumps_typed(value)
        return f"{kind}:{b64encode(data).decode()}"

    def _unpacked(self, text: str) -> Any:
        kind, _, data = text.rpartition(":")
        return self.serde.loads_typed((kind, b64decode(data)))


def _name(*path: object) -> str:
    return json.dumps(path)


def _prefix(*path: object) -> str:
    return _name(*path).removesuffix("]") + ","


def _place(config: RunnableConfig) -> tuple[str, str]:
    given = config["configurable"]
    return str(given["thread_id"]), given.get("checkpoint_ns") or ""


def _config(given: RunnableConfig, thread: str, namespace: str, id: str) -> RunnableConfig:
    """It names the user too, so that a caller can go back to this checkpoint with it alone."""
    user = {
        name: value for name, value in given.get("configurable", {}).items() if name == "user_id"
    }
    place = {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": id}
    return {"configurable": place | user}
