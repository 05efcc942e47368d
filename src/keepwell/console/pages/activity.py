"""Charts of writes, refusals and recall latency."""

from math import ceil

from fastapi import APIRouter, Response

from keepwell.console import charts
from keepwell.console.visit import Visitor
from keepwell.console.wording import ORIGINS
from keepwell.domain.access import Right
from keepwell.monitoring.metrics import recall_latency

router = APIRouter()
_RECALLS = 1000
_REFUSALS = 30


@router.get("/activity")
def show(visit: Visitor) -> Response:
    since = charts.first_day()
    counts = visit.browser.written(since)
    written = {
        words: {day: count for (of, day), count in counts.items() if of == origin}
        for origin, words in ORIGINS.items()
    }
    # The server's own figures span every user, so they are for an admin alone.
    is_admin = visit.may(Right.ADMIN) and not visit.is_own_view
    served = recall_latency()
    seconds = sorted(trace.seconds for trace in visit.memory.traces(limit=_RECALLS))
    bounds = [bound for bound, _ in served.buckets]
    return visit.page(
        "activity.html",
        days=charts.DAYS,
        writes=charts.per_day(written),
        refused=charts.per_day({"Refusals": visit.browser.refused(since)}),
        refusals=visit.memory.refusals(limit=_REFUSALS),
        latency=charts.histogram(charts.bucketed(seconds, bounds)),
        within={
            percent: charts.duration(seconds[ceil(len(seconds) * percent / 100) - 1])
            for percent in (50, 99)
            if seconds
        },
        served=charts.histogram(served.buckets) if is_admin and served.count else None,
    )
