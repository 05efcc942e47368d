"""Charts of writes, refusals and recall latency."""

from math import ceil

from fastapi import APIRouter, Response

from keepwell.console import charts
from keepwell.console.visit import Visitor
from keepwell.console.wording import ORIGINS
from keepwell.domain.access import Right
from keepwell.monitoring.metrics import recall_latency

router = APIRouter()
_LATEST = 10_000


@router.get("/activity")
def show(visit: Visitor) -> Response:
    records = list(visit.memory.records(stage=None, status=None))
    refusals = visit.memory.refusals(limit=_LATEST)
    written = {
        words: [record.created_at for record in records if record.origin is origin]
        for origin, words in ORIGINS.items()
    }
    # The server's own figures span every user, so they are for an admin alone.
    is_admin = visit.may(Right.ADMIN) and not visit.is_own_view
    served = recall_latency()
    seconds = sorted(trace.seconds for trace in visit.memory.traces(limit=_LATEST))
    bounds = [bound for bound, _ in served.buckets]
    return visit.page(
        "activity.html",
        days=charts.DAYS,
        writes=charts.per_day(written),
        refused=charts.per_day({"Refusals": [refusal.at for refusal in refusals]}),
        refusals=refusals[:10],
        latency=charts.histogram(charts.bucketed(seconds, bounds)),
        within={
            percent: charts.duration(seconds[ceil(len(seconds) * percent / 100) - 1])
            for percent in (50, 99)
            if seconds
        },
        served=charts.histogram(served.buckets) if is_admin and served.count else None,
    )
