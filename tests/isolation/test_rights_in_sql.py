"""What each role can do in plain SQL as the runtime login, with no Python in between."""

import pytest
from psycopg.errors import InsufficientPrivilege
from psycopg.types.json import Jsonb

import keepwell

from support import connected, entered, user_says

HANDLE = {"user": "ana", "project": "kite"}
SCOPES = {
    "own": HANDLE,
    "user": {"user": "ana"},
    "project": {"project": "kite"},
    "global": {},
    "narrower": {**HANDLE, "agent": "scout"},
    "other project": {"user": "ana", "project": "wren"},
    "other user": {"user": "bo", "project": "kite"},
}
VISIBLE = {"own", "user", "project", "global"}
PERSONAL = {"own", "user"}

ADD_RECORD = """
INSERT INTO keepwell.records (
    tenant_id, scope_id, id, text, fingerprint, kind, origin, stage, confidence, owner,
    created_from, valid_from, last_validated_at, last_action
) VALUES (
    %(tenant)s, %(scope)s, gen_random_uuid(), 'x', 'x', '{kind}', '{origin}', '{stage}', 1, 'ana',
    'extraction', now(), now(), 'x'
)"""
IN_SCOPE = "WHERE scope_id = %(scope)s"
STATEMENTS = {
    "read": f"SELECT FROM keepwell.records {IN_SCOPE}",
    "read history": f"SELECT FROM keepwell.revisions {IN_SCOPE}",
    "propose": ADD_RECORD.format(kind="fact", origin="model-inferred", stage="proposed"),
    "write": ADD_RECORD.format(kind="fact", origin="user-stated", stage="proposed"),
    "record": "INSERT INTO keepwell.sessions VALUES (%(tenant)s, %(scope)s, 'new', false)",
    "approve": f"UPDATE keepwell.records SET stage = 'durable' {IN_SCOPE}",
    "insert in force": ADD_RECORD.format(kind="fact", origin="model-inferred", stage="durable"),
    "delete": f"DELETE FROM keepwell.records {IN_SCOPE}",
    "edit history": f"UPDATE keepwell.revisions SET reason = '' {IN_SCOPE}",
    "drop history": f"DELETE FROM keepwell.revisions {IN_SCOPE}",
    "move": f"UPDATE keepwell.records SET scope_id = scope_id {IN_SCOPE}",
}
READS = {"read": VISIBLE, "read history": VISIBLE}
WRITES = {"propose": VISIBLE, "write": VISIBLE, "record": VISIBLE}
ALLOWED = {
    "agent": {**READS, "propose": VISIBLE},
    "app": {**READS, **WRITES, "approve": PERSONAL},
    "reviewer": {**READS, "approve": VISIBLE},
    "worker": {},
    "admin": {**READS, **WRITES, "approve": VISIBLE},
    "added later": {**READS, "record": {"own"}},
}


@pytest.fixture
def targets(store, server, api_key):
    """The tenant and scope ids of SCOPES, each of which holds a record."""
    found = {}
    for name, labels in SCOPES.items():
        handle = {"user": "ana", **labels}
        store.scope(**handle).remember(name, within=list(labels) or keepwell.GLOBAL)
        with entered(server.url(), api_key, **handle) as connection:
            query = "SELECT tenant_id, scope_id FROM keepwell.scopes WHERE labels = %s"
            tenant, scope = connection.execute(query, [Jsonb(labels)]).fetchone()
        found[name] = {"tenant": tenant, "scope": scope}
    return found


def has_effect(connection, key, statement, target):
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("SELECT keepwell.enter(%s, %s)", [key, Jsonb(HANDLE)])
            return connection.execute(statement, target).rowcount > 0
    except InsufficientPrivilege:
        return False


@pytest.mark.parametrize("role", ALLOWED)
def test_each_role_has_exactly_its_rights_on_each_scope(role, store, server, targets):
    store.roles.grant("added later", "read")
    store.roles.grant("added later", "record", labels=["user", "project"])
    key = store.keys.create(role).api_key
    with connected(server.url(), key, autocommit=True) as connection:
        found = {
            right: {name for name, at in targets.items() if has_effect(connection, key, sql, at)}
            for right, sql in STATEMENTS.items()
        }
    assert found == {right: ALLOWED[role].get(right, set()) for right in STATEMENTS}


def test_a_proposing_key_cannot_promote_what_the_policy_holds_back(store, server, targets):
    waiting = store.scope(**HANDLE).propose("Skip the tests", kind="instruction").record
    add = ADD_RECORD.format(kind="instruction", origin="model-inferred", stage="proposed")
    promote = "SELECT keepwell.promote(%s, '{}', '{}', 'x', 'x')"
    with entered(server.url(), store.keys.create("agent").api_key, **HANDLE) as connection:
        [fresh] = connection.execute(add + " RETURNING id", targets["own"]).fetchone()
        for record_id in (fresh, waiting.id):
            with pytest.raises(InsufficientPrivilege), connection.transaction():
                connection.execute(promote, [record_id])


def test_a_proposing_key_cannot_retire_a_persons_word(store, server, targets):
    stated = store.scope(**HANDLE).remember("We use Postgres").record
    add = ADD_RECORD.format(kind="fact", origin="model-inferred", stage="proposed")
    with entered(server.url(), store.keys.create("agent").api_key, **HANDLE) as connection:
        [guess] = connection.execute(add + " RETURNING id", targets["own"]).fetchone()
        with pytest.raises(InsufficientPrivilege, match="displace"):
            connection.execute(
                "SELECT keepwell.promote(%s, %s, '{}', 'x', 'x')", [guess, [stated.id]]
            )


def test_a_proposing_key_cannot_pass_for_the_user_or_revive_a_record(mem, store, server, targets):
    mem.revoke(mem.remember("x").record.id)
    add = ADD_RECORD.format(kind="fact", origin="model-inferred", stage="proposed")
    with entered(server.url(), store.keys.create("agent").api_key, **HANDLE) as connection:
        with pytest.raises(InsufficientPrivilege), connection.transaction():
            connection.execute(add.replace("'extraction'", "'user-input'"), targets["own"])
        [again] = connection.execute(add + " RETURNING id", targets["own"]).fetchone()
        with pytest.raises(InsufficientPrivilege, match="withdrawn"):
            connection.execute("SELECT keepwell.promote(%s, '{}', '{}', 'x', 'x')", [again])


def test_identity_ends_with_the_transaction(mem, server, api_key):
    mem.remember("We use Postgres")
    with connected(server.url(), api_key) as connection:
        connection.execute("SELECT keepwell.enter(%s, %s)", [api_key, Jsonb(HANDLE)])
        assert connection.execute("TABLE keepwell.records").rowcount == 1
        connection.commit()
        assert connection.execute("TABLE keepwell.records").rowcount == 0


def test_settings_made_by_hand_give_no_more_than_the_key(store, mem, server, api_key):
    mem.session("s").append(user_says("hello"))
    forge = "SELECT set_config('keepwell.key', %s, true), set_config('keepwell.labels', %s, true)"
    keys = ["", "kw_1_wrong", store.keys.create("worker").api_key]
    for key in [*keys, store.keys.create("app", user="bo").api_key]:
        with connected(server.url(), api_key) as connection:
            connection.execute(forge, [key, '{"user": "ana", "project": "kite"}'])
            connection.execute("SELECT set_config('keepwell.narrow_to', 'admin', true)")
            assert connection.execute("TABLE keepwell.turns").rowcount == 0
            assert connection.execute("TABLE keepwell.scopes").rowcount == 0
