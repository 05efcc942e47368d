"""Putting the application together."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException

from keepwell.console import mount
from keepwell.domain.errors import KeepwellError, Unavailable
from keepwell.handles.server_support import load_encoder, without_files
from keepwell.http.api import add_api
from keepwell.http.errors import response_to
from keepwell.http.middleware import ApiCors, RequestMiddleware
from keepwell.http.monitor import HealthMonitor
from keepwell.http.openapi import openapi
from keepwell.http.settings import Settings
from keepwell.store import Store

_log = logging.getLogger("keepwell.http")


def create_app(store: Store, settings: Settings | None = None) -> FastAPI:
    """The server's ASGI application. Each request uses `store` under the key that it brings."""
    settings = settings or Settings()
    monitor = HealthMonitor(store, settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with monitor.running():
            yield

    app = FastAPI(
        lifespan=lifespan,
        # FastAPI's own pages load scripts from other hosts, and its own spans hold URLs.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.openapi = openapi  # type: ignore[method-assign]
    app.add_middleware(RequestMiddleware, settings=settings)
    if settings.origins:
        app.add_middleware(ApiCors, origins=settings.origins)

    @app.exception_handler(KeepwellError)
    @app.exception_handler(HTTPException)
    async def explain(request: Request, error: KeepwellError | HTTPException) -> Response:
        response = response_to(error)
        if response.status_code >= 500:
            fields = {"request_id": request.state.request_id}
            _log.error("request failed", exc_info=error, extra={"fields": fields})
        return response

    _add_probes(app, store, monitor)
    add_api(app, without_files(store), settings)
    mount(app, store)
    return app


def _add_probes(app: FastAPI, store: Store, monitor: HealthMonitor) -> None:
    """These take no key, so they say nothing of any user, nor of where the database is."""

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz")
    def readyz() -> dict[str, str]:
        try:
            store.whoami()
        except KeepwellError as error:
            raise Unavailable(
                "The database does not answer, or refuses the server's key."
            ) from error
        try:
            load_encoder(store)
        except KeepwellError as error:
            raise Unavailable("The model cannot be loaded. Run `keepwell doctor`.") from error
        return {"status": "ready"}

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(monitor.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
