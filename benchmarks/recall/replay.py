"""Replay real people's prompts against their earlier conversations, and keep what is injected.

    python benchmarks/recall/replay.py DATA OUT.json [--tuning]

It measures whichever `keepwell` is importable, so `PYTHONPATH` can name an earlier release.
`labelling.py` turns the results into sheets for a blind reading, and scores those.
"""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from caching import DEFAULT_CACHE, CachingEncoder

import keepwell

sys.path.append(str(Path(__file__).parents[1]))
from consolidation.corpus import UNSEEN, Owner, load
from scratch import scratch_home

TUNING = (
    "ASRagab", "AmbidextrousCoatie", "ClusterCockpit", "Durban-Designer", "PackmindHub", "admarble",
    "armelhbobdad", "dayhaysoos", "desplega-ai", "entireio", "lightfastai", "matthsena", "melagiri",
    "palimondo", "roo-oliv", "savekirk", "theogbrand",
)  # fmt: skip
HELD_OUT = tuple(name for name in UNSEEN if name != "psandler")  # Who has only one conversation.


def replay(store: keepwell.Store, owner: Owner, count: int) -> Iterator[dict]:
    """`count` prompts, drawn evenly from all conversations but the first."""
    memory = store.scope(user=owner.name, project="project")
    sessions = sorted(owner.sessions.items(), key=lambda pair: pair[1][0].get("timestamp") or "")
    later = [m["id"] for _, messages in sessions[1:] for m in messages if m["role"] == "user"]
    drawn = set(random.Random(0).sample(later, min(count, len(later))))
    for session, messages in sessions:
        prefix = memory.context(trace=False).tokens
        for at, message in enumerate(messages):
            if message["id"] in drawn:
                context = memory.context(message["content"], trace=False)
                yield {
                    "id": f"{owner.name}:{message['id']}",
                    "before": [[m["role"], m["content"]] for m in messages[max(at - 2, 0) : at]],
                    "prompt": message["content"],
                    "tokens": context.tokens - prefix,
                    "items": [[_author(hit), hit.text] for hit in context.hits],
                }
        memory.session(session).append(messages)
        memory.consolidate()


def _author(hit: keepwell.Hit) -> str:
    return "assistant" if hit.role in ("assistant", "summary") else "user"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds real/dialogue/")
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--tuning", action="store_true", help="replay the owners that were tuned on"
    )
    parser.add_argument("--prompts", type=int, default=40, help="how many for each owner")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="the file of vectors")
    options = parser.parse_args()
    owners = load(options.data, TUNING if options.tuning else HELD_OUT)
    encoder = CachingEncoder(options.cache)
    with scratch_home() as home, keepwell.connect(home=home, encoder=encoder) as store:
        results = [one for owner in owners for one in replay(store, owner, options.prompts)]
    options.out.write_text(json.dumps(results), "utf-8")
    print(
        f"{len(results)} prompts. Beyond its stable prefix, the context adds"
        f" {mean(one['tokens'] for one in results):.0f} tokens and"
        f" {mean(len(one['items']) for one in results):.1f} items on average, and nothing to"
        f" {mean(not one['items'] for one in results):.0%}."
    )


if __name__ == "__main__":
    main()
