"""What the user does to memory from inside an agent. The model sees neither command nor answer."""

from collections.abc import Callable

from keepwell.agents.capture.conversation import Conversation
from keepwell.agents.service.news import how_to, kept_line, quoted
from keepwell.consolidation.plain_statements import kind_of
from keepwell.consolidation.reach import lasting_scope
from keepwell.consolidation.statements import statements
from keepwell.domain.errors import InvalidInput, NotFound, PolicyError
from keepwell.domain.hit import Layer
from keepwell.domain.lifecycle import Stage
from keepwell.domain.record import Outcome, Receipt, Record, Source
from keepwell.domain.scope import describe
from keepwell.domain.text import count
from keepwell.language.analysis import analyze
from keepwell.language.rules import read_rule
from keepwell.language.words import content_words
from keepwell.store import Store

_LISTED = 5


class Commands:
    """A method for each of the verbs in `hook/prompts.py`. It takes the rest of the prompt."""

    def __init__(self, store: Store, conversation: Conversation) -> None:
        self._store = store
        self._memory = store.scope(**conversation.progress.scope)
        self._product = conversation.product
        self._progress = conversation.progress

    def answer(self, verb: str, rest: str) -> str:
        try:
            return str(getattr(self, verb)(rest))
        except (InvalidInput, NotFound, PolicyError) as error:
            return str(error)

    def remember(self, text: str) -> str:
        if not text:
            raise InvalidInput("Say what to remember, as in `keepwell: remember we use uv`.")
        kind = _kind_of(text)
        receipt = self._memory.remember(text, kind=kind, within=self._labels_for(text, kind))
        if receipt.outcome is Outcome.PENDING:
            return f"{quoted(receipt.record)} waits for review: {'; '.join(receipt.reasons)}."
        return self._kept(receipt)

    def forget(self, words: str) -> str:
        if named := self._named(words):
            return self._each(named, self._forget)
        found, wanted = self._about(words), content_words(words)
        sure = [record for record in found if wanted and wanted <= content_words(record.text)]
        if len(sure) == 1:
            return self._each(sure, self._forget)
        if not found:
            return "Nothing in force is about that."
        return self._numbered("Which one? Say `keepwell: forget NUMBER`.", found, quoted)

    def review(self, rest: str) -> str:
        if self._named(rest):
            return self.accept(rest)
        waiting = list(self._memory.records(stage=Stage.PROPOSED))
        if not waiting:
            return "Nothing waits for review."
        waiting.sort(key=lambda record: (record.confidence, record.created_at), reverse=True)
        heading = (
            f"{count(len(waiting), 'suggestion')} waiting."
            " Say `keepwell: accept 1 2`, or `keepwell: reject 3`."
        )
        return self._numbered(heading, waiting[:_LISTED], self._suggestion)

    def accept(self, names: str) -> str:
        return self._each(self._named(names), lambda one: self._kept(self._memory.approve(one.id)))

    def reject(self, names: str) -> str:
        def reject(record: Record) -> str:
            self._memory.reject(record.id, reason=self._reason)
            return f"Rejected {quoted(record)}."

        return self._each(self._named(names), reject)

    def restore(self, names: str) -> str:
        return self._each(self._named(names), self._restore)

    def why(self, words: str) -> str:
        found = self._named(words) or self._about(words)
        if not words:
            found = [self._memory.get(id) for id in self._progress.given[-_LISTED:]]
        if not found:
            return "Nothing in force is about that." if words else "No record was given here yet."
        return self._numbered("To end one, say `keepwell: forget NUMBER`.", found, _explained)

    def allow(self, _: str) -> str:
        if not self._progress.denied:
            return "No call has been stopped in this conversation."
        self._progress.allowed = list(self._progress.denied)
        return "What was stopped is let through for your next prompt. The rules stay in force."

    @property
    def _reason(self) -> str:
        return f"the user said so in {self._product.title}"

    def _labels_for(self, text: str, kind: str) -> list[str]:
        scopes = self._store.policy.show().settings.scopes
        return list(lasting_scope(scopes, self._memory.scope, kind, text))

    def _forget(self, record: Record) -> str:
        end = self._memory.revoke if record.stage is Stage.DURABLE else self._memory.reject
        end(record.id, reason=self._reason)
        return f"Forgot {quoted(record)}. To undo, {how_to(self._product, 'restore', record)}."

    def _restore(self, record: Record) -> str:
        """This undoes a replacement, so a successor that is left in force ends too."""
        kept = self._kept(self._memory.restore(record.id))
        successors = [one for one in self._memory.records() if record.id in one.supersedes]
        return "\n".join([kept, *map(self._forget, successors)])

    def _kept(self, receipt: Receipt) -> str:
        record = receipt.record
        if not record.holds:
            return f"Done: {quoted(record)}."
        return kept_line(self._memory, record, self._product)

    def _suggestion(self, record: Record) -> str:
        rivals = [f"\n   would replace {quoted(r)}" for r in self._memory.would_replace(record.id)]
        return f"{' '.join(record.text.split())} ({record.kind}, {record.origin}){''.join(rivals)}"

    def _about(self, words: str) -> list[Record]:
        if not words:
            return []
        hits = self._memory.recall(words, limit=_LISTED, layers=[Layer.SEMANTIC], trace=False)
        return [hit.record for hit in hits if hit.record]

    def _named(self, names: str) -> list[Record]:
        """The records with these numbers in the last list, or with these ids. Else none."""
        words, listed = names.replace(",", " ").split(), list(self._progress.listed)
        found = []
        for word in words:
            if word.isdecimal() and len(word) <= 2 and 0 < int(word) <= len(listed):
                found.append(record := self._memory.get(listed[int(word) - 1]))
                if record.revision != self._progress.listed[record.id]:
                    raise InvalidInput(f"Number {word} has changed since it was listed. Ask again.")
            elif len(word) >= 8 and not word.strip("0123456789abcdef-"):
                found.append(self._memory.get(word))
            else:
                return []
        return found

    def _numbered(self, heading: str, records: list[Record], line: Callable[[Record], str]) -> str:
        self._progress.listed = {record.id: record.revision for record in records}
        return "\n".join([heading, *(f"{n}. {line(one)}" for n, one in enumerate(records, 1))])

    @staticmethod
    def _each(records: list[Record], act: Callable[[Record], str]) -> str:
        if not records:
            raise InvalidInput("Give an id, or a number from the list in `keepwell: review`.")
        answers = []
        for record in records:
            try:
                answers.append(act(record))
            except (InvalidInput, PolicyError) as error:
                answers.append(f"{quoted(record)} is as it was. {error}")
        return "\n".join(answers)


def _kind_of(text: str) -> str:
    if any(clause.is_order for clause in analyze(text)):
        return "instruction"
    statement = next(statements(text, [(0, len(text))]), None)
    kind = kind_of(statement) if statement else "fact"
    return (
        "decision" if kind not in ("identity", "preference") and read_rule(text).choices else kind
    )


def _explained(record: Record) -> str:
    approved = f", approved by {record.approved_by}" if record.approved_by else ""
    about = f"{record.kind}, {record.origin}{approved}, since {record.valid_from:%Y-%m-%d}"
    lines = [f"{quoted(record)} ({about})", f"applies to {describe(record.scope)}"]
    return "\n   ".join([*lines, *map(_cited, record.sources[:3])])


def _cited(source: Source) -> str:
    when = f"{source.said_at:%Y-%m-%d %H:%M %Z}" if source.said_at else None
    place = source.path or source.url or (source.session_id and f"session {source.session_id}")
    words = f": “{' '.join(source.quote.split())[:300]}”" if source.quote else ""
    return (
        f"from {', '.join(filter(None, [source.speaker, when, place])) or 'a direct write'}{words}"
    )
