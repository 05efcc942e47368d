"""Made-up records and turns about a team's services, in any number."""

import random

import keepwell

_SERVICES = ["billing", "search", "checkout", "mail", "reports", "login", "uploads", "chat"]
_CHORES = ["deploy", "backup", "migration", "review", "rollback", "audit", "release", "upgrade"]
_TURNS_A_SESSION = 100


def topic(number: int) -> str:
    chance = random.Random(number)
    return f"{chance.choice(_SERVICES)} {chance.choice(_CHORES)}"


def statement(number: int) -> str:
    return f"Ticket T{number} covers the {topic(number)}."


def fill(memory: keepwell.Memory, records: int, turns: int) -> None:
    for first in range(0, records, 100):
        memory.remember_many([statement(n) for n in range(first, min(first + 100, records))])
    for first in range(0, turns, _TURNS_A_SESSION):
        memory.session(f"s{first}").append(
            [
                {"role": ("user", "assistant")[n % 2], "content": f"Is the {topic(n)} {n} done?"}
                for n in range(first, min(first + _TURNS_A_SESSION, turns))
            ]
        )
