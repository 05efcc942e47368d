"""The simple commands in a shell script."""

from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())
_WRAPPERS = ("sudo", "time", "env", "nice", "nohup")


class SimpleCommand(NamedTuple):
    """A program with its arguments, and the files that its output goes to."""

    words: tuple[str, ...]
    outputs: tuple[str, ...] = ()


def simple_commands(script: str) -> list[SimpleCommand]:
    found = []
    waiting = [Parser(_BASH).parse(script.encode(errors="replace")).root_node] if script else []
    while waiting:
        node = waiting.pop()
        if node.type == "command":
            parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
            words = [_word(part) for part in parts]
            while words and (words[0] in _WRAPPERS or words[0] == "timeout"):
                words = words[2 if words[0] == "timeout" else 1 :]
            found.append(SimpleCommand(tuple(words)))
        elif node.type == "file_redirect":
            if any(child.type in (">", ">>", "&>") for child in node.children):
                targets = node.children_by_field_name("destination")[:1]
                found.append(SimpleCommand((), tuple(map(_word, targets))))
        else:
            waiting += reversed(node.children)
    return found


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    return text[1:-1] if node.type in ("string", "raw_string") else text
