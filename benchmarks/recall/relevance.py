"""What `context` shows and keeps quiet about, and when a decision overrules a note."""

import tomllib
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from uuid import uuid4

from conversations import Conversation
from page import table
from quality import filled, message_ids

import keepwell
from keepwell.language.terms import terms

Errors = dict[str, list[bool]]  # For each kind of error, whether each case made it.


def relevance_report(
    store: keepwell.Store, conversations: list[Conversation], weights: dict[str, dict], part: str
) -> str:
    cases = _cases("silence", part)
    errors = _on_questions(store, conversations, weights)
    # BEAM's chats are about code, so some idle prompts do bear on them.
    chats = [talk for talk in conversations if talk.corpus == "LoCoMo"]
    errors |= _among_records(store, cases) | _among_turns(store, chats, weights, cases)
    errors |= _on_decisions(store, _cases("decisions", part))
    rows = ([name, f"{sum(e)} of {len(e)}", f"{mean(e):.1%}"] for name, e in errors.items() if e)
    return table(["Error", "Cases", "Rate"], *rows)


def _cases(name: str, part: str):
    return tomllib.loads((Path(__file__).parents[1] / "data" / f"{name}.toml").read_text())[part]


def _on_questions(
    store: keepwell.Store, conversations: list[Conversation], weights: dict[str, dict]
) -> Errors:
    outdated, neither, unanswered, no_evidence = [], [], [], []
    for talk in conversations:
        with filled(store, talk, weights[talk.name]) as memory:
            for question in talk.questions:
                shown = set(message_ids(memory.context(question.text).hits))
                unanswered.append(not shown)
                no_evidence.append(not shown & question.evidence)
                if question.old and question.new:
                    neither.append(not shown & (question.old | question.new))
                    outdated.append(bool(shown & question.old) and not shown & question.new)
    return {
        "Shows an old value without the new one (BEAM `knowledge_update`)": outdated,
        "Shows neither value": neither,
        "Adds nothing to a LoCoMo or BEAM question": unanswered,
        "Shows none of such a question's evidence": no_evidence,
    }


def _among_records(store: keepwell.Store, cases: dict) -> Errors:
    memory = store.scope(user=str(uuid4()))
    for statement, _ in cases["paraphrases"]:
        memory.remember(statement)
    return _silence(memory, cases, f"{len(cases['paraphrases'])} records")


def _among_turns(
    store: keepwell.Store, chats: list[Conversation], weights: dict[str, dict], cases: dict
) -> Errors:
    errors = defaultdict(list)
    for talk in chats:
        with filled(store, talk, weights[talk.name]) as memory:
            # In a narrower scope, so that the conversation stays as it is for the other parts.
            planted = store.scope(**memory.scope, project=str(uuid4()))
            for number, (statement, _) in enumerate(cases["paraphrases"]):
                planted.session(f"said-{number}").append([{"role": "user", "content": statement}])
            for name, made in _silence(planted, cases, "a LoCoMo conversation's turns").items():
                errors[name] += made
    return errors


def _silence(memory: keepwell.Memory, cases: dict, among: str) -> Errors:
    return {
        f"Adds something to an idle prompt, among {among}": [
            bool(memory.context(prompt).hits) for prompt in cases["idle"]
        ],
        f"Misses a paraphrase with no shared word, among {among}": [
            statement not in memory.context(prompt).text
            for statement, prompt in cases["paraphrases"]
            if not set(terms(statement)) & set(terms(prompt))
        ],
    }


def _on_decisions(store: keepwell.Store, cases: list[list[str]]) -> Errors:
    def first(query: str, note: str, decision: str) -> str:
        memory = store.scope(user=str(uuid4()))
        memory.remember(note, valid_from=datetime.now(UTC) - timedelta(days=100))
        memory.remember(decision, kind="decision")
        return memory.recall(query)[0].text

    return {
        "`recall` puts an older note above the decision that overrules it in other words": [
            first(query, note, ruling) == note for query, note, ruling, _ in cases
        ],
        "`recall` puts a decision on another point above the note that answers": [
            first(query, note, other) == other for query, note, _, other in cases
        ],
    }
