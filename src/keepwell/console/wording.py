"""How the console words times, counts and a record's state."""

from collections.abc import Mapping
from datetime import UTC, datetime

from keepwell.domain.lifecycle import WAITING, Stage
from keepwell.domain.record import Origin, Record, Revision
from keepwell.domain.run import UNDO_OF, RunInfo
from keepwell.writing.claim import RETRACTS

ORIGINS = {
    Origin.USER_STATED: "Stated by a person",
    Origin.IMPORTED: "Imported",
    Origin.TOOL_OUTPUT: "From a tool",
    Origin.MODEL_INFERRED: "Inferred by a model",
}
_SHOWN_FIELDS = ("stage", "status", "kind", "key", "pinned", "owner", "expires_at")


def origin(value: Origin) -> str:
    return ORIGINS[value]


def state(record: Record) -> str:
    """Stage and status as one word, since people ask only whether a record holds."""
    if record.stage in WAITING:
        return "waiting"
    return record.status.value if record.stage is Stage.DURABLE else record.stage.value


def statement(record: Record) -> str:
    """A record's text. That of a retraction starts with an id, which tells a reader nothing."""
    if target := record.metadata.get(RETRACTS):
        return f"Asked to revoke a record: {record.text.removeprefix(f'Retract {target}: ')}"
    return record.text


def run_name(run: RunInfo, others: Mapping[str, RunInfo]) -> str:
    """`others` has the run that an undo reversed, if that can be seen."""
    if not (undone := undone_id(run)):
        return sentence(run.name)
    if undone not in others:
        return "Undo of an earlier run"
    other = others[undone]
    return "Redo of an earlier run" if undone_id(other) else f"Undo of “{sentence(other.name)}”"


def undone_id(run: RunInfo) -> str | None:
    return run.name.removeprefix(UNDO_OF) if run.name.startswith(UNDO_OF) else None


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def day(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y}"


def ago(moment: datetime) -> str:
    """The last week in words; other times as a date."""
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if not -60 < seconds < 7 * 86400:
        return day(moment)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def changed_fields(revision: Revision) -> list[tuple[str, str, str]]:
    """What a revision changed beside the text, as name, before and after."""
    if revision.before is None:
        return []
    shown = [
        (name, _shown(name, revision.before.get(name)), _shown(name, revision.after.get(name)))
        for name in _SHOWN_FIELDS
    ]
    return [(name.removesuffix("_at"), old, new) for name, old, new in shown if old != new]


def _shown(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name == "expires_at":
        return str(value)[:10] if value else "never"
    return "none" if value is None else str(value)
