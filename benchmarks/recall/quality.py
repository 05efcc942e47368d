"""Evidence recall beside the peers'."""

from collections.abc import Iterator
from contextlib import contextmanager
from statistics import mean
from unittest import mock

import fit
from caching import CachingEncoder
from conversations import Conversation, evidence_recall
from page import table
from peers import Bm25, Remote

import keepwell
from keepwell.recall.ranker import WEIGHTS

Answers = dict[str, list[list[str]]]  # By conversation, the ids returned for each question.


@contextmanager
def filled(
    store: keepwell.Store, conversation: Conversation, weights: dict[str, float]
) -> Iterator[keepwell.Memory]:
    memory = store.scope(user=conversation.name)
    for session, messages in conversation.sessions.items():
        memory.session(session).append(messages)
    with mock.patch.dict(WEIGHTS, weights):
        yield memory


def message_ids(hits: list[keepwell.Hit]) -> list[str]:
    return [source.message_id for hit in hits for source in hit.sources]


def held_out_weights(conversations: list[Conversation], encoder: CachingEncoder) -> dict[str, dict]:
    return fit.held_out([fit.tabulate(conversation, encoder) for conversation in conversations])


def keepwells_answers(
    store: keepwell.Store, conversations: list[Conversation], weights: dict[str, dict]
) -> Answers:
    answers = {}
    for talk in conversations:
        with filled(store, talk, weights[talk.name]) as memory:
            answers[talk.name] = [message_ids(memory.recall(q.text)) for q in talk.questions]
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
