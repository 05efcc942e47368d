import psycopg
import pytest
from psycopg import sql

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.monitoring.metrics import DENIALS, WRITES, totals


def failing(store):
    return {(check.role, check.right) for check in store.roles.check() if check.problem}


def rows_of(server, tenant):
    tables = """
    SELECT table_name FROM information_schema.columns
    WHERE table_schema = 'keepwell' AND column_name = 'tenant_id'"""
    query = sql.SQL("SELECT t::text FROM keepwell.{} t WHERE tenant_id = %s ORDER BY 1")
    with psycopg.connect(server.owner_url()) as owner:
        return {
            name: owner.execute(query.format(sql.Identifier(name)), [tenant]).fetchall()
            for (name,) in owner.execute(tables).fetchall()
        }


def test_every_right_of_every_role_is_tried_and_nothing_is_left(direct, server):
    direct.roles.grant("scribe", "read", "record", "write", labels=["user", "project"])
    direct.roles.grant("librarian", "read")
    direct.roles.grant("librarian", "write", labels=["project"])
    tenant = direct.whoami().tenant
    before = rows_of(server, tenant), totals(WRITES), totals(DENIALS)
    checks = direct.roles.check()
    assert [check for check in checks if check.problem] == []
    assert {(c.role, c.right) for c in checks} == {(g.role, g.right) for g in direct.roles.grants()}
    assert (rows_of(server, tenant), totals(WRITES), totals(DENIALS)) == before


def test_a_grant_that_a_migration_dropped_is_missed_until_it_is_back(direct, server):
    with psycopg.connect(server.owner_url()) as owner:
        owner.execute(
            "DELETE FROM keepwell.grants WHERE tenant_id = %s AND role IN ('worker', 'agent')"
            """ AND "right" IN ('work', 'propose')""",
            [direct.whoami().tenant],
        )
    assert failing(direct) == {("agent", "propose"), ("worker", "work")}
    direct.roles.grant("agent", "propose")
    assert failing(direct) == {("worker", "work")}


def test_a_loss_is_reported_until_it_is_accepted(cli):
    cli("roles", "revoke", "app", "record")
    result = cli("roles", "check")
    assert (result.status, result.out.count("app cannot use record")) == (1, 1)
    assert cli("roles", "check", "--accept").status == 0


def test_a_row_policy_that_hides_everything_is_caught(homes):
    with keepwell.connect(home=homes / "home") as store:
        with psycopg.connect(EmbeddedServer(Home(homes / "home")).owner_url()) as owner:
            owner.execute("ALTER POLICY read ON keepwell.records USING (false)")
        assert {("agent", "read"), ("app", "write"), ("reviewer", "approve")} <= failing(store)


def test_the_canary_takes_an_admin_key(as_role):
    with pytest.raises(keepwell.AccessDenied):
        as_role("app").roles.check()
