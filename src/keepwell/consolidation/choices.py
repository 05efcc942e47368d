"""Saying which database to use. It is worded like a passing order, yet it outlasts the task."""

import re

_ENGINE = (
    r"(?:postgres(?:ql)?|pg|mysql|mariadb|sqlite3?|mongo(?:db)?|dynamodb|cassandra|couchdb"
    r"|cockroachdb|firestore|duckdb|mssql|neo4j)(?: [\d.]+)?"
)
_NAME = r"[^\W_]+(?:[-_.][^\W_]+)+"
_DATABASE = rf"(?:{_ENGINE}|(?:the )?`?{_NAME}`? (?:database|db))"
_JOB = r"(?:for|as) (?:the |our )?(?:database|db|storage|persistence|everything)"
_DATA = r"(?:everything|(?:all )?(?:the |our )?(?:data|results))"
_CHOICE = re.compile(
    r"(?:(?:ok|okay|so|yeah|yes|and|please|just|actually|let['’]?s),? )*"
    rf"(?:(?:use|go with|switch to|stick (?:with|to)) {_DATABASE}(?: {_JOB})?"
    rf"|(?:.*, and )?(?:put|store|keep|save|write) {_DATA} (?:in|into|to) {_DATABASE}"
    rf"|{_DATABASE} (?:it is|{_JOB}))"
    r"(?:,? (?:not|instead of|rather than) \S+)?(?:,? (?:please|pls|thanks|then|instead))?[.!]*",
    re.IGNORECASE,
)
_CHOSEN = re.compile(rf"\b(?:(?P<name>{_NAME})`? (?:database|db)|(?P<engine>{_ENGINE}))\b", re.I)


def settles_the_database(text: str) -> bool:
    """Whether `text` chooses a database outright, with no narrower purpose or condition."""
    return bool(_CHOICE.fullmatch(text))


def replaces(text: str, earlier: str) -> bool:
    """Whether both settle the database, and on different ones. An engine and a name can coexist."""
    if not (settles_the_database(text) and settles_the_database(earlier)):
        return False
    new, old = (next(_CHOSEN.finditer(one.lower())) for one in (text, earlier))
    return new.lastgroup == old.lastgroup and _identity(new) != _identity(old)


def _identity(chosen: re.Match[str]) -> str:
    """An engine's spellings and versions share their first letters."""
    return chosen["name"] or chosen["engine"].replace("pg", "postgres")[:5]
