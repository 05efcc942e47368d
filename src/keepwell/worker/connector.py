"""Procrastinate's way to the database."""

import asyncio
from typing import Any

from procrastinate.connector import BaseAsyncConnector, BaseConnector

from keepwell.handles.jobs import Jobs


class KeyedConnector(BaseAsyncConnector):
    """Runs each statement in a transaction that states the worker's key, on the store's pool.

    It keeps nothing in a session and never listens, so it works through a pooler.
    """

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def get_sync_connector(self) -> BaseConnector:
        return self

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        await self.execute_query_all_async(query, **arguments)

    async def execute_query_one_async(self, query: str, **arguments: Any) -> dict[str, Any]:
        [row] = await self.execute_query_all_async(query, **arguments)
        return row

    async def execute_query_all_async(self, query: str, **arguments: Any) -> list[dict[str, Any]]:
        return await asyncio.to_thread(self._jobs.library_query, query, arguments)
