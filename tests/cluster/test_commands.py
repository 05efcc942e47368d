"""The operator's commands, as the how-to gives them."""

import re

import pytest
from archive import sample

import keepwell
from keepwell.admin.archive import export_store, import_file
from keepwell.db.provision import provision

from support import ROOT, run_keepwell


def test_what_init_prints_is_all_that_the_main_job_needs(nodes, tmp_path):
    printed = run_keepwell("db", "init", nodes[0].owner_url).stdout
    settings = dict(re.findall(r"(KEEPWELL_\w+)='?([^'\s]+)", printed))

    def command(*arguments):
        result = run_keepwell(*arguments, HOME=tmp_path, KEEPWELL_HOME=tmp_path, **settings)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    command("ingest", ROOT / "examples", "--project", "kite")
    assert "PostgreSQL" in command("recall", "which database do we use?", "--project", "kite")
    command("worker", "--once")
    assert "one probe user sees nothing of another" in command("doctor")


def test_init_on_a_worker_asks_for_the_coordinator(nodes):
    with pytest.raises(keepwell.InvalidInput, match="coordinator's URL"):
        provision(nodes[1].owner_url)


def test_a_store_moves_onto_a_cluster_and_off_again(nodes, url, homes, tmp_path):
    owner_url, there, back = nodes[0].owner_url, tmp_path / "there", tmp_path / "back"
    with keepwell.connect(home=homes / "laptop") as laptop:
        sample.fill(laptop)
        export_store(there, home=homes / "laptop")
        expected = sample.shown_whole(laptop)

    key = import_file(there, owner_url=owner_url, tenant="moved").new_keys["moved"]
    with keepwell.connect(url, api_key=key) as store:
        assert sample.shown_whole(store) == expected
        assert not import_file(there, owner_url=owner_url, tenant="moved").added
        export_store(back, owner_url=owner_url)
        store.scope(user="ana").remember("Ids go on from the imported ones")
        store.erase(user="ana")
        assert list(store.scope(user="ana", project="kite").recall("release")) == []

    key = import_file(back, home=homes / "desktop").new_keys["moved"]
    with keepwell.connect(home=homes / "desktop", api_key=key) as desktop:
        assert sample.shown_whole(desktop) == expected
