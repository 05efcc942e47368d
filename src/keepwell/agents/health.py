"""Whether each agent reaches memory, for `keepwell status` and `keepwell doctor`."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from keepwell.agents.capture.watcher import changed_at, load, note_of, read_until
from keepwell.agents.hook.paths import LOG, SPOOL, home_path
from keepwell.agents.marks import Marks
from keepwell.agents.product import Product
from keepwell.agents.products import all_products
from keepwell.domain.errors import InvalidInput
from keepwell.domain.text import count
from keepwell.domain.timestamps import timestamp_argument
from keepwell.domain.turn import Role
from keepwell.formats.detect import find_files, read_file
from keepwell.formats.items import Said
from keepwell.store import Store

_STUCK_SECONDS = 600
# A prompt can be written down well after its hook, and an answer to a question fires none.
_PROMPT_LAG_SECONDS = 600
_TRANSCRIPTS_READ = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class AgentHealth:
    """`heard_at` is when its hooks last fired. A `fault` comes with its fix."""

    name: str
    title: str
    heard_at: datetime | None
    fault: str | None


def connected_agents() -> list[AgentHealth]:
    return list(filter(None, map(_health, all_products())))


def service_faults() -> list[str]:
    folder = _folder()
    faults = [
        f"The service's {job} job is failing: {cause} See {folder / LOG}."
        for job, cause in Marks(folder).faults().items()
    ]
    if stuck := _changed_between((folder / SPOOL).glob("*.json"), 0, _overdue_before()):
        faults.append(
            f"Hook events that are overdue for capture: {stuck:,}. See {folder / LOG}, run"
            " `keepwell stop`, and send a prompt."
        )
    return faults


def following_faults(store: Store) -> list[str]:
    """For the agents whose transcripts are watched until their hooks fire."""
    return list(filter(None, (_following_fault(product, store) for product in all_products())))


def _health(product: Product) -> AgentHealth | None:
    heard = Marks(_folder()).heard_at(product.name)
    try:
        hooks = product.installed_hooks()
        fault = _hook_fault(product, hooks, heard) if hooks else None
    except (InvalidInput, OSError, ValueError) as error:
        hooks, fault = {}, f"The settings of {product.title} cannot be read: {error}"
    if not (hooks or heard or fault or note_of(_folder(), product.name).exists()):
        return None
    heard_at = datetime.fromtimestamp(heard, UTC) if heard else None
    return AgentHealth(name=product.name, title=product.title, heard_at=heard_at, fault=fault)


def _hook_fault(product: Product, hooks: dict[str, list[str]], heard: float | None) -> str | None:
    again = f"Run `keepwell install {product.name}`."
    if missing := [event for event in product.events if event not in hooks]:
        return f"{product.title} has no hook for {', '.join(missing)}. {again}"
    if gone := [command[0] for command in hooks.values() if not shutil.which(command[0])]:
        return f"The hooks of {product.title} run {gone[0]}, which is gone. {again}"
    installed_at = product.hooks_file().stat().st_mtime
    fix = product.approval or f"Restart {product.title}, and check that its hooks are on."
    if not heard and _changed_between(product.histories(), installed_at, time.time()):
        return f"{product.title} has been used, but its hooks have never fired. {fix}"
    if heard and _was_prompted_since(product, heard + _PROMPT_LAG_SECONDS):
        return f"{product.title} has been used, but its hooks have stopped firing. {fix}"
    return None


def _was_prompted_since(product: Product, start: float) -> bool:
    """A transcript also grows during a long turn, but only a prompt is sure to fire a hook."""
    changed = [path for path in product.histories() if changed_at(path) > start]
    for path in sorted(changed, key=changed_at)[-_TRANSCRIPTS_READ:]:
        with suppress(OSError, InvalidInput), path.open("rb") as file:
            for event in read_file(file, path):
                is_prompt = isinstance(event, Said) and event.message["role"] == Role.USER
                at = event.message.get("timestamp") if isinstance(event, Said) else None
                if is_prompt and at and timestamp_argument("Its time", at).timestamp() > start:
                    return True
    return False


def _following_fault(product: Product, store: Store) -> str | None:
    note, install = note_of(_folder(), product.name), f"`keepwell install {product.name}`"
    try:
        followed = load(note)
        unread_from = read_until(note, followed)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError):
        return (
            f"What is noted of {product.name} in {note.parent} cannot be read."
            f" Run `keepwell uninstall {product.name}`, then {install}."
        )
    for folder in product.followed_folders():
        if str(folder.absolute()) not in followed.folders:
            return f"{product.name} now writes to {folder}, which is not followed. Run {install}."
    if store.scope(**followed.scope).capture_paused():
        return None
    # Whatever has stopped the service, or kept it from starting, shows as this.
    transcripts = find_files(followed.folders, may_be_empty=True)
    if unread := _changed_between(transcripts, unread_from, _overdue_before()):
        return (
            f"{product.name} has {count(unread, 'conversation')} overdue for capture."
            f" See {_folder() / LOG}, then run {install}."
        )
    return None


def _changed_between(paths: Iterable[Path], start: float, end: float) -> int:
    changed = 0
    for path in paths:
        with suppress(FileNotFoundError):
            changed += start < changed_at(path) < end
    return changed


def _overdue_before() -> float:
    return time.time() - _STUCK_SECONDS


def _folder() -> Path:
    return Path(home_path(), "hooks")
