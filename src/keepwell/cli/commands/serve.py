"""`keepwell serve` and `keepwell alerts`."""

import json
import logging
import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 picks a free one.")] = 8470,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(help="A name that clients reach this server by (repeatable)."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            envvar="KEEPWELL_ALLOW_ORIGINS",
            help="A site whose pages may call the API (repeatable).",
        ),
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Processes. Try one a core.")] = 1,
    max_body_mb: Annotated[int, typer.Option(min=1, help="The largest request, in MiB.")] = 8,
    rate: Annotated[float, typer.Option(min=0.01, help="Requests a second for each key.")] = 500,
    watch_seconds: Annotated[
        float, typer.Option(min=0, max=600, help="How often the canary and alerts run. 0 is never.")
    ] = 60,
    alert_webhook: Annotated[
        str | None, typer.Option(envvar="KEEPWELL_ALERT_WEBHOOK", help="A URL to post alerts to.")
    ] = None,
) -> None:
    """Serve the HTTP API, the console and /metrics.

    To accept your own JWTs as keys, set KEEPWELL_JWT_ISSUER, KEEPWELL_JWT_AUDIENCE, and either
    KEEPWELL_JWT_JWKS_URL or KEEPWELL_JWT_SECRET.
    """
    from keepwell import http
    from keepwell.monitoring.logs import log_as_json

    settings = http.Settings(
        hosts=(host, *(allow_host or ())),
        origins=tuple(allow_origin or ()),
        max_body_bytes=max_body_mb * 2**20,
        rate_per_key=rate,
        tokens=http.Issuer.from_environment(os.environ),
        watch_seconds=watch_seconds,
        alert_webhook=alert_webhook,
    )

    def announce(url: str) -> None:
        print(f"Serving on {url}", flush=True)
        log_as_json(logging.INFO)

    with http.served_store() as store, ExitStack() as stack:
        if workers > 1:
            folder = stack.enter_context(TemporaryDirectory(prefix="keepwell-workers-"))
            settings = replace(settings, workers_folder=Path(folder))
        served = http.create_app(store, settings)
        http.serve(served, host=host, port=port, on_ready=announce, workers=workers)


@app.command()
def alerts() -> None:
    """Print the alert rules for Prometheus."""
    from keepwell.monitoring.alerts import prometheus_rules

    print(prometheus_rules(), end="")


@app.command()
def openapi() -> None:
    """Print the HTTP API's schema, to generate a client from."""
    from keepwell.http.openapi import openapi as schema

    print(json.dumps(schema(), indent=2))
