"""The audit report, for one user or for everyone."""

from collections import Counter, defaultdict

from fastapi import APIRouter, Response

from keepwell.console.forms import page_of
from keepwell.console.visit import Visitor
from keepwell.domain.access import Grant, Right
from keepwell.domain.scope import LABELS

router = APIRouter()


@router.get("/audit")
def report(visit: Visitor, everyone: bool = False, page: int = 1) -> Response:
    found = visit.store.audit() if everyone else visit.memory.audit()
    grants: defaultdict[str, defaultdict[str, list[Right]]] = defaultdict(lambda: defaultdict(list))
    for grant in found.grants or ():
        grants[grant.role][_reach(grant)].append(grant.right)
    return visit.page(
        "audit.html",
        report=found,
        everyone=everyone,
        findings=page_of(found.findings, page),
        by_severity=Counter(finding.severity for finding in found.findings),
        by_code=Counter(finding.code for finding in found.findings),
        grants=grants,
    )


def _reach(grant: Grant) -> str:
    required = " and ".join(grant.required_labels)
    if set(grant.allowed_labels) == set(LABELS):
        return f"Scopes with {required}" if required else "Every scope"
    if set(grant.allowed_labels) == set(grant.required_labels):
        return f"Scopes of exactly {required}" if required else "The global scope"
    return f"Scopes with {required or 'any labels'}, within {', '.join(grant.allowed_labels)}"
