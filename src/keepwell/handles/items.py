"""The calls on a framework's own key-value data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from keepwell.db import items
from keepwell.db.transaction import Transaction
from keepwell.domain.arguments import positive_argument, text_argument
from keepwell.domain.errors import InvalidInput
from keepwell.domain.item import (
    MAX_VALUE_CHARS,
    Item,
    ItemRevision,
    Namespace,
    checked_name,
    checked_namespace,
    conditions_of,
    matches,
    words_in,
)
from keepwell.handles.base import ScopedHandle
from keepwell.handles.transport import operation
from keepwell.secrets import masked_json
from keepwell.writing.claim import checked_ttl
from keepwell.writing.items import encode_outdated_items, put_item


class Items(ScopedHandle):
    """JSON objects under a namespace and a key, in exactly this handle's scope.

    They are an application's data, not statements: none is recalled, merged or superseded.
    """

    @operation("items/put", writes=True)
    def put(
        self,
        namespace: Sequence[str],
        key: str,
        value: Mapping[str, Any],
        *,
        ttl: timedelta | None = None,
        index: bool | Sequence[str] = True,
    ) -> Item:
        """Store a value with any secret in it masked, and give it back as stored.

        Args:
            namespace: The labels that lead to the item, such as `["notes", "work"]`.
            key: The item's name in that namespace.
            value: Any JSON object.
            ttl: How long until it expires. By default, never.
            index: The texts that a query finds it by. By default all its words, and with False
                none.
        """
        path, key, ttl = checked_namespace(namespace), checked_name(key), checked_ttl(ttl)
        if not path:
            raise InvalidInput("namespace is empty. Give it a label, such as ['notes'].")
        stored = _checked_value(value)
        words = words_in(stored if index is True else _checked_index(index)).strip()
        return put_item(self._begin, self._resources.encoder, path, key, stored, words, ttl)

    @operation("items/get")
    def get(self, namespace: Sequence[str], key: str, *, refresh_ttl: bool = False) -> Item | None:
        """One item, or None.

        Args:
            namespace: The labels that lead to the item, such as `["notes", "work"]`.
            key: The item's name in that namespace.
            refresh_ttl: Whether to start its lifetime again, if this key may write.
        """
        path, key = checked_namespace(namespace), checked_name(key)
        with self._begin() as tx:
            item = items.get(tx, path, key)
            return _renewed(tx, [item])[0] if item and refresh_ttl else item

    @operation("items/delete", writes=True)
    def delete(self, namespace: Sequence[str], key: str) -> bool:
        """Remove an item and its history for good. Returns whether there was one.

        Args:
            namespace: The labels that lead to the item, such as `["notes", "work"]`.
            key: The item's name in that namespace.
        """
        path, key = checked_namespace(namespace), checked_name(key)
        with self._begin() as tx:
            return items.delete(tx, path, key)

    @operation("items/search")
    def search(
        self,
        prefix: Sequence[str] = (),
        *,
        query: str | None = None,
        filter: Mapping[str, Any] | None = None,
        limit: int = 10,
        offset: int = 0,
        refresh_ttl: bool = False,
    ) -> list[Item]:
        """The items that match: nearest to the query first, or else the newest.

        Args:
            prefix: The labels that their namespace starts with.
            query: Words to rank them by.
            filter: Gives fields their values, or tests them with `$eq $ne $gt $gte $lt $lte`.
            limit: How many at most.
            offset: How many to skip.
            refresh_ttl: Whether to start their lifetimes again, if this key may write.
        """
        encoder = self._resources.encoder
        query = None if query is None else text_argument("query", query, limit=MAX_VALUE_CHARS)
        wanted = items.ItemQuery(
            prefix=checked_namespace(prefix, "prefix"),
            conditions=conditions_of(filter),
            limit=positive_argument("limit", limit),
            offset=_checked_offset(offset),
            query=query,
            vector=None if query is None else encoder.encode_query(query),
        )
        with self._begin() as tx:
            if query:
                encode_outdated_items(tx, encoder, wanted.prefix)
            found = items.search(tx, wanted)
            return _renewed(tx, found) if refresh_ttl else found

    @operation("items/namespaces")
    def namespaces(
        self,
        *,
        prefix: Sequence[str] = (),
        suffix: Sequence[str] = (),
        max_depth: int | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Namespace]:
        """The namespaces in use, sorted.

        Args:
            prefix: The labels that they start with. A `*` matches any one label.
            suffix: The labels that they end with.
            max_depth: How many labels of each to keep.
            limit: How many at most.
            offset: How many to skip.
        """
        start, end = checked_namespace(prefix, "prefix"), checked_namespace(suffix, "suffix")
        depth = None if max_depth is None else positive_argument("max_depth", max_depth)
        limit, offset = positive_argument("limit", limit), _checked_offset(offset)
        with self._begin() as tx:
            used = items.namespaces(tx)
        found = {namespace[:depth] for namespace in used if matches(namespace, start, end)}
        return sorted(found)[offset : offset + limit]

    @operation("items/history")
    def history(self, namespace: Sequence[str], key: str) -> list[ItemRevision]:
        """The values that an item has had, oldest first.

        Args:
            namespace: The labels that lead to the item, such as `["notes", "work"]`.
            key: The item's name in that namespace.
        """
        path, key = checked_namespace(namespace), checked_name(key)
        with self._begin() as tx:
            return items.history(tx, path, key)

    @operation("items/sweep", writes=True)
    def sweep(self) -> int:
        """Delete expired items, which no call shows any more. Returns how many went."""
        with self._begin() as tx:
            tx.require("write", tx.scope)
            tx.lock_for_write()
            return items.sweep(tx)


class ItemCalls(ScopedHandle):
    @property
    def items(self) -> Items:
        """A framework's own key-value data."""
        return Items(self._backend, self._access)


def _checked_value(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidInput(f"An item's value must be a mapping, not {type(value).__name__}.")
    stored: dict[str, Any] = masked_json(value)
    if len(json.dumps(stored, ensure_ascii=False)) > MAX_VALUE_CHARS:
        raise InvalidInput(f"The value is over {MAX_VALUE_CHARS:,} characters. Split it.")
    return stored


def _checked_index(index: object) -> Any:
    if index is False:
        return []
    if not isinstance(index, list | tuple) or not all(isinstance(text, str) for text in index):
        raise InvalidInput("index is True, False, or a list of the texts to find the item by.")
    return masked_json(index)


def _checked_offset(offset: object) -> int:
    if isinstance(offset, bool) or not isinstance(offset, int) or offset < 0:
        raise InvalidInput(f"offset must be a whole number from zero, not {offset!r}.")
    return offset


def _renewed(tx: Transaction, found: list[Item]) -> list[Item]:
    ends = items.renew(tx, found)
    return [
        replace(item, expires_at=ends.get((item.namespace, item.key), item.expires_at))
        for item in found
    ]
