"""A server that Keepwell did not set up, with the roles and default grants of Supabase."""

import os
import shutil
import socket
import subprocess

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from keepwell.db.embedded import process
from keepwell.db.embedded.account import Account
from keepwell.db.embedded.home import Home
from keepwell.db.provision import provision

from support import free_port, wait_until

ROLES = """
CREATE ROLE postgres LOGIN PASSWORD 'pw' CREATEROLE CREATEDB BYPASSRLS;
CREATE ROLE anon LOGIN PASSWORD 'pw';
CREATE ROLE authenticated LOGIN PASSWORD 'pw';
CREATE ROLE service_role LOGIN PASSWORD 'pw' BYPASSRLS;
CREATE ROLE plain_owner LOGIN PASSWORD 'pw' CREATEROLE;
"""
CONTENTS = """
CREATE SCHEMA extensions;
CREATE EXTENSION vector SCHEMA extensions;
GRANT USAGE ON SCHEMA public, extensions TO {owner}, anon, authenticated, service_role;
ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT ALL ON TABLES TO anon, authenticated, service_role;
ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT ALL ON FUNCTIONS TO anon, authenticated;
CREATE TABLE public.records AS SELECT 'another application' AS name;
GRANT ALL ON public.records TO {owner}, anon, authenticated;
"""


@pytest.fixture
def login_url(homes):
    """Gives the URL of a login on a new, bare server."""
    home = Home(homes / "cluster")
    account = Account.for_data(home.data)
    account.make_folders(home.path)
    process.create(home, account, "pw")
    process.start(home, account)

    def url(login, database="app"):
        return make_conninfo(host=str(home.sockets), user=login, password="pw", dbname=database)

    yield url
    process.stop(home)


@pytest.fixture
def owner_name():
    return "postgres"


@pytest.fixture
def team(login_url, owner_name):
    """What `db init` gives an owner who is no superuser."""
    with psycopg.connect(login_url(process.OWNER, "postgres"), autocommit=True) as superuser:
        superuser.execute(ROLES)
        superuser.execute(f"CREATE DATABASE app OWNER {owner_name}")
    with psycopg.connect(login_url(process.OWNER)) as superuser:
        superuser.execute(CONTENTS.format(owner=owner_name))
    return provision(login_url(owner_name))


@pytest.fixture
def pooled_url(team, homes):
    """The runtime login through PgBouncer, which shares two connections among all clients."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None and not os.environ.get("CI"):
        pytest.skip("pgbouncer is not installed")
    port = free_port()
    runtime = conninfo_to_dict(team.url)
    (homes / "users").write_text(f'"{runtime["user"]}" "{runtime["password"]}"\n')
    (homes / "pgbouncer.ini").write_text(
        f"[databases]\napp = host={runtime['host']}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\npool_mode = transaction\ndefault_pool_size = 2\n"
        f"auth_type = scram-sha-256\nauth_file = {homes / 'users'}\n"
    )
    account = Account.for_data(homes / "cluster/data")
    for name in ("users", "pgbouncer.ini"):
        account.give(homes / name)

    def listens():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    command = [program, "--quiet", homes / "pgbouncer.ini"]
    with subprocess.Popen(command, **account.process_options()) as pooler:
        try:
            wait_until(listens)
            yield make_conninfo(team.url, host="127.0.0.1", port=port)
        finally:
            pooler.kill()
