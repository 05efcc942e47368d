"""A small memory with something in every table, and what the public calls show of one."""

from datetime import timedelta

from pydantic_core import to_jsonable_python

# Nothing in the sample ages, so a store that was saved years ago shows what it showed then.
POLICY = """
[expiry]
ttl_days = 0
review_days = 0
waiting_days = 0
archive_days = 0
"""
AWKWARD = 'Zoë\'s "list" 100% \\ a\tb\r\n日本語 \u2028 🪁 {x} $1'


def said(id, text, role="user"):
    return {"role": role, "content": text, "id": id, "timestamp": "2026-03-01T09:00:00Z"}


def fill(store):
    store.policy.apply(POLICY)
    store.roles.grant("auditor", "read", "inspect")
    store.roles.revoke("agent", "blocks")
    ana = store.scope(user="ana", project="kite")
    ana.session("s1").append(
        [
            said("m1", "We use PostgreSQL as the database."),
            {**said("m2", AWKWARD, "assistant"), "z": 1.50, "a": [None, 10**20]},
        ]
    )
    ana.consolidate()
    ana.remember("We release on Mondays", key="release-day", metadata={"by": {"n": 0.1}})
    with ana.run("tidy"):
        ana.remember("We release on Tuesdays", key="release-day", ttl=timedelta(days=36000))
    ana.revoke(ana.remember("The office is in Porto").record.id)
    ana.propose("Always answer in French", kind="instruction")
    ana.remember("The mascot is a heron", within=["project"])
    ana.remember("The logo is green", key="logo", within=["user"])
    ana.remember("The logo is blue", key="logo")
    ana.blocks.create("persona", "Brief.")
    ana.blocks.rewrite("persona", AWKWARD)
    ana.items.put(["notes"], "a", {"z": 1, "a": "first"})
    ana.items.put(["notes"], "a", {"z": 2, "a": AWKWARD})
    ana.session("gone").append([said("g1", "My locker is number nine.")])
    ana.session("gone").delete()
    store.scope(user="ana", project="kyte").remember("The wiki is at wiki.example")
    ana.merge_projects("kyte", "kite", apply=True)
    ben = store.scope(user="ben", project="barge")
    ben.session("s1").append([said("m1", "The barge is moored at Quay Seven.")])
    ben.remember("Ben drinks oolong", within=["project"])
    ben.pause_capture()


def shown(store, user):
    """A user's memory as JSON, in an order that does not depend on the store."""
    wide = store.scope(user=user).inspect()
    everything = wide.export()
    records = [r for r in everything["records"] if r["created_by"] == user]
    ids = {record["id"] for record in records}
    mem = store.scope(user=user, project="kyte" if user == "ana" else "barge")
    return to_jsonable_python(
        {
            "records": sorted(records, key=lambda record: record["id"]),
            "history": {id: wide.history(id) for id in ids},
            "links": {id: sorted(to_jsonable_python(wide.links(id)), key=str) for id in ids},
            "turns": sorted(everything["turns"], key=lambda turn: turn["id"]),
            "messages": mem.session("s1").messages(),
            "blocks": [[block, mem.blocks.history(block.id)] for block in mem.blocks.list()],
            "items": mem.items.history(["notes"], "a") if user == "ana" else [],
            "runs": wide.runs(),
            "paused": mem.capture_paused(),
        }
    )


def shown_whole(store):
    settings = {"policy": store.policy.show(), "grants": store.roles.grants()}
    return {**{user: shown(store, user) for user in store.users()}, **to_jsonable_python(settings)}
