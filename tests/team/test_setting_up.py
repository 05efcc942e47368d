"""`db init` on servers as operators have them: it works, or it says what is missing."""

import subprocess

import psycopg
import pytest

import keepwell
from keepwell.db import migrate
from keepwell.db.embedded.account import Account
from keepwell.db.embedded.binaries import find_binaries
from keepwell.db.embedded.process import OWNER
from keepwell.db.login import open_connection
from keepwell.db.provision import provision

from support import texts


@pytest.fixture
def owner_name():
    return "plain_owner"


@pytest.fixture
def as_superuser(login_url):
    def run(*statements, database="app"):
        with psycopg.connect(login_url(OWNER, database), autocommit=True) as superuser:
            for statement in statements:
                superuser.execute(statement)

    return run


def test_each_thing_that_is_missing_is_named(login_url, as_superuser, cli):
    as_superuser(
        "CREATE ROLE ops LOGIN PASSWORD 'pw'",
        "CREATE ROLE keepwell_app",
        "CREATE DATABASE app",
        "CREATE DATABASE bytes ENCODING 'SQL_ASCII' TEMPLATE template0 LOCALE_PROVIDER libc",
        "REVOKE ALL ON DATABASE app FROM PUBLIC; GRANT CONNECT ON DATABASE app TO ops",
        database="postgres",
    )
    assert "ENCODING 'UTF8'" in cli("db", "init", login_url("ops", "bytes")).err
    for named, remedy in [
        ("make the schema", "CREATE SCHEMA keepwell AUTHORIZATION ops CREATE TABLE theirs ()"),
        ("not Keepwell's. Rename it", "DROP TABLE keepwell.theirs"),
        ("CREATEROLE", "ALTER ROLE ops CREATEROLE"),
        ("CREATE EXTENSION", "CREATE SCHEMA ext; CREATE EXTENSION vector SCHEMA ext"),
        ("USAGE", "GRANT USAGE ON SCHEMA ext TO ops"),
        ("--login", "DROP ROLE keepwell_app"),
        ("WITH GRANT OPTION", "GRANT CONNECT ON DATABASE app TO ops WITH GRANT OPTION"),
    ]:
        assert named in cli("db", "init", login_url("ops")).err
        as_superuser(remedy)
    made = cli("db", "init", login_url("ops"), "--json").json
    with keepwell.connect(made["url"], api_key=made["api_key"]) as store:
        assert store.scope(user="ana").remember("We use Postgres").outcome == "stored"


def test_an_upgrade_by_a_superuser_leaves_the_store_its_owners(
    team, login_url, tmp_path, monkeypatch
):
    later = tmp_path / "9000_later.sql"
    later.write_text("CREATE TABLE later (); CALL protect('later'); INSERT INTO later SELECT")
    shipped = migrate.shipped_migrations()
    monkeypatch.setattr(migrate, "shipped_migrations", lambda: {**shipped, 9000: later})
    with pytest.raises(keepwell.AccessDenied, match="owner is 'plain_owner'"):
        provision(login_url("postgres"))
    assert provision(login_url(OWNER)).migrations == [later.name]
    with psycopg.connect(login_url("plain_owner")) as owner:
        assert owner.execute("TABLE keepwell.later").rowcount == 1


def test_the_owners_own_dump_restores_and_a_lost_key_is_replaced(
    team, login_url, as_superuser, homes, cli, monkeypatch
):
    url, dump = login_url("plain_owner"), homes / "dump"
    programs = find_binaries(Account.for_data(homes / "cluster/data"))
    with keepwell.connect(team.url, api_key=team.api_key) as store:
        store.scope(user="ana").remember("We release on Tuesdays")
    options = ["--enable-row-security", "--schema=keepwell", "--format=custom", f"--file={dump}"]
    subprocess.run([programs / "pg_dump", *options, url], check=True)
    as_superuser("DROP SCHEMA keepwell CASCADE")
    subprocess.run([programs / "pg_restore", "--single-transaction", "-d", url, dump], check=True)

    monkeypatch.setenv("KEEPWELL_OWNER_URL", url)
    key = cli("db", "init", "--new-key", "--json").json["api_key"]
    with keepwell.connect(team.url, api_key=key) as store:
        assert texts(store.scope(user="ana").recall("release")) == ["We release on Tuesdays"]
        assert [check for check in store.roles.check() if check.problem] == []


def test_a_connection_has_time_limits_which_its_url_can_change(server):
    with open_connection(f"{server.url()}&keepalives_idle=7") as connection:
        used = connection.info.get_parameters()
    assert (used["keepalives_idle"], used["tcp_user_timeout"]) == ("7", "60000")
