"""The user's words that Claude Code files under something else: answers and command arguments."""

import re
from collections.abc import Iterator
from typing import Any

from keepwell.formats.items import keyword, mapping, mappings, string, words

_COMMAND = re.compile(
    r"\s{0,20}(?P<custom><command-message>[^<]{0,300}</command-message>\s{0,20})?"
    r"<command-name>/?(?P<name>[^<]{1,200})</command-name>\s{0,20}"
    r"(?:<command-message>[^<]{0,300}</command-message>\s{0,20})?<command-args>"
)


class UserWords:
    """Finds them in the entries of one transcript, which it has to be given in order."""

    def __init__(self) -> None:
        # Any tool's result can look like an answer, so only that of a real question counts.
        self._questions: set[str] = set()

    def of(self, entry: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
        """Each turn's role, its text, and what tells its id from the entry's."""
        content = mapping(entry.get("message")).get("content")
        if keyword(entry["type"]) == "assistant":
            asked = [block for block in mappings(content) if block.get("name") == "AskUserQuestion"]
            self._questions.update(string(block.get("id")) for block in asked)
        if keyword(entry["type"]) != "user" or entry.get("isSidechain") or entry.get("isMeta"):
            return
        if any(
            string(one.get("tool_use_id")) in self._questions - {""} for one in mappings(content)
        ):
            answers = mapping(mapping(entry.get("toolUseResult")).get("answers"))
            for number, (question, answer) in enumerate(answers.items()):
                if string(answer).strip() and question.strip():
                    yield "assistant", question, f":question-{number}"
                    yield "user", answer, f":answer-{number}"
        elif arguments := _arguments(words(content)):
            yield "user", arguments, ":arguments"


def _arguments(text: str) -> str:
    """Not the one word of `/model opus`, nor what Keepwell's own commands have already acted on."""
    found = _COMMAND.match(text)
    if not found or found["name"].startswith("keepwell:"):
        return ""
    arguments = text[found.end() :].partition("</command-args>")[0].strip()
    return arguments if found["custom"] or " " in arguments else ""
