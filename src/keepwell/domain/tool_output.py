"""Finding the lines of a program's output that say what went wrong."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_ERROR = re.compile(
    r"(?i:\b(?:error|fatal|panic|failed|cannot|denied|not found|no such)\b)"
    r"|[a-z](?:Error|Exception)\b|\bFAIL\b|\bERR[_!]|\bE[A-Z]{4,12}:|\(fail\)|[×✗✘✖]"
)
_NO_ERROR = re.compile(
    r"(?i)\b(?:0|no) (?:error|fail)|^\W{0,8}(?:✓|✔|ok\b|pass|warning\b|\d{1,6} \|)"
)
# A line that starts like this names the fault itself, and is not a log line that mentions one.
_DIAGNOSIS = re.compile(
    r"\W{0,8}(?:FAIL(?:ED)?\b|fail\)|[\w.]{0,60}(?:Error|Exception):|(?:error|fatal|panic)[:\[])"
    r"|.{0,300}\berror [A-Z]{2}\d{4}\b"
)
# What test runners and compilers print when they fail, and a passing test's log does not.
_VERDICT = re.compile(
    r"^[^\w\n]{0,8}(?:FAIL(?:ED)?\b|error(?:\[E\d{4}\])?: |npm (?:ERR!|error)|Build FAILED)"
    r"|^[^\w\n]{0,90}(?:Tests?:? {1,8}|Found )?[1-9]\d{0,5} (?:fail(?:ed|ing)?|errors?)\b"
    r"|\berror [A-Z]{2}\d{4}\b",
    re.MULTILINE,
)


def without_colours(output: str) -> str:
    return _COLOUR.sub("", output)


def is_error_line(line: str) -> bool:
    return bool(_ERROR.search(line)) and not _NO_ERROR.search(line)


def reports_failure(output: str) -> bool:
    """Whether a build or a test run says that it failed, whatever its exit code was."""
    return bool(_VERDICT.search(output))


def from_first_error(output: str) -> list[str]:
    """The lines that are not blank, from the first that names an error, or else all of them."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [at for at, line in enumerate(lines) if is_error_line(line)] or [0]
    return lines[next((at for at in errors if lines and _DIAGNOSIS.match(lines[at])), errors[0]) :]
