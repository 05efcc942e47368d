"""All of one user's memory: as data for them to read, or as the rows of an export."""

import sys
from collections.abc import Generator
from contextlib import closing
from hashlib import sha256
from typing import Any

from pydantic_core import to_jsonable_python

from keepwell.db import actions, blocks, browsing, items, records
from keepwell.db.archive import reading
from keepwell.db.transaction import Begin, Transaction

_EVERY_ITEM = items.ItemQuery(
    prefix=(), conditions=[], limit=sys.maxsize, offset=0, query=None, vector=None
)


def user_data(tx: Transaction) -> dict[str, Any]:
    found = browsing.all_records(tx)
    everything = {
        "scope": tx.scope,
        "records": found,
        "revisions": records.history(tx, *(record.id for record in found)),
        "links": browsing.all_links(tx),
        "blocks": blocks.visible(tx),
        "items": items.search(tx, _EVERY_ITEM),
        "turns": browsing.all_turns(tx),
        "actions": actions.visible(tx),
    }
    return dict(to_jsonable_python(everything))


def views(begin: Begin, look_down: bool = True) -> Generator[Transaction, None, None]:
    """Transactions that together see all that a user wrote. The first sees all their own scopes.

    A key that may inspect one user reaches their shared records only by naming each scope.
    """
    with begin(look_down=look_down) as tx:
        others = browsing.scopes_citing_unseen(tx)
        yield tx
    for scope in others:
        with begin(scope=scope, look_down=False) as tx:
            yield tx


def export_rows(begin: Begin) -> reading.Rows:
    """What erasing the user would delete, each row once."""
    given: set[bytes] = set()
    with closing(views(begin)) as transactions:
        for tx in transactions:
            with closing(reading.user_rows(tx)) as rows:
                for table, fields in rows:
                    if (digest := sha256(f"{table} {fields}".encode()).digest()) not in given:
                        given.add(digest)
                        yield table, fields
