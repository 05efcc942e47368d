"""Where the schema's words come from: docstrings, the default policy's comments, and this table."""

import inspect
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import docstring_parser

from keepwell.domain.policy import DEFAULT_SOURCE, Policy
from keepwell.memory import Memory

# Fields that mean the same wherever they appear, unless a docstring says more.
_COMMON = {
    "actor": "The user who made the change.",
    "agent": "The agent's name.",
    "at": "When it happened.",
    "created_at": "When it was made.",
    "expires_at": "When it expires. Null means never.",
    "id": "Its id.",
    "number": "Its place in the history, from 1.",
    "policy_version": "The version of the policy that applied.",
    "record_id": "The record's id.",
    "revision": "The number of its latest revision.",
    "role": "The role of the key that made the call.",
    "run_id": "The id of the run that made the change, if there was one.",
    "scope": "Its labels, such as the user and the project.",
    "session_id": "The conversation's id.",
    "updated_at": "When it last changed.",
}
LABELS = {
    "user": "Whose memory this is.",
    "project": "A repository, product or other body of work.",
    "agent": "Confines the memory to one agent.",
    "task": "Confines it to one task, as working state.",
    "workflow": "Confines it to one workflow.",
    "client": "Confines it to one client.",
    "tool": "Confines it to one tool.",
    "session": "Confines a record to one conversation.",
}
_ID = "3fa85f64-5717-4562-b3fc-2c963f66afa6"
_MESSAGE = {"role": "user", "content": "We release on Tuesdays", "id": "m1", "name": "Ana"}
_POLICY = "[expiry]\nttl_days = 365"
# By the name of a required field.
EXAMPLES: dict[str, Any] = {
    "action": "git push --force origin main",
    "actions": [{"id": "call-1", "tool": "Bash", "command": "pytest", "status": "failed"}],
    "id": _ID,
    "kept": "kite",
    "key": "theme",
    "label": "notes",
    "merged": "kite-old",
    "messages": [_MESSAGE],
    "namespace": ["settings"],
    "new": "Harbor",
    "old": "Lantern",
    "query": "when do we release?",
    "reason": "The release day has moved",
    "records": [{"text": "We release on Tuesdays", "kind": "process"}],
    "rights": ["read"],
    "role": "app",
    "scope": {"user": "ana", "project": "kite"},
    "session": "chat-1",
    "session_id": "chat-1",
    "source": _POLICY,
    "text": "We release on Tuesdays",
    "thread": "chat-1",
    "turn_id": _ID,
    "user": "ana",
}
_SOURCE = {"session_id": "chat-1", "message_id": "m1", "quote": "We release on Tuesdays"}
_RECORD = {
    "id": _ID,
    "text": "We release on Tuesdays",
    "kind": "process",
    "scope": EXAMPLES["scope"],
    "origin": "user-stated",
    "stage": "durable",
    "status": "active",
    "confidence": 1.0,
    "pinned": False,
    "owner": "ana",
    "sources": [_SOURCE],
    "created_by": "ana",
    "created_from": "user-input",
    "supersedes": [],
    "metadata": {},
    "revision": 1,
    **dict.fromkeys(
        ["created_at", "updated_at", "valid_from", "last_validated_at"], "2026-03-02T09:30:00Z"
    ),
    **dict.fromkeys(
        ["key", "approved_by", "run_id", "valid_to", "review_at", "expires_at", "superseded_by"]
    ),
}
# By the name of a schema.
WHOLE_EXAMPLES: dict[str, Any] = {
    "Message": _MESSAGE,
    "Source": _SOURCE,
    "Record": _RECORD,
    "Receipt": {"outcome": "stored", "record": _RECORD, "reasons": [], "policy_version": 1},
    "Hit": {
        "id": _ID,
        "text": _RECORD["text"],
        "layer": "semantic",
        "score": 5.1,
        "sources": [_SOURCE],
        "why": {"words": 2.2, "meaning": 2.9},
        "record": _RECORD,
    },
    "Scope": EXAMPLES["scope"],
    "NewRecord": EXAMPLES["records"][0],
    "Error": {
        "code": "invalid_input",
        "message": "limit: Input should be a valid integer.",
        "field": "limit",
    },
}


def prose_of(documented: object) -> str:
    """A docstring, without its list of arguments or attributes."""
    return (_parsed(documented).description or "").strip()


def fields_of(documented: object) -> dict[str, str]:
    """What a function says of its arguments, or a class and its bases of their attributes."""
    sources = [documented]
    if isinstance(documented, type):
        sources = list(reversed(documented.__mro__[:-1]))
    elif "those of `remember`" in prose_of(documented):
        sources.insert(0, Memory.remember)
    return {
        field.arg_name.lstrip("*"): " ".join((field.description or "").split())
        for source in sources
        for field in _parsed(source).params
    }


def describe(schema: dict[str, Any], fields: Mapping[str, str]) -> None:
    """Give each property its description. One that refers to an enumeration has that one's."""
    for name, part in schema.get("properties", {}).items():
        part.pop("title", None)
        if about := fields.get(name) or ("$ref" not in part and _COMMON.get(name)):
            part.setdefault("description", about)


@cache
def policy_settings() -> dict[type, dict[str, str]]:
    """The comment above each setting of the default policy, by its section's class."""
    sections: dict[type, dict[str, str]] = {}
    section: dict[str, str] = {}
    comments: list[str] = []
    about = ""
    for line in DEFAULT_SOURCE.splitlines():
        if line.startswith("# "):
            comments.append(line[2:])
            continue
        about, comments = " ".join(comments) or about, []
        if line.startswith("["):
            kind: Any = Policy.model_fields[line.strip("[]")].annotation
            section = sections.setdefault(kind, {})
        elif setting := re.match(r"(\w+) = ", line):
            section[setting[1]] = about
    sections[Policy] = {name: f"The settings under [{name}]." for name in Policy.model_fields}
    return sections


def _parsed(documented: object) -> docstring_parser.Docstring:
    text = inspect.cleandoc(getattr(documented, "__doc__", None) or "")
    return docstring_parser.parse(text, docstring_parser.DocstringStyle.GOOGLE)
