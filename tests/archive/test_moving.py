import psycopg
import pytest
from archive.sample import shown_whole

import keepwell
from keepwell.admin.archive import backup, restore_backup

from support import texts


def test_memory_moves_into_a_fresh_home_and_on_to_a_teams_server(
    origin, whole, homes, server, store, cli, monkeypatch, tmp_path
):
    monkeypatch.setenv("KEEPWELL_HOME", str(homes / "laptop"))
    assert "admin key of this store" in cli("import", whole).err
    monkeypatch.delenv("KEEPWELL_API_KEY")
    assert cli("import", whole).out.startswith("Added")
    assert "Tuesdays" in cli("recall", "release day", "--project", "kite").out
    assert cli("export", tmp_path / "ana", "--user", "ana", "--json").json["rows"]["turns"] == 2
    assert cli("export", tmp_path / "all").status == 0

    monkeypatch.setenv("KEEPWELL_URL", server.url())
    assert "--owner-url" in cli("import", tmp_path / "all").err
    options = ("--owner-url", server.owner_url(), "--tenant", homes.name, "--json")
    key = cli("import", tmp_path / "all", *options).json["new_keys"][homes.name]
    assert shown_whole(store.with_key(key)) == shown_whole(origin.store)


def test_a_backup_is_restored_whole_under_warm_caches_or_not_at_all(homes, tmp_path):
    home, path = homes / "home", tmp_path / "backup"
    with keepwell.connect(home=home) as store:
        mem = store.scope(user="ana")
        mem.remember("We release on Tuesdays")
        store.scope(user="ben").remember("Ben drinks oolong")
        backup(path, home=home)
        assert path.stat().st_mode & 0o777 == 0o600
        store.erase(user="ben")
        store.policy.apply("[expiry]\nttl_days = 1")
        mem.remember("The office is in Porto")
        assert len(mem.recall("office")) == 2

        with pytest.raises(keepwell.InvalidInput, match="--replace"):
            restore_backup(path, home=home)
        (tmp_path / "cut").write_bytes(path.read_bytes()[:-500])
        with pytest.raises(keepwell.InvalidInput, match="as it was"):
            restore_backup(tmp_path / "cut", home=home, replace=True)
        assert len(list(mem.records())) == 2

        assert restore_backup(path, home=home, replace=True).erased_since == ["ben"]
        mem.remember("The mascot is a heron")  # It gets the change number that Porto had.
        assert texts(mem.recall("mascot")) == ["The mascot is a heron", "We release on Tuesdays"]
        assert store.policy.show().version == 3
        assert store.policy.show().settings == store.policy.show(1).settings

    restore_backup(path, home=homes / "other")
    with keepwell.connect(home=homes / "other") as store:
        assert store.users() == ["ana", "ben"]


def test_a_newer_store_is_refused(new_site, whole):
    site = new_site()
    with psycopg.connect(site.owner_url) as owner:
        owner.execute("INSERT INTO keepwell.migrations VALUES (9999, '9999_later.sql')")
    for call in (lambda: keepwell.connect(site.url, api_key=site.key), lambda: site.take(whole)):
        with pytest.raises(keepwell.Unavailable, match=r"newer Keepwell.*Upgrade"):
            call()
