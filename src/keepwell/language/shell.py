"""The simple commands in a shell script, wherever they stand in it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from keepwell.language.lexicon import entry, word_list

MAX_SCRIPT_CHARS = 20_000

_BASH = Language(tree_sitter_bash.language())
_WRAPPERS = {name: options.split() for name, options in entry("shell.wrappers").items()}
_SETTING = re.compile(r"\w+=|\d[\d.]*[smhd]?$")  # As after `env`, or `timeout`.
_PIPE = re.compile(rb"[^|]\|[\s\\]*+$")
_MAX_NESTING = 3


@dataclass(frozen=True, slots=True)
class ShellCommand:
    """A program and its arguments, unquoted, as `words`.

    `prefix` is what stood before them: variables, and programs such as `sudo` with their options.
    `stdin` is the text of a here-document, or what `echo` pipes in. `inputs` and `outputs` are the
    files that it is redirected from and to.
    """

    words: tuple[str, ...]
    prefix: tuple[str, ...] = ()
    stdin: str = ""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""

    @property
    def printed(self) -> str:
        """What it writes out, as far as the script shows."""
        return " ".join(self.words[1:]) if self.program in ("echo", "printf") else self.stdin


def shell_commands(script: str, _depth: int = 0) -> Iterator[ShellCommand]:
    """Each command in order, also inside substitutions, loops, functions and `sh -c`."""
    source = script[:MAX_SCRIPT_CHARS].encode(errors="replace")
    piped, waiting = "", [(Parser(_BASH).parse(source).root_node, list[Node]())]
    while waiting:
        node, redirects = waiting.pop()
        redirects = [*redirects, *node.children_by_field_name("redirect")]
        if node.type == "command":
            is_piped = _PIPE.search(source, max(node.start_byte - 40, 0), node.start_byte)
            command = _command(node, redirects, piped if is_piped else "")
            piped = command.printed
            inner = _inner_script(command) if _depth < _MAX_NESTING else ""
            yield from shell_commands(inner, _depth + 1) if inner else [command]
            redirects = []
        # The grammar hangs a redirection on a whole list or pipeline. It is the last command's.
        children = node.named_children
        heir = node.child_by_field_name("body") or (children[-1] if children else None)
        waiting += [(child, redirects if child == heir else []) for child in reversed(children)]


def _command(node: Node, redirects: list[Node], piped: str) -> ShellCommand:
    parts = [child for child in node.named_children if not child.type.endswith("_redirect")]
    files: dict[str, list[str]] = {"<": [], ">": []}
    redirects = [
        *redirects,
        *(r for one in redirects for r in one.children_by_field_name("redirect")),
    ]
    for redirect in redirects:
        if redirect.type == "file_redirect":
            target, *arguments = redirect.children_by_field_name("destination") or [redirect]
            parts += arguments
            if target.type != "number" and not _text(target).startswith("/dev/"):
                sign = "<" if any(child.type == "<" for child in redirect.children) else ">"
                files[sign].append(_unquoted(target))
        elif redirect.type == "herestring_redirect":
            piped = _unquoted(redirect.children[-1])
        else:
            piped = "".join(_text(c) for c in redirect.children if c.type == "heredoc_body")
    said = [_unquoted(part) for part in parts]
    at = _program_position(said)
    return ShellCommand((*said[at:],), (*said[:at],), piped, (*files["<"],), (*files[">"],))


def _program_position(said: list[str]) -> int:
    at, with_value = 0, list[str]()
    while at < len(said):
        name = said[at].rpartition("/")[2]
        if name in _WRAPPERS and said[at + 1 : at + 2] != ["-v"]:
            with_value = _WRAPPERS[name]
        elif not (_SETTING.match(said[at]) or said[at].startswith("-")):
            break
        at += 1 + (said[at] in with_value)
    return at


def _inner_script(command: ShellCommand) -> str:
    if command.program == "eval":
        return " ".join(command.words[1:])
    if command.program not in word_list("shell.shells"):
        return ""
    options = [at for at, word in enumerate(command.words) if re.fullmatch(r"-[a-z]{0,4}c", word)]
    if options:
        return "".join(command.words[options[0] + 1 :][:1])
    return command.stdin if len(command.words) == 1 else ""


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(node: Node) -> str:
    text = _text(node)
    if any(sign in text for sign in "\"'\\"):
        with suppress(ValueError):  # An unclosed quotation stays as it is.
            return " ".join(shlex.split(text))
    return text
