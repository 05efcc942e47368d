"""The hook itself. It passes the event to the home's service, and prints the answer.

It runs on every prompt and tool call, so it imports nothing that `json` and `socket` do not.
"""

import json
import os
import select
import socket
import time

from keepwell.agents.hook import environment
from keepwell.agents.hook.paths import LOG, SOCKET, home_path, hooks_folder
from keepwell.agents.hook.prompts import COMMAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WAIT_SECONDS = 0.7
# For a service that has just been started, or a command whose answer the user is waiting for.
_LONG_WAIT_SECONDS = 20
_OPTIONS = ("--home", "--user", "--project", "--agent")
_USAGE = "the command is `keepwell hook AGENT`. Run `keepwell install` again"
_UNANSWERED = "Keepwell did not answer, so this may not have been done. Run `keepwell doctor`."


def run_hook(arguments: list[str]) -> int:
    """Handle one event. The status is always 0, since 2 would drop the user's prompt."""
    if os.environ.get("KEEPWELL_EXTRACTING"):  # This conversation is Keepwell's own.
        return 0
    try:
        output = _handle(arguments)
    except BaseException as error:  # noqa: BLE001
        output = warning(f"the hook did nothing: {str(error) or type(error).__name__}.")
    try:
        # Unbuffered, so that a closed pipe cannot fail again when the interpreter exits.
        unsent = json.dumps(output).encode() + b"\n" if output else b""
        while unsent:
            unsent = unsent[os.write(1, unsent) :]
    except OSError:
        pass
    return 0


def warning(text: str) -> "dict[str, Any]":
    """Output that shows `text` to the user and changes nothing else."""
    return {"systemMessage": f"Keepwell: {text}"[:2000]}


def _handle(arguments: list[str]) -> "dict[str, Any]":
    now = time.time()
    options = _options(arguments)
    home = home_path(options.pop("home", None))
    settings = environment.effective(home)
    deadline = now + float(settings.get("KEEPWELL_HOOK_WAIT") or _WAIT_SECONDS)
    payload = _payload(deadline)
    is_command = "stop_hook_active" not in payload and COMMAND.match(str(payload.get("prompt")))
    folder = hooks_folder(home)
    if is_command:
        deadline = max(deadline, now + _LONG_WAIT_SECONDS)
    elif options.pop("await_start", False):
        deadline = max(deadline, _started_at(folder) + _LONG_WAIT_SECONDS)
    request = {
        "payload": payload,
        "at": now,
        "deadline": deadline,
        "user": settings.get("KEEPWELL_USER"),
        "url": settings.get("KEEPWELL_URL") or None,
        "api_key": settings.get("KEEPWELL_API_KEY") or None,
        "temporary": settings.get("KEEPWELL_TEMPORARY", "") not in ("", "0"),
        **options,
    }
    reply = _ask(home, request, deadline)
    output = dict(reply["output"])
    if reply.get("captured"):
        return output
    if is_command:  # It is neither for the model, nor to be carried out at some later time.
        cause = "" if reply.get("is_late") else output.get("systemMessage", "")
        return {"decision": "block", "reason": f"{_UNANSWERED} {cause}".strip()}
    from keepwell.agents.hook.spool import leave

    leave(folder, request)
    return output


def _options(arguments: list[str]) -> "dict[str, Any]":
    if not arguments or arguments[0].startswith("-"):
        raise ValueError(_USAGE)
    options: dict[str, Any] = {"product": arguments[0]}
    rest = iter(arguments[1:])
    for argument in rest:
        name, _, value = argument.partition("=")
        if name in ("--no-project", "--await-start"):
            options[name[2:].replace("-", "_")] = True
        elif name in _OPTIONS and (value := value or next(rest, "")):
            options[name[2:]] = value
        elif name != "--json":
            raise ValueError(f"it cannot take {argument!r}; {_USAGE}")
    return options


def _started_at(folder: str) -> float:
    """When the service was started, which is now if none is listening."""
    os.chdir(folder)
    try:
        if (connection := _connect()) is None:
            return time.time()
        connection.close()
    except BlockingIOError:  # Its queue is full.
        pass
    return os.stat(SOCKET).st_mtime  # noqa: PTH116


def _payload(deadline: float) -> "dict[str, Any]":
    chunks = []
    while select.select([0], [], [], max(deadline - time.time(), 0))[0]:
        chunks.append(os.read(0, 1 << 20))
        if not chunks[-1] or time.time() > deadline:
            break
    try:
        payload = json.loads(b"".join(chunks).decode("utf-8-sig", "replace"))
    except ValueError:
        payload = None
    needed = ("hook_event_name", "session_id")
    if not isinstance(payload, dict) or not all(isinstance(payload.get(n), str) for n in needed):
        raise ValueError("its input is not a JSON object with hook_event_name and session_id")
    if not payload.get("cwd") or not isinstance(payload["cwd"], str):
        payload["cwd"] = os.getcwd()  # noqa: PTH109
    return payload


def _ask(home: str, request: "dict[str, Any]", deadline: float) -> "dict[str, Any]":
    folder = hooks_folder(home)
    os.chdir(folder)  # A socket's path is limited to about 100 bytes, but may be relative.
    is_cold = False
    try:
        while (connection := _connect()) is None:
            from keepwell.agents.hook.launch import launch

            is_cold = True
            if not launch(home):  # Another hook is starting it, or it is on its way out.
                time.sleep(min(0.02, _left(deadline)))
            _left(deadline)
        with connection:
            connection.settimeout(_left(deadline))
            connection.sendall(json.dumps(request).encode() + b"\n")
            answer = b""
            while not answer.endswith(b"\n"):
                connection.settimeout(_left(deadline))
                if not (chunk := connection.recv(1 << 16)):
                    raise ConnectionError
                answer += chunk
        return dict(json.loads(answer))
    except OSError as error:
        if is_cold and isinstance(error, TimeoutError):
            cause = "memory is still starting, so this step has none. It arrives with the next"
        else:
            cause = (
                "memory did not answer in time, so this step has none. If this goes on, run"
                f" `keepwell stop` and see {folder}/{LOG}"
            )
        return {"output": warning(f"{cause}. Capture will catch up."), "is_late": True}


def _connect() -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(False)
    try:
        connection.connect(SOCKET)
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def _left(deadline: float) -> float:
    if (seconds := deadline - time.time()) <= 0:
        raise TimeoutError
    return seconds
