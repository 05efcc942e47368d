"""Serving the tools over stdio or streamable HTTP."""

import asyncio
import inspect
import socket
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import AnyHttpUrl
from starlette.applications import Starlette

from keepwell.domain.errors import AccessDenied, KeepwellError, Unavailable
from keepwell.domain.scope import Scope
from keepwell.mcp.tools import INSTRUCTIONS, Tools
from keepwell.memory import Memory
from keepwell.store import Store

LOOPBACK = "127.0.0.1"
_LOCAL_HOSTS = [f"{host}{port}" for host in (LOOPBACK, "localhost") for port in ("", ":*")]


def build_server(store: Store, scope: Scope) -> MCPServer:
    """A server for one scope under the store's own key, for stdio or for use in process."""
    memory = _agents_handle(store, scope)
    memory.blocks.list()  # A key that cannot read here fails now, not in the first tool call.
    return _server(lambda: memory)


def http_app(store: Store, scope: Scope) -> Starlette:
    """An application that serves one scope at `/mcp`, under each request's own bearer key."""

    def memory() -> Memory:
        bearer = get_access_token()
        if bearer is None:
            raise AccessDenied("Send an API key as `Authorization: Bearer KEY`.")
        return _agents_handle(store.with_key(bearer.token), scope)

    # The SDK wants an issuer, though keys are not issued through OAuth.
    auth = AuthSettings(issuer_url=AnyHttpUrl(f"http://{LOOPBACK}"), resource_server_url=None)
    server = _server(memory, token_verifier=_KeyVerifier(store, scope), auth=auth)
    return server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=TransportSecuritySettings(
            allowed_hosts=_LOCAL_HOSTS, allowed_origins=[f"http://{host}" for host in _LOCAL_HOSTS]
        ),
    )


def serve_http(store: Store, scope: Scope, port: int, announce: Callable[[str], None]) -> None:
    """Serve on loopback until interrupted. `announce` gets the URL once it takes connections."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise Unavailable(f"Port {port} is taken or not allowed. Choose another.") from error
    with listener:
        config = uvicorn.Config(http_app(store, scope), log_level="warning", ws="none")
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/mcp")
        uvicorn.Server(config).run([listener])


class _KeyVerifier:
    """Accepts the API keys that may read the server's scope."""

    def __init__(self, store: Store, scope: Scope) -> None:
        self._store = store
        self._scope = scope

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            await asyncio.to_thread(
                lambda: _agents_handle(self._store.with_key(token), self._scope).blocks.list()
            )
        except AccessDenied:
            return None
        return AccessToken(token=token, client_id=self._scope["user"], scopes=[])


def _agents_handle(store: Store, scope: Scope) -> Memory:
    return store.narrowed("agent").scope(**scope)


def _server(memory: Callable[[], Memory], **auth: Any) -> MCPServer:
    server = MCPServer(
        "keepwell", instructions=INSTRUCTIONS, version=version("keepwell"), log_level=None, **auth
    )
    tools = Tools(memory)
    for name in (*Tools.READING, *Tools.PROPOSING, *Tools.EDITING):
        tool = getattr(tools, name)
        hints = ToolAnnotations(
            read_only_hint=name in Tools.READING,
            destructive_hint=name in Tools.EDITING,
            open_world_hint=False,
        )
        server.add_tool(
            _telling_errors(tool),
            description=inspect.getdoc(tool),
            annotations=hints,
            structured_output=False,
        )
    return server


def _telling_errors(tool: Callable[..., str]) -> Callable[..., Awaitable[str]]:
    """The SDK hides every error but a `ToolError`, and ours tell the model what to do."""

    @wraps(tool)
    async def call(**arguments: object) -> str:
        try:
            return await asyncio.to_thread(tool, **arguments)
        except KeepwellError as error:
            raise ToolError(f"{error.code}: {error}") from error

    return call
