"""Exports and imports on a server whose owner is no superuser, with pgvector in another schema."""

import psycopg
import pytest
from archive import sample

import keepwell
from keepwell.admin.archive import export_store, export_user

from support import texts


@pytest.fixture(scope="module")
def laptop(module_homes, tmp_path_factory):
    """An embedded store with the sample in it, its export, and ana's."""
    home, files = module_homes / "laptop", tmp_path_factory.mktemp("exports")
    with keepwell.connect(home=home) as store:
        sample.fill(store)
        export_store(files / "whole", home=home)
        export_user(files / "ana", "ana", home=home)
        yield store, files / "whole", files / "ana"


@pytest.mark.parametrize("owner_name", ["postgres", "plain_owner"])
def test_a_store_and_a_user_move_to_a_teams_server_and_out_again(
    team, login_url, owner_name, cli, monkeypatch, tmp_path, laptop
):
    at_home, whole, ana = laptop
    monkeypatch.setenv("KEEPWELL_URL", team.url)
    monkeypatch.setenv("KEEPWELL_API_KEY", team.api_key)
    monkeypatch.setenv("KEEPWELL_OWNER_URL", login_url(owner_name))

    with keepwell.connect() as store:
        assert cli("import", whole, "--json").json["added"]["turns"] == 3
        assert sample.shown_whole(store) == sample.shown_whole(at_home)
        mem = store.scope(user="ana", project="kite")
        assert texts(mem.recall("which day do we ship?", limit=1)) == ["We release on Tuesdays"]
        for path in (whole, ana):
            assert cli("import", path).out.startswith("Nothing was changed.")

        key = cli("import", ana, "--tenant", "solo", "--json").json["new_keys"]["solo"]
        assert sample.shown(store.with_key(key), "ana") == sample.shown(at_home, "ana")

        assert cli("export", tmp_path / "ana", "--user", "ana").status == 0
        key = cli("import", tmp_path / "ana", "--tenant", "copy", "--json").json["new_keys"]["copy"]
        assert sample.shown(store.with_key(key), "ana") == sample.shown(at_home, "ana")

        assert cli("export", tmp_path / "all", "--json").json["rows"]["tenants"] == 3
        assert cli("import", tmp_path / "all").out.startswith("Nothing was changed.")
        store.erase(user="ana")
        assert "has been erased here" in cli("import", tmp_path / "all").out
        assert cli("import", tmp_path / "all", "--revive").status == 0
        assert sample.shown(store, "ana") == sample.shown(at_home, "ana")

    for login in ("anon", "service_role"):
        refused = cli("export", tmp_path / "stolen", "--owner-url", login_url(login))
        assert "does not own the store" in refused.err
    with psycopg.connect(login_url("anon")) as anon:
        assert anon.execute("TABLE records").fetchall() == [("another application",)]
