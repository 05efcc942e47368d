from datetime import timedelta

import pytest


def test_a_key_is_printed_once_works_and_fails_on_the_call_after_its_revocation(cli, post):
    made = cli("keys", "create", "--role", "app", "--user", "ana", "--json").json
    assert post("records", bearer=made["api_key"]).status_code == 200
    assert made["api_key"] not in cli("keys", "list", "--json").out
    assert cli("keys", "revoke", made["id"]).status == 0
    assert post("records", bearer=made["api_key"]).status_code == 401
    assert f"{made['id']} · app · user=ana · revoked" in cli("keys", "list").out


def test_a_key_can_be_given_a_lifetime(cli, store):
    printed = cli("keys", "create", "--role", "agent", "--ttl", "90d").out
    assert store.with_key(printed.strip()).whoami().role == "agent"
    key = store.keys.list()[-1]
    assert key.expires_at - key.created_at == timedelta(days=90)


def test_a_new_role_works_at_once_and_only_as_granted(cli, store, post):
    assert cli("roles", "add", "scribe", "read").out == "scribe: read\n"
    cli("roles", "grant", "scribe", "write", "--label", "user", "--label", "project")
    assert "scribe: read, write (on exactly project+user)" in cli("roles").out
    scribe = store.keys.create("scribe").api_key
    assert post("remember", text="x", bearer=scribe).status_code == 200
    assert post("remember", text="x", bearer=scribe, scope={"user": "ana"}).status_code == 403
    cli("roles", "revoke", "scribe", "write")
    assert post("remember", text="y", bearer=scribe).status_code == 403


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("keys create --role boss", "boss"),
        ("keys create --role app --ttl 90", "90d"),
        ("keys create --role app --ttl 0d", "above zero"),
        ("keys revoke nothing", "no key"),
        ("roles grant scribe fly", "fly"),
        ("roles revoke agent propose write", "does not have"),
        ("roles revoke admin admin", "lock"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, store, arguments, named):
    before = store.keys.list(), store.roles.grants()
    result = cli(*arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert named in result.err
    assert (store.keys.list(), store.roles.grants()) == before
