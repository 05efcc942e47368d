"""Every release leaves a folder in `releases/`, which all later ones have to honour."""

import gzip
import json
from pathlib import Path

import pytest
from archive import surface
from archive.sample import shown_whole
from psycopg.conninfo import conninfo_to_dict

import keepwell
from keepwell.db.embedded.backups import run_client
from keepwell.db.login import open_connection
from keepwell.db.provision import add_admin_key, provision

from support import texts

each_release = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("releases/*/")), ids=lambda folder: folder.name
)


def as_far_as(now, then):
    """`now` without the fields that have been added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_far_as(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


def check_opens_whole(store, release):
    then, now = json.loads((release / "shown.json").read_text()), shown_whole(store)
    now["grants"] = [grant for grant in now["grants"] if grant in then["grants"]]
    assert as_far_as(now, then) == then
    mem = store.scope(user="ana", project="kite")
    assert "We release on Tuesdays" in texts(mem.recall("when do we release?"))
    assert mem.remember("We release on Fridays", key="release-day").outcome == "replaced"


@each_release
def test_programs_written_for_a_release_still_work(release, store):
    released = json.loads((release / "surface.json").read_text())
    assert surface.breaks(released, surface.present(store)) == []


@each_release
def test_a_releases_export_opens_whole(release, new_site):
    site = new_site()
    assert site.take(release / "export.jsonl").notes == []
    check_opens_whole(site.store, release)


@each_release
def test_a_releases_store_opens_whole(release, server, new_database, tmp_path):
    owner_url, url = new_database()
    script = tmp_path / "store.sql"
    dump = gzip.decompress((release / "store.sql.gz").read_bytes())
    with open_connection(server.owner_url()) as owner:
        if not owner.execute("SELECT to_regtype('halfvec') AS type").fetchone()["type"]:
            dump = dump.replace(b"public.halfvec", b"public.vector")  # As made on this pgvector.
    script.write_bytes(dump)
    options = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={script}")
    assert run_client(server, "psql", conninfo_to_dict(owner_url)["dbname"], *options) is None
    provision(owner_url)
    with open_connection(owner_url) as owner:
        key = add_admin_key(owner, 1)
    with keepwell.connect(url, api_key=key) as store:
        check_opens_whole(store, release)


@pytest.mark.parametrize(
    ("later", "is_break"),
    [
        (lambda query, limit=10, *, layers=None: 0, False),
        (lambda query="", limit=10: 0, False),
        (lambda query: 0, True),
        (lambda text, limit=10: 0, True),
        (lambda query, limit=5: 0, True),
        (lambda query, *, limit=10: 0, True),
        (lambda query, limit=10, *, user: 0, True),
    ],
)
def test_an_addition_passes_and_an_incompatible_change_does_not(later, is_break):
    before, after = surface.Surface(), surface.Surface()
    before.add_object("recall", lambda query, limit=10: 0)
    after.add_object("recall", later)
    after.add_object("forget", lambda id: 0)
    assert bool(surface.breaks(before.facts(), after.facts())) == is_break


def test_the_snapshot_reaches_sub_handles_flags_and_routes(store):
    assert {
        "keepwell.Store.keys.create: takes ttl=",
        "keepwell.Memory.blocks.rewrite",
        "keepwell.NotFound.code = not_found",
        "keepwell.aio.Memory.recall: awaited",
        "keepwell db url: takes --owner",
        "POST /v1/recall: takes query",
        "GET /metrics",
    } <= set(surface.present(store)["offers"])
