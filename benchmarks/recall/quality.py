"""Evidence recall beside the peers', and what `context` shows and keeps quiet about."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from unittest import mock

import fit
from caching import CachingEncoder
from conversations import Conversation, evidence_recall
from page import table
from peers import Bm25, Remote

import keepwell
from keepwell.recall.ranker import WEIGHTS
from keepwell.recall.terms import terms

Answers = dict[str, list[list[str]]]  # By conversation, the ids returned for each question.

SILENCE = Path(__file__).parents[1] / "data" / "silence.toml"


@contextmanager
def _filled(
    store: keepwell.Store, conversation: Conversation, weights: dict[str, float]
) -> Iterator[keepwell.Memory]:
    memory = store.scope(user=conversation.name)
    for session, messages in conversation.sessions.items():
        memory.session(session).append(messages)
    with mock.patch.dict(WEIGHTS, weights):
        yield memory


def _messages(hits: list[keepwell.Hit]) -> list[str]:
    return [source.message_id for hit in hits for source in hit.sources]


def held_out_weights(conversations: list[Conversation], encoder: CachingEncoder) -> dict[str, dict]:
    return fit.held_out([fit.tabulate(conversation, encoder) for conversation in conversations])


def keepwells_answers(
    store: keepwell.Store, conversations: list[Conversation], weights: dict[str, dict]
) -> Answers:
    answers = {}
    for talk in conversations:
        with _filled(store, talk, weights[talk.name]) as memory:
            answers[talk.name] = [_messages(memory.recall(q.text)) for q in talk.questions]
    return answers


def peers_answers(peer: Bm25 | Remote, conversations: list[Conversation]) -> Answers:
    answers = {}
    for talk in conversations:
        peer.reset()
        for messages in talk.sessions.values():
            peer.add(messages)
        answers[talk.name] = [peer.search(question.text)[0] for question in talk.questions]
    return answers


def recall_report(
    conversations: list[Conversation], systems: dict[str, Answers]
) -> tuple[str, dict]:
    columns: dict[str, dict[str, list[float]]] = {}
    for name, answers in systems.items():
        for talk in conversations:
            by_assistant = {m["id"] for m in talk.messages if m["role"] == "assistant"}
            for question, returned in zip(talk.questions, answers[talk.name], strict=True):
                groups = [talk.corpus]
                if question.evidence & by_assistant:
                    groups.append(f"{talk.corpus}, evidence includes an assistant's turn")
                for group in groups:
                    scores = columns.setdefault(group, {}).setdefault(name, [])
                    scores.append(100 * evidence_recall(question, returned))
    means = {group: {name: mean(s) for name, s in own.items()} for group, own in columns.items()}
    heading = [f"{group} ({len(own['Keepwell'])} questions)" for group, own in columns.items()]
    rows = [[name, *(f"{own[name]:.1f}" for own in means.values())] for name in systems]
    panels = {f"{group}: evidence recall@10": m for group, m in means.items() if "," not in group}
    return table(["System", *heading], *rows), panels


def context_report(
    store: keepwell.Store, conversations: list[Conversation], weights: dict[str, dict], part: str
) -> str:
    cases = tomllib.loads(SILENCE.read_text())[part]
    outdated, neither, unanswered, no_evidence, noisy_turns = [], [], [], [], []
    for talk in conversations:
        with _filled(store, talk, weights[talk.name]) as memory:
            for question in talk.questions:
                shown = set(_messages(memory.context(question.text).hits))
                unanswered.append(not shown)
                no_evidence.append(not shown & question.evidence)
                if question.old and question.new:
                    neither.append(not shown & (question.old | question.new))
                    outdated.append(bool(shown & question.old) and not shown & question.new)
            if talk.corpus == "LoCoMo":  # BEAM's chats are about code, so some prompts do bear.
                noisy_turns += [bool(memory.context(prompt).hits) for prompt in cases["idle"]]
    memory, missed = store.scope(user=f"silence-{part}"), []
    ids = [memory.remember(statement).record.id for statement, _ in cases["paraphrases"]]
    for id, (statement, prompt) in zip(ids, cases["paraphrases"], strict=True):
        if not set(terms(statement)) & set(terms(prompt)):
            missed.append(id not in {hit.id for hit in memory.context(prompt).hits})
    noisy_records = [bool(memory.context(prompt).hits) for prompt in cases["idle"]]
    errors = {
        "Shows an old value without the new one (BEAM `knowledge_update`)": outdated,
        "Shows neither value": neither,
        f"Adds something to an idle prompt, among {len(ids)} records": noisy_records,
        "Adds something to an idle prompt, among a LoCoMo conversation's turns": noisy_turns,
        "Misses the record behind a paraphrase with no shared word": missed,
        "Adds nothing to a LoCoMo or BEAM question": unanswered,
        "Shows none of such a question's evidence": no_evidence,
    }
    rows = ([name, f"{sum(e)} of {len(e)}", f"{mean(e):.1%}"] for name, e in errors.items() if e)
    return table(["Error", "Cases", "Rate"], *rows)
