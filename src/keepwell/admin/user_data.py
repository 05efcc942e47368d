"""All that a handle sees, as data for its owner to read."""

import sys
from typing import Any

from pydantic_core import to_jsonable_python

from keepwell.db import actions, blocks, browsing, items, records
from keepwell.db.transaction import Transaction

_EVERY_ITEM = items.ItemQuery(
    prefix=(), conditions=[], limit=sys.maxsize, offset=0, query=None, vector=None
)


def user_data(tx: Transaction) -> dict[str, Any]:
    found = browsing.all_records(tx)
    everything = {
        "scope": tx.scope,
        "records": found,
        "revisions": [change for one in found for change in records.history(tx, one.id)],
        "links": browsing.all_links(tx),
        "blocks": blocks.visible(tx),
        "items": items.search(tx, _EVERY_ITEM),
        "turns": browsing.all_turns(tx),
        "actions": actions.visible(tx),
    }
    return dict(to_jsonable_python(everything))
