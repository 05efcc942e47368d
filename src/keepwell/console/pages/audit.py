"""The audit report, for one user or for everyone, and the policy that it cites."""

from collections import Counter, defaultdict
from typing import Any

from fastapi import APIRouter, Response

from keepwell.console import forms
from keepwell.console.visit import Visit, Visitor
from keepwell.domain.access import Grant, Right
from keepwell.domain.browsing import AuditPage
from keepwell.domain.errors import AccessDenied
from keepwell.domain.scope import LABELS
from keepwell.handles.server_support import reads_files

router = APIRouter()


@router.get("/audit")
def report(visit: Visitor, everyone: bool = False, code: str = "", page: int = 1) -> Response:
    if everyone:
        found = _of_everyone(visit, code, page)
    else:
        found = visit.browser.audit(code, page, forms.PAGE_SIZE)
    grants: defaultdict[str, defaultdict[str, list[Right]]] = defaultdict(lambda: defaultdict(list))
    for grant in visit.browser.grants() if visit.user else ():
        grants[grant.role][_reach(grant)].append(grant.right)
    values: dict[str, Any] = {"grants": grants, "reads_files": reads_files(visit.store)}
    return visit.page("audit.html", report=found, everyone=everyone, **values)


@router.get("/policy")
def policy(visit: Visitor, version: int | None = None) -> Response:
    return visit.page("policy.html", policy=visit.store.policy.show(version))


def _of_everyone(visit: Visit, code: str, page: int) -> AuditPage:
    if not visit.may(Right.ADMIN):
        raise AccessDenied("The audit of all users requires an admin key.")
    found = visit.store.audit()
    counts = Counter(finding.code for finding in found.findings)
    code = code if code in counts else next(iter(counts), "")
    findings = forms.page_of([one for one in found.findings if one.code == code], page)
    return AuditPage(records=found.records, counts=counts, findings=findings)


def _reach(grant: Grant) -> str:
    required = " and ".join(grant.required_labels)
    if set(grant.allowed_labels) == set(LABELS):
        return f"Scopes with {required}" if required else "Every scope"
    if set(grant.allowed_labels) == set(grant.required_labels):
        return f"Scopes of exactly {required}" if required else "The global scope"
    return f"Scopes with {required or 'any labels'}, within {', '.join(grant.allowed_labels)}"
