"""A judge's model that answers from a script, wherever the quoted words are in the request."""

import json


def request_in(data):
    """The known records and the turns of a request."""
    request = json.loads(data[data.index('{"known"') :])
    return request["known"], [turn for turns in request["conversations"] for turn in turns]


def item(quote, kind="rule", **fields):
    """`about` is the text of the known record that is the target."""
    return {"quote": quote, "kind": kind, "scope": "project", **fields}


class ScriptedJudge:
    def __init__(self, *items, before_reply=lambda turns: None):
        self.items = items
        self.before_reply = before_reply
        self.sent = []

    def complete(self, instructions, data, schema):
        self.sent.append(data)
        known, turns = request_in(data)
        self.before_reply(turns)
        ids = {record["text"]: record["id"] for record in known}
        memories = [
            {"turn": turn["turn"], "target": ids.get(one.get("about")), **one}
            for turn in turns
            for one in self.items
            if one.get("seen", one["quote"]) in turn["user"]
        ]
        return json.dumps({"memories": memories})
