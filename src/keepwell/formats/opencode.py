"""OpenCode sessions: its SQLite store, or the document that `opencode export` prints."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from keepwell.formats.actions import called, finished
from keepwell.formats.fields import DECODER, cause_of
from keepwell.formats.items import (
    Did,
    Event,
    JsonEntry,
    PassedOver,
    Problem,
    keyword,
    mapping,
    mappings,
    said,
    string,
    unreadable,
)
from keepwell.formats.plain import session_of_file

AGENT = "opencode"
TABLE = "part"

_MESSAGES = """
    SELECT id, time_created, data FROM message
    WHERE session_id = :session AND (time_created, id) > (:time, :id) ORDER BY time_created, id
"""
# `opencode run` puts an argument that has spaces in quotes.
_QUOTED = re.compile(r'"((?>[^"\\]|\\.)*+)"', re.DOTALL)


def recognises(value: Any) -> bool:
    return "id" in mapping(mapping(value).get("info")) and isinstance(value.get("messages"), list)


def read(items: Iterable[JsonEntry], path: Path) -> Iterator[Event]:
    """Each item is a session's `info`, with some or all of its `messages`."""
    for item in items:
        if not recognises(item.value):
            yield Problem(item.place, "not a session; skipped")
            continue
        about = item.value["info"]
        # What was undone stays until the next prompt.
        undone_from = mapping(about.get("revert")).get("messageID")
        is_undone = False
        for message in item.value["messages"]:
            info = mapping(mapping(message).get("info"))
            if keyword(info.get("role")) not in ("user", "assistant") or not info.get("id"):
                yield unreadable(item.place)
            elif is_undone := is_undone or info["id"] == undone_from:
                yield PassedOver(item.place)
            else:
                yield from _events(item.place, about, info, mappings(message.get("parts")), path)


def read_store(database: sqlite3.Connection, path: Path) -> Iterator[Event]:
    for (id,) in database.execute("SELECT id FROM session ORDER BY time_created").fetchall():
        session = _text(id)
        for _, _, entry in entries(database, session):
            yield from [entry] if isinstance(entry, Problem) else read([entry], path)


def entries(
    database: sqlite3.Connection, session: str, after: tuple[int, str] = (-1, "")
) -> Iterator[tuple[int, str, JsonEntry | Problem]]:
    """A session's messages with their time and id, up to one that is in progress or was undone."""
    row = database.execute("SELECT * FROM session WHERE id = ?", [session]).fetchone()
    if row is None:
        return
    about = {"id": session, "directory": _text(row["directory"]), "parentID": row["parent_id"]}
    rows = database.execute(_MESSAGES, {"session": session, "time": after[0], "id": after[1]})
    messages = rows.fetchall()
    for message in messages:
        id, time = _text(message["id"]), message["time_created"]
        if f'"{id}"' in _text(row["revert"]):
            return
        place = f"session {session}, message {id}"
        stored = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id])
        try:
            info = {**mapping(DECODER.decode(_text(message["data"]))), "id": id}
            parts = [DECODER.decode(_text(data)) for (data,) in stored]
        except (ValueError, RecursionError) as error:
            yield time, id, Problem(place, f"not valid JSON ({cause_of(error)}); skipped")
            continue
        is_whole = parts if info.get("role") == "user" else "completed" in mapping(info.get("time"))
        # A prompt may be queued behind a reply, so only a later reply shows that one broke off.
        if not is_whole and not _has_later_reply(messages, message):
            return
        entry = {"info": about, "messages": [{"info": info, "parts": parts}]}
        yield time, id, JsonEntry(place, entry)


def typed(prompt: str) -> str:
    quoted = _QUOTED.fullmatch(prompt.strip())
    return quoted[1].replace('\\"', '"') if quoted else prompt


def _has_later_reply(messages: list[sqlite3.Row], message: sqlite3.Row) -> bool:
    later = messages[messages.index(message) + 1 :]
    return any('"assistant"' in _text(one["data"]) for one in later)


def _events(
    place: str, about: dict[str, Any], info: dict[str, Any], parts: list[dict[str, Any]], path: Path
) -> Iterator[Event]:
    session = str(about["id"] or session_of_file(path))
    at, folder = mapping(info.get("time")).get("created"), string(about.get("directory")) or None

    def turn(role: str, text: str, id: object) -> Event:
        return said(place, session, role, text, id=id, at=at, agent=AGENT, folder=folder)

    own = [
        p for p in parts if p.get("type") == "text" and not (p.get("synthetic") or p.get("ignored"))
    ]
    text = "\n".join(string(part.get("text")) for part in own)
    if keyword(info["role"]) == "assistant":
        yield turn("summary" if info.get("summary") else "assistant", text, info["id"])
    else:  # A subagent's prompt is its parent agent's words.
        yield turn("assistant" if about.get("parentID") else "user", typed(text), info["id"])
    for part in parts:
        if part.get("type") == "tool" and (id := part.get("callID")):
            state = mapping(part.get("state"))
            actions = [called(id, part.get("tool"), state.get("input"))]
            if state.get("status") in ("completed", "error"):
                output = string(state.get("output") or state.get("error"))
                failed = state["status"] == "error" or mapping(state.get("metadata")).get("exit")
                actions.append(finished(id, output, failed=bool(failed)))
                yield turn("tool", output, f"{info['id']}:{id}")
            yield from (Did(place, session, action, folder, at, AGENT) for action in actions)


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else string(value)
