"""Questions about work that was done, and the errors that a prompt reports."""

import re
from dataclasses import dataclass

from keepwell.language.lexicon import cue, word_list
from keepwell.language.sentences import Span

_LONGEST_QUESTION = 400
_FILE = re.compile(r"(?<![\w./:-])[\w./-]{1,300}+")
_EXTENSION = re.compile(r"(?:\w\w|/)\.[A-Za-z]\w{0,9}$|^\.[a-z]{3}|\w/\w")
_VARYING = re.compile(r"^.*[/\\]|0x[0-9a-f]+|\d+")
_WORD = re.compile(r"[^\W\d]+")
_MACHINE_SIGN = re.compile(r"[\w\])]: |[a-z]Error|[a-z]Exception| ['\"`]\S")
_QUOTED_NAME = re.compile(r" ['\"`][^\W\d]{2}")
_LONGEST_LINE = 400
_FEWEST_ERROR_WORDS = 4
_MOST_ERRORS = 8


@dataclass(frozen=True, slots=True)
class WorkQuestion:
    """What a prompt asks of the journal. `activity` needs a date: "what did we do on Monday?"."""

    latest: bool = False
    activity: bool = False
    open: bool = False
    files: tuple[str, ...] = ()


def work_question(prompt: str) -> WorkQuestion:
    if len(prompt) > _LONGEST_QUESTION:
        return WorkQuestion()
    return WorkQuestion(
        latest=bool(cue("work.latest").search(prompt)),
        activity=bool(cue("work.activity").search(prompt)),
        open=bool(cue("work.open").search(prompt)),
        files=_file_names(prompt) if cue("work.file_history").search(prompt) else (),
    )


def is_since(prompt: str, date: Span) -> bool:
    """Whether the date at a span opens a period that runs until now."""
    return bool(cue("work.since").search(prompt, max(date[0] - 10, 0), date[1]))


def error_lines(text: str) -> list[str]:
    """The last few lines that say what went wrong, each from the word that tells so."""
    found = []
    for line in text.splitlines():
        line = line[:_LONGEST_LINE].strip()
        is_reported = _MACHINE_SIGN.search(line)  # Not "the login is missing a button".
        error = cue("work.error").search(line) if is_reported else None
        if error and not cue("work.any_error").search(line):
            tails = (line[error.start() :], line)
            found += list(filter(_is_distinctive, tails))[:1]
    return list(dict.fromkeys(found))[-_MOST_ERRORS:]


def _is_distinctive(error: str) -> bool:
    """A short one has to name its subject, as `KeyError: 'user_id'` does."""
    return len(gist(error).split()) >= (2 if _QUOTED_NAME.search(error) else _FEWEST_ERROR_WORDS)


def gist(error: str) -> str:
    """Its words, without the folders, numbers and signs that differ from one run to the next."""
    return " ".join(_WORD.findall(" ".join(_VARYING.sub("", w) for w in error.lower().split())))


def _file_names(prompt: str) -> tuple[str, ...]:
    names = (name.rstrip(".") for name in _FILE.findall(prompt))
    return tuple(n for n in names if _EXTENSION.search(n) or n in word_list("work.bare_files"))
