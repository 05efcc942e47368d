"""Refusing forms that another site made a browser send."""

import hmac
from urllib.parse import urlsplit

from fastapi import Request

from keepwell.console.sessions import sessions_of
from keepwell.domain.errors import AccessDenied


async def refuse_forged_forms(request: Request) -> None:
    """Every route depends on this, so a new form cannot be left out."""
    if request.method in ("GET", "HEAD"):
        return
    if not _is_same_origin(request):
        raise AccessDenied("This form came from another site, so nothing was changed.")
    held = sessions_of(request).session_of(request)
    given = str((await request.form()).get("form_token", ""))
    if held is None or not hmac.compare_digest(given.encode(), held.form_token.encode()):
        raise AccessDenied(
            "This form is out of date, so nothing was changed. Open the page afresh and retry."
        )


def _is_same_origin(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is None or urlsplit(origin).netloc == request.headers.get("host")
