"""Decorators that count a handle's calls and give each a span."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from time import perf_counter
from typing import ParamSpec, TypeVar

from opentelemetry import trace
from opentelemetry.context import Context

from keepwell.domain.errors import AccessDenied, InvalidInput, NotFound, PolicyError, ScopeError
from keepwell.monitoring import metrics

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_tracer = trace.get_tracer("keepwell")


def span(
    name: str, kind: trace.SpanKind = trace.SpanKind.INTERNAL, parent: Context | None = None
) -> AbstractContextManager[trace.Span]:
    """A span that records no exception, since an error's message can quote the caller."""
    return _tracer.start_as_current_span(
        name, parent, kind, record_exception=False, set_status_on_exception=False
    )


def counted_write(call: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Count a call that gives a `Receipt` or appends turns, by its outcome."""
    name = f"keepwell.{call.__name__}"

    @wraps(call)
    def counted(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with span(name) as current:
            try:
                result = call(*args, **kwargs)
            except Exception as error:
                metrics.WRITES.labels(_note_failure(current, error)).inc()
                raise
            outcome = str(getattr(result, "outcome", "appended"))
            current.set_attribute("keepwell.outcome", outcome)
            metrics.WRITES.labels(outcome).inc()
            return result

    return counted


@contextmanager
def counted_writes() -> Iterator[list[str | Exception]]:
    """Count the outcomes and refusals that the block lists. If it raises, count that alone."""
    outcomes: list[str | Exception] = []
    try:
        yield outcomes
    except Exception as error:
        metrics.WRITES.labels(_outcome_of(error)).inc()
        raise
    for one in outcomes:
        metrics.WRITES.labels(_outcome_of(one) if isinstance(one, Exception) else one).inc()


def timed_recall(call: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Time a call that gives hits or a `Context`. A context with no hits is not a miss."""
    name = f"keepwell.{call.__name__}"
    succeeded = metrics.RECALLS.labels(call.__name__, "ok")

    @wraps(call)
    def timed(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with span(name) as current:
            started = perf_counter()
            try:
                result = call(*args, **kwargs)
            except Exception as error:
                metrics.RECALLS.labels(call.__name__, _note_failure(current, error)).inc()
                raise
            metrics.RECALL_SECONDS.observe(perf_counter() - started)
            succeeded.inc()
            if not result:
                metrics.EMPTY_RECALLS.inc()
            return result

    return timed


def count_denial(role: str | None) -> None:
    """Count a denied call. `role` is that of the key itself, or None if the key is not good."""
    metrics.DENIALS.labels(role or metrics.NO_ROLE).inc()


def _note_failure(current: trace.Span, error: Exception) -> str:
    outcome = _outcome_of(error)
    current.set_attributes({"keepwell.outcome": outcome, "error.type": type(error).__name__})
    current.set_status(trace.StatusCode.ERROR)
    return outcome


def _outcome_of(error: Exception) -> str:
    match error:
        case PolicyError():
            return "refused"
        case AccessDenied():
            return "denied"
        case InvalidInput() | ScopeError() | NotFound() | TypeError():
            return "invalid"
        case _:
            return "failed"
