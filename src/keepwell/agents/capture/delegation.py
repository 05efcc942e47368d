"""Telling the prompts that a model gave, by starting another agent, from those of a person.

The evidence is the model's own tool call, which its hook shows before the other agent starts.
"""

import json
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from keepwell.agents.capture.conversation import mark
from keepwell.agents.event import Event
from keepwell.agents.hook.spool import write_private
from keepwell.agents.product import Moment
from keepwell.agents.products import all_products
from keepwell.domain.turn import Message, Role, Turn
from keepwell.formats.actions import called
from keepwell.language.shell import ShellCommand, shell_commands
from keepwell.secrets import mask

_MOST_KEPT = 200
# A call may wait for the user's permission. One that hides its prompt is weaker evidence.
_QUOTED_SECONDS = 3600
_HIDDEN_SECONDS = 600
# For a call that runs in the background, or beside the next one.
_LINGER_SECONDS = 30
_BACKGROUND = re.compile(r"(?<![&>|])&(?![&>])")
_BEFORE_WORDS = re.compile(r"^(?:--?[\w-]++=|/[\w:-]++\s)")

_writing = threading.Lock()


@dataclass(kw_only=True)
class _Launch:
    """A call that starts `product`. `lines` are marks of what it passes, so no words are kept."""

    parent: str
    product: str
    at: float
    until: float
    lines: list[str]
    hides_prompt: bool
    lingers: bool


class Delegations:
    """The latest calls of one home in which a model started an agent."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "delegations.json"

    def note(self, event: Event) -> None:
        """Take in the launches of a call. Any event may show that earlier ones are over."""
        new = list(_launches(event))
        with _writing:
            launches = self._load()
            if sum(_end(one, event) for one in launches) or new:
                write_private(self._path, [asdict(one) for one in launches + new][-_MOST_KEPT:])

    def gave(
        self,
        product: str | None,
        prompt: str,
        at: float,
        earlier: Callable[[], Sequence[Message | Turn]],
    ) -> bool:
        """Whether a model gave this prompt, which follows the turns that `earlier` fetches."""
        return any(
            not set(_marks(prompt)).isdisjoint(one.lines)
            or (one.hides_prompt and not _was_a_persons(earlier(), one.at))
            for one in self._load()
            if one.product == product and one.at <= at <= one.until
        )

    def _load(self) -> list[_Launch]:
        try:
            return [_Launch(**one) for one in json.loads(self._path.read_bytes())]
        except (FileNotFoundError, ValueError, TypeError):
            return []


def _launches(event: Event) -> Iterator[_Launch]:
    script = called("", event.tool, event.arguments).command if event.tool else None
    if not script or not any(product.program in script for product in all_products()):
        return
    lingers = bool(_BACKGROUND.search(script)) or any(
        value for name, value in event.arguments.items() if "background" in name
    )
    piped_into = {"".join(part.split()[:1]).rpartition("/")[2] for part in script.split("|")[1:]}
    for command in shell_commands(script):
        for product in all_products():
            if not command.program.startswith(product.program):  # As in `npx codex@latest`.
                continue
            options = {word.partition("=")[0] for word in command.words}
            is_piped = any(
                word.rpartition("/")[2] in piped_into
                for word in (*command.prefix[:1], command.program)
            )
            is_unattended = is_piped or not options.isdisjoint(product.unattended)
            hides_prompt = is_unattended and _is_computed(command, is_piped=is_piped)
            plain = " ".join(word for word in command.words[2:] if not word.startswith("-"))
            texts = [*command.words[1:], plain, command.stdin]
            yield _Launch(
                parent=event.session,
                product=product.name,
                at=event.at,
                until=event.at + (_HIDDEN_SECONDS if hides_prompt else _QUOTED_SECONDS),
                lines=sorted({one for text in texts for one in _marks(text)}),
                hides_prompt=hides_prompt,
                lingers=lingers,
            )


def _is_computed(command: ShellCommand, *, is_piped: bool) -> bool:
    """Whether the shell puts in text that the call does not show."""
    given = " ".join([*command.words[1:], command.stdin])
    return "$" in given or "`" in given or bool(command.inputs) or (is_piped and not command.stdin)


def _end(launch: _Launch, event: Event) -> bool:
    """Cut a launch's time short once its model has moved on. Says whether this event did."""
    has_moved_on = event.moment is Moment.STOP or (launch.hides_prompt and bool(event.tool))
    if not has_moved_on or launch.parent != event.session or event.at <= launch.at:
        return False
    end = event.at + (_LINGER_SECONDS if launch.lingers or event.tool else 0)
    was, launch.until = launch.until, min(launch.until, end)
    return launch.until < was


def _was_a_persons(turns: Sequence[Message | Turn], at: float) -> bool:
    return any(t.role is Role.USER and t.said_at and t.said_at.timestamp() < at for t in turns)


def _marks(text: str) -> list[str]:
    """By line, since agents join an argument to their input. A lone word proves nothing."""
    lines = mask(_BEFORE_WORDS.sub("", text)).splitlines()
    return [mark(line) for line in lines if len(line.split()) > 1 or not line.isascii()]
