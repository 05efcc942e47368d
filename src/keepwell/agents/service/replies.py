"""What the model is told at each event, and which tool calls are stopped."""

from dataclasses import dataclass, field

from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.event import Event
from keepwell.agents.product import Moment, Reply
from keepwell.agents.service.briefing import brief
from keepwell.agents.service.injection import Injection
from keepwell.agents.service.tool_calls import checkable_calls, poses_as_user
from keepwell.domain import marker
from keepwell.domain.precedent import Precedent
from keepwell.recall.context import record_line
from keepwell.store import Store

_BEARING = "Decisions and rules that bear on this tool call:"
_STOPPED = "Keepwell stopped this call."
_THEN_ASKED = "If it is made again, the user is asked about it."
_THEN_ALLOWED = "If the user wants it all the same, they can say `keepwell: allow`."
_USERS_ACT = "users-act"
_NOT_FOR_THE_MODEL = "- It would change memory in the user's name, which only they may do."
_RECORDS_TO_EXPLAIN = 5


@dataclass(slots=True)
class Draft:
    """A reply, and what the model will have seen once it has arrived."""

    reply: Reply = field(default_factory=Reply)
    page: Injection = field(default_factory=Injection)
    denied: list[str] = field(default_factory=list)
    has_opened: bool = False

    def note_arrival(self, conversation: Conversation, is_current: bool) -> None:
        progress = conversation.progress
        progress.shown += self.page.added
        progress.denied += self.denied
        progress.given = [*progress.given, *self.page.record_ids][-_RECORDS_TO_EXPLAIN:]
        progress.opening_due &= not (self.has_opened and is_current)


def draft_reply(event: Event, store: Store, conversation: Conversation, trace: bool) -> Draft:
    progress = conversation.progress
    draft = Draft(page=Injection(progress.shown, event.subagent))
    found: list[Precedent] = []
    if event.moment is Moment.CALL:
        memory = store.scope(**progress.scope)
        for call in checkable_calls(event):
            found += memory.precedents(call, session=conversation.id)
        if stopped := _interruption(event, conversation, found):
            return stopped
        if not event.product.adds_context_to_calls:
            return draft
    # A tool call brings the opening if the session's start could not, as after a cold start.
    if event.moment is not Moment.CALL or (progress.opening_due and not event.subagent):
        brief(draft.page, store, conversation, event, trace)
        draft.has_opened = not (draft.page.is_full or event.subagent)
    for precedent in found:
        if precedent.conflicts:
            draft.page.add(_BEARING, _with_reason(precedent, "appears to go"))
        elif precedent.record and "same_job" in precedent.why:
            draft.page.add(_BEARING, record_line(precedent.record))
    draft.reply.context = draft.page.text
    return draft


def _interruption(event: Event, conversation: Conversation, found: list[Precedent]) -> Draft | None:
    """Only a denial tells the model before the call runs. If it insists, the user decides."""
    progress, can_ask = conversation.progress, event.product.can_ask
    reasons = {one.id: _with_reason(one, "goes") for one in found if one.clear}
    if poses_as_user(event):
        reasons[_USERS_ACT] = _NOT_FOR_THE_MODEL
    reasons = {id: reason for id, reason in reasons.items() if id not in progress.allowed}
    if not reasons:
        return None
    new = [id for id in reasons if id not in progress.denied]
    asks = can_ask and not new
    heading = "Keepwell:" if asks else f"{_STOPPED} {_THEN_ASKED if can_ask else _THEN_ALLOWED}"
    page, draft = Injection(), Draft(denied=new)
    for reason in reasons.values():
        page.add(heading, reason)
    draft.page.record_ids += [one.record.id for one in found if one.record and one.id in new]
    draft.reply = Reply(question=page.text) if asks else Reply(denial=page.text)
    return draft


def _with_reason(precedent: Precedent, verb: str) -> str:
    rule = record_line(precedent.record) if precedent.record else precedent.text
    return marker.inert(f"{rule} (The call {verb} against this: {precedent.reason}.)")
