"""LangGraph's `BaseStore`, over items."""

import asyncio
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from langgraph.store import base

from keepwell.adapters.langgraph.users import MemorySource, memory_of, one_user
from keepwell.domain.errors import InvalidInput
from keepwell.domain.item import Item, Namespace, matches
from keepwell.handles.items import Items

_ALL = 2**31 - 1  # The highest limit that a Keepwell server takes.


class KeepwellStore(base.BaseStore):
    """A store whose items are in one user's scope.

    Args:
        memory: One scope, a store whose user is the run's `user_id`, or a function giving a scope.
        fields: The paths that a query is compared with. By default, the whole value.
        ttl: LangGraph's settings for expiry, in minutes.
    """

    supports_ttl = True

    def __init__(
        self,
        memory: MemorySource,
        *,
        fields: list[str] | None = None,
        ttl: base.TTLConfig | None = None,
    ) -> None:
        self._memory = memory
        self._fields = fields
        self.ttl_config = ttl

    def for_user(self, user: str) -> "KeepwellStore":
        """This store for one user, for calls made outside a graph."""
        return KeepwellStore(one_user(self._memory, user), fields=self._fields, ttl=self.ttl_config)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """One result for each operation. As in LangGraph's own stores, reads come before writes."""
        ops = list(ops)
        for op in ops:
            base.validate_op_namespace(op)
        items = self._items()
        results = [None if isinstance(op, base.PutOp) else _read(items, op) for op in ops]
        for op in ops:
            if isinstance(op, base.PutOp):
                self._write(items, op)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def sweep_ttl(self) -> int:
        """Delete expired items now. No call shows them, whether or not this has run."""
        return self._items().sweep()

    def _items(self) -> Items:
        return memory_of(self._memory).items

    def _write(self, items: Items, op: base.PutOp) -> None:
        if op.value is None:
            items.delete(op.namespace, op.key)
            return
        paths = self._fields if op.index is None else op.index
        index: bool | list[str] = paths is None
        if paths:
            index = [text for path in paths for text in base.get_text_at_path(dict(op.value), path)]
        ttl = None if op.ttl is None else timedelta(minutes=op.ttl)
        items.put(op.namespace, op.key, op.value, ttl=ttl, index=index)


def _read(items: Items, op: base.Op) -> base.Result:
    match op:
        case base.GetOp():
            item = items.get(op.namespace, op.key, refresh_ttl=op.refresh_ttl)
            return base.Item(**_fields_of(item)) if item else None
        case base.SearchOp(limit=0):
            return []
        case base.SearchOp():
            found = items.search(
                op.namespace_prefix,
                query=(op.query or "").strip() or None,
                filter=op.filter,
                limit=op.limit,
                offset=op.offset,
                refresh_ttl=op.refresh_ttl,
            )
            return [base.SearchItem(**_fields_of(item), score=item.score) for item in found]
        case base.ListNamespacesOp():
            return _namespaces(items, op)
    raise InvalidInput(f"{type(op).__name__} is not one of LangGraph's store operations.")


def _namespaces(items: Items, op: base.ListNamespacesOp) -> list[Namespace]:
    # Filtered here, since an operation may hold any number of conditions.
    wanted = [{condition.match_type: condition.path} for condition in op.match_conditions or ()]
    found = {
        namespace[: op.max_depth]
        for namespace in items.namespaces(limit=_ALL)
        if all(matches(namespace, **condition) for condition in wanted)
    }
    return sorted(found)[op.offset : op.offset + op.limit]


def _fields_of(item: Item) -> dict[str, Any]:
    names = ("namespace", "key", "value", "created_at", "updated_at")
    return {name: getattr(item, name) for name in names}
