"""Putting the application together."""

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from keepwell.console import mount
from keepwell.domain.errors import KeepwellError
from keepwell.http.errors import response_to
from keepwell.http.guard import Guard
from keepwell.http.settings import Settings
from keepwell.store import Store


def create_app(store: Store, settings: Settings | None = None) -> FastAPI:
    """The server's ASGI application. Each request uses `store` under the key that it brings."""
    settings = settings or Settings()
    app = FastAPI(
        # FastAPI's own pages load scripts from other hosts, and its own spans hold URLs.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.add_middleware(Guard, settings=settings)

    @app.exception_handler(KeepwellError)
    @app.exception_handler(HTTPException)
    async def explain(_: Request, error: KeepwellError | HTTPException) -> Response:
        return response_to(error)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    mount(app, store)
    return app
