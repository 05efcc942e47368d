"""The hook's output for each event. None of it grants a permission or prolongs a turn."""

from dataclasses import dataclass, field
from typing import Any

from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.event import Event
from keepwell.agents.service.briefing import brief
from keepwell.agents.service.injection import Injection
from keepwell.domain import marker
from keepwell.domain.precedent import Precedent
from keepwell.recall.context import record_line
from keepwell.store import Store

_BEARING = "Decisions and rules that bear on this tool call:"


@dataclass(slots=True)
class HookReply:
    """An event's `hookSpecificOutput`, and what the model will have seen once it has arrived."""

    specific: dict[str, Any] = field(default_factory=dict)
    shown: list[str] = field(default_factory=list)
    denied: list[str] = field(default_factory=list)
    has_opened: bool = False


def reply_to(event: Event, store: Store, conversation: Conversation, trace: bool) -> HookReply:
    reply = HookReply()
    progress = conversation.progress
    page = Injection(progress.shown, event.subagent)
    is_call = event.name == "PreToolUse"
    # A tool call brings the opening if the session's start could not, as after a cold start.
    if event.name in ("SessionStart", "UserPromptSubmit") or (
        is_call and progress.opening_due and not event.subagent
    ):
        brief(page, store, conversation, event.prompt, trace)
        reply.has_opened = not page.is_full
    if is_call:
        found = store.scope(**progress.scope).precedents(event.call, session=conversation.id)
        if broken := [precedent for precedent in found if precedent.clear]:
            return _interruption(broken, progress.denied)
        for precedent in found:
            if precedent.conflicts:
                page.add(_BEARING, _with_reason(precedent, "appears to go"))
            elif precedent.record and "same_job" in precedent.why:
                page.add(_BEARING, record_line(precedent.record))
    if page.text:
        reply.specific, reply.shown = {"additionalContext": page.text}, page.added
    return reply


def _interruption(broken: list[Precedent], denied: list[str]) -> HookReply:
    """Only a denial tells the model before the call runs. If it insists, the user decides."""
    new = [precedent.id for precedent in broken if precedent.id not in denied]
    page = Injection()
    heading = "Keepwell stopped this call. If it is made again, the user is asked about it."
    for precedent in broken:
        page.add(heading if new else "Keepwell:", _with_reason(precedent, "goes"))
    decision = "deny" if new else "ask"
    return HookReply(
        {"permissionDecision": decision, "permissionDecisionReason": page.text}, denied=new
    )


def _with_reason(precedent: Precedent, verb: str) -> str:
    rule = record_line(precedent.record) if precedent.record else precedent.text
    return marker.inert(f"{rule} (The call {verb} against this: {precedent.reason}.)")
