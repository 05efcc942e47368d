"""What a turn costs to store, in bytes of database and in time.

python benchmarks/recall/capacity.py DATA
"""

import sys
import time
from pathlib import Path

import psycopg
from conversations import Conversation, load
from run import new_home

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer


def measure(talk: Conversation) -> str:
    with new_home() as home, keepwell.connect(home=home) as store:
        mem = store.scope(user="ana")
        mem.remember("This loads the encoder")
        started = time.perf_counter()
        for name, messages in talk.sessions.items():
            mem.session(name).append(messages)
        seconds = time.perf_counter() - started
        with psycopg.connect(EmbeddedServer(Home(home)).owner_url()) as owner:
            [(size,)] = owner.execute("SELECT pg_total_relation_size('keepwell.turns')")
    turns = len(talk.messages)
    characters = sum(len(message["content"]) for message in talk.messages)
    figures = [turns, characters / turns, size / turns, 1000 * seconds / turns]
    return " | ".join(["", talk.corpus, *(f"{figure:,.0f}" for figure in figures), ""]).strip()


if __name__ == "__main__":
    print("| Conversation | Turns | Characters a turn | Bytes a turn | ms a turn |")
    print("|---|---|---|---|---|")
    first_of_each = {talk.corpus: talk for talk in reversed(load(Path(sys.argv[1])))}
    for talk in first_of_each.values():
        print(measure(talk))
