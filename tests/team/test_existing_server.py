from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege

import keepwell
from keepwell.db.provision import provision
from keepwell.worker import run_due

from support import texts, user_says

RULE = "From now on, always use pnpm instead of npm."


@pytest.mark.parametrize("owner_name", ["postgres", "plain_owner"])
def test_an_owner_who_is_no_superuser_gets_a_working_store(team, login_url, owner_name, cli):
    with keepwell.connect(team.url, api_key=team.api_key) as store:
        mem = store.scope(user="ana")
        mem.session("s").append(user_says(RULE))
        assert run_due(store.with_key(store.keys.create("worker").api_key)).failed == 0
        assert [hit.record.text for hit in mem.recall("pnpm")] == [RULE]
        assert store.scope(user="bo").recall("pnpm") == []

        for login in ("anon", "authenticated"):
            with psycopg.connect(login_url(login), autocommit=True) as api_role:
                assert api_role.execute("TABLE records").fetchall() == [("another application",)]
                for query in ("TABLE keepwell.records", "SELECT keepwell.identify('x')"):
                    with pytest.raises(InsufficientPrivilege):
                        api_role.execute(query)
        for login in (owner_name, "service_role"):
            with pytest.raises(keepwell.AccessDenied, match="bypass"):
                keepwell.connect(login_url(login), api_key=team.api_key)
        with pytest.raises(keepwell.AccessDenied, match="owner"):
            provision(login_url("anon"))
        assert store.erase(user="ana").turns == 1

    again = cli("db", "init", login_url(owner_name), "--json").json
    assert again == {"migrations": [], "url": None, "api_key": None}


def test_nothing_crosses_between_users_through_a_transaction_pooler(team, pooled_url):
    with keepwell.connect(pooled_url, api_key=team.api_key) as store:

        def use(user):
            mem = store.scope(user=user)
            mem.remember(f"This belongs to {user}")
            mem.session("s").append(user_says(f"hello from {user}"))
            return {text for _ in range(15) for text in texts(mem.recall("belongs hello"))}

        users = [f"user{number}" for number in range(8)]
        with ThreadPoolExecutor(8) as threads:
            seen = list(threads.map(use, users))
        assert seen == [{f"This belongs to {user}", f"hello from {user}"} for user in users]
        assert run_due(store).failed == 0
    with psycopg.connect(pooled_url) as next_client:
        assert next_client.execute("TABLE keepwell.records").fetchall() == []
