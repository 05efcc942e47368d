"""What a shell command is for, and which files and commits it leaves behind."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import TypeAlias

from keepwell.domain.action import Commit
from keepwell.journal.paths import resolved
from keepwell.language.shell import ShellCommand, shell_commands

# A program and its arguments, without options: ("npm", "run", "build").
Task: TypeAlias = tuple[str, ...]

# These only look at things, or steer the shell. Their failures teach nothing.
_LOOKING = re.compile(
    r"(?:cd|pushd|popd|ls|cat|head|tail|less|grep|rg|find|fd|wc|sort|uniq|cut|tr|awk|sed|nl|jq|echo"
    r"|printf|pwd|which|type|command|test|\[|true|false|sleep|diff|tree|stat|file|du|ps|lsof|date"
    r"|set|export|tee|xargs|read|git (?:status|log|diff|show|branch|grep|ls-files|rev-parse|add)"
    r"|gh \w+ (?:view|list|diff|checks)|gh api)(?: |$)"
)
_CHECK = re.compile(
    r"(?:^|[:_-])(?:tests?|build|lint|compile|(?:type)?check|vet|clippy|ci|verify|pytest|vitest"
    r"|jest|mocha|rspec|phpunit|unittest|tox|tsc|mypy|pyright|ruff|eslint|make)(?:$|[:_-])"
)
_COMMITTING = ("commit", "cherry-pick", "revert")
_NOT_A_FILE = re.compile(r"[$*?`{\[]|^/(?:dev|tmp|proc|(?:private/)?var/folders)\b|^&?\d?-?$")
_HEREDOC_START = re.compile(r"\$\(cat <<[^\n]{1,40}\n")


@dataclass(slots=True)
class CommandEffects:
    """What a command does if it succeeds, as far as its own words tell."""

    files: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    commits: tuple[Commit, ...] = ()


def effects(script: str, folder: str | None) -> CommandEffects:
    found = CommandEffects()
    for command in shell_commands(script):
        written, removed = _written_and_removed(command)
        found.files += _real_paths([*command.outputs, *written], folder)
        found.removed += _real_paths(removed, folder)
        program, *operands = _task(command) or [""]
        if program in ("cd", "pushd") and operands:
            folder = resolved(operands[0], folder)
        if program == "git" and operands and operands[0] in _COMMITTING:
            found.commits += (Commit(_subject(command.words)),)
    return found


@lru_cache(maxsize=4096)
def tasks(script: str) -> tuple[Task, ...]:
    """What `script` runs, apart from the commands that only look at things."""
    found = map(_task, shell_commands(script))
    return tuple(task for task in found if task and not _LOOKING.match(" ".join(task)))


def is_check(script: str) -> bool:
    """Whether it builds, tests or lints."""
    return any(map(_is_check, tasks(script)))


def main_task(script: str) -> Task | None:
    """The task that a failure of `script` is most likely that of: the last check, or the last."""
    return max(reversed(tasks(script)), key=_is_check, default=None)


def covers(later: Task, earlier: Task) -> bool:
    """Whether `later` runs all that `earlier` did, as `pytest` does for `pytest tests/unit`."""
    rest = earlier[len(later) :]
    return earlier[: len(later)] == later and all("/" in word or "." in word for word in rest)


def shortened(script: str) -> str:
    """The command in `script` that matters most, without the `cd` and the pipes around it."""
    task = main_task(script)
    words = next((one.words for one in shell_commands(script) if _task(one) == task), [script])
    return " ".join(task if task and task[0] == "git" else words)


def _is_check(task: Task) -> bool:
    return task[0] != "git" and any(_CHECK.search(word) for word in task[:4] if "/" not in word)


def _task(command: ShellCommand) -> Task:
    if not command.words:
        return ()
    program, *arguments = command.words
    if program == "git":
        while arguments and arguments[0] in ("-C", "-c"):
            arguments = arguments[2:]
        arguments = list(takewhile(lambda word: not _is_message_option(word), arguments))
    return (posixpath.basename(program), *(word for word in arguments if not word.startswith("-")))


def _written_and_removed(command: ShellCommand) -> tuple[list[str], list[str]]:
    program, *operands = _task(command) or [""]
    if program == "git" and operands[:1] in (["mv"], ["rm"]) and "--cached" not in command.words:
        program, *operands = operands
    if program == "rm":
        return [], operands
    if program in ("mv", "cp") and len(operands) == 2 and "." in posixpath.basename(operands[1]):
        return operands[1:], operands[:1] if program == "mv" else []
    in_place = any(re.match(r"-[a-zA-Z]{0,2}i|--in-place", word) for word in command.words)
    if program in ("sed", "perl") and in_place:
        return [word for word in list(filter(None, operands))[1:] if _is_file_name(word)], []
    return operands if program == "tee" else [], []


def _is_file_name(word: str) -> bool:
    return bool(re.fullmatch(r"[\w./@~+-]+", word)) and not re.match(
        r"[\d,]*[sy]?/.*/[gIdp]?$", word
    )


def _real_paths(words: list[str], folder: str | None) -> Iterator[str]:
    """Without devices, scratch files, and names that only the shell could work out."""
    for word in words:
        path = resolved(word, folder)
        is_inside = folder is not None and folder.count("/") > 1 and path.startswith(f"{folder}/")
        if not _NOT_A_FILE.search(word) and (is_inside or not _NOT_A_FILE.search(path)):
            yield path


def _is_message_option(word: str) -> bool:
    return bool(re.fullmatch(r"-[a-z]{0,3}m|--message", word))


def _subject(words: tuple[str, ...]) -> str:
    pairs = pairwise(words)
    message = next((text for option, text in pairs if _is_message_option(option)), "")
    return _HEREDOC_START.sub("", message).strip().partition("\n")[0]
