"""The async handles. Each has every call of its namesake; those named here also have its types."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Self

from keepwell import memory, store
from keepwell.aio.threads import Threaded, entered, streamed, threaded
from keepwell.domain.run import RunReceipt
from keepwell.domain.scope import Scope
from keepwell.handles import blocks, checkpoints, items, keys, policies, session


class Session(Threaded[session.Session], of=session.Session):
    """A conversation."""

    append = threaded(session.Session.append)
    messages = threaded(session.Session.messages)
    turns = threaded(session.Session.turns)
    pop = threaded(session.Session.pop)
    delete = threaded(session.Session.delete)

    @property
    def id(self) -> str:
        return self.sync.id


class Blocks(Threaded[blocks.Blocks], of=blocks.Blocks):
    """Named texts that are in every context."""

    create = threaded(blocks.Blocks.create)
    get = threaded(blocks.Blocks.get)
    list = threaded(blocks.Blocks.list)
    replace = threaded(blocks.Blocks.replace)
    insert = threaded(blocks.Blocks.insert)
    rewrite = threaded(blocks.Blocks.rewrite)


class Items(Threaded[items.Items], of=items.Items):
    """A framework's own key-value data."""

    put = threaded(items.Items.put)
    get = threaded(items.Items.get)
    delete = threaded(items.Items.delete)
    search = threaded(items.Items.search)
    namespaces = threaded(items.Items.namespaces)


class Checkpoints(Threaded[checkpoints.Checkpoints], of=checkpoints.Checkpoints):
    """A framework's saved threads."""


class Memory(Threaded[memory.Memory], of=memory.Memory):
    """What one user, and perhaps one project or agent, remembers."""

    remember = threaded(memory.Memory.remember)
    remember_many = threaded(memory.Memory.remember_many)
    propose = threaded(memory.Memory.propose)
    propose_retraction = threaded(memory.Memory.propose_retraction)
    recall = threaded(memory.Memory.recall)
    context = threaded(memory.Memory.context)
    get = threaded(memory.Memory.get)
    history = threaded(memory.Memory.history)
    records = streamed(memory.Memory.records)
    sessions = threaded(memory.Memory.sessions)
    profile = threaded(memory.Memory.profile)
    approve = threaded(memory.Memory.approve)
    reject = threaded(memory.Memory.reject)
    revoke = threaded(memory.Memory.revoke)
    restore = threaded(memory.Memory.restore)
    confirm = threaded(memory.Memory.confirm)
    edit = threaded(memory.Memory.edit)
    runs = threaded(memory.Memory.runs)
    run_receipt = threaded(memory.Memory.run_receipt)
    undo = threaded(memory.Memory.undo)

    @property
    def scope(self) -> Scope:
        return self.sync.scope

    @property
    def blocks(self) -> Blocks:
        return Blocks(self.sync.blocks)

    @property
    def items(self) -> Items:
        return Items(self.sync.items)

    @property
    def checkpoints(self) -> Checkpoints:
        return Checkpoints(self.sync.checkpoints)

    def session(self, id: str, *, temporary: bool = False) -> Session:
        return Session(self.sync.session(id, temporary=temporary))

    def inspect(self) -> "Memory":
        return Memory(self.sync.inspect())

    @asynccontextmanager
    async def run(self, name: str = "run") -> AsyncIterator["Run"]:
        """Group the writes in the block, and in the tasks that it starts, so `undo` takes all."""
        async with entered(self.sync.run(name)) as run:
            yield Run(run)


class Run(Memory, of=memory.Run):
    """A handle whose writes belong to one run."""

    sync: memory.Run

    @property
    def id(self) -> str:
        return self.sync.id

    @property
    def receipt(self) -> Awaitable[RunReceipt]:
        """Every change that the run has made so far: `await run.receipt`."""
        return self.run_receipt(self.id)


class Keys(Threaded[keys.Keys], of=keys.Keys):
    """The API keys of a tenant."""


class Roles(Threaded[keys.Roles], of=keys.Roles):
    """The roles of a tenant."""


class Policies(Threaded[policies.Policies], of=policies.Policies):
    """The versions of a tenant's write policy."""


class Store(Threaded[store.Store], of=store.Store):
    """One tenant's memory, under one API key."""

    close = threaded(store.Store.close)

    @property
    def keys(self) -> Keys:
        return Keys(self.sync.keys)

    @property
    def roles(self) -> Roles:
        return Roles(self.sync.roles)

    @property
    def policy(self) -> Policies:
        return Policies(self.sync.policy)

    def scope(self, **labels: str) -> Memory:
        return Memory(self.sync.scope(**labels))

    def narrowed(self, role: str) -> Self:
        return type(self)(self.sync.narrowed(role))

    async def with_key(self, api_key: str) -> Self:
        return type(self)(await asyncio.to_thread(self.sync.with_key, api_key))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
