"""Templates and addresses. Nothing here marks stored text as safe, so it always stays text."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from keepwell.console import highlighting, wording
from keepwell.domain.errors import AccessDenied, KeepwellError, NotFound, PolicyError, Unavailable
from keepwell.domain.scope import LABELS

PREFIX = "/console"
_STATUSES = {AccessDenied: 403, NotFound: 404, PolicyError: 422, Unavailable: 503}

_templates = Environment(
    loader=PackageLoader("keepwell.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    LABELS=LABELS, diff=highlighting.diff, marked=highlighting.marked, quoted=highlighting.quoted
)
_templates.filters.update(
    ago=wording.ago,
    changed_fields=wording.changed_fields,
    counted=wording.counted,
    day=wording.day,
    origin=wording.origin,
    sentence=wording.sentence,
    split_at_ids=highlighting.split_at_ids,
    state=wording.state,
    statement=wording.statement,
    utc=wording.utc,
)


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> Response:
    page = _templates.get_template(template)
    return HTMLResponse(page.render(root=address(request, ""), status=status, **values), status)


def address(request: Request, path: str, **query: object) -> str:
    """Where a console page is, under any prefix. Empty values stay out of the query."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{request.scope['root_path']}{path}{'?' if given else ''}{given}"


def own_address(request: Request, given: str) -> str | None:
    """`given`, if it is a page of this console."""
    return given if given.startswith(address(request, "/")) else None


def status_of(error: KeepwellError) -> int:
    return _STATUSES.get(type(error), 400)
