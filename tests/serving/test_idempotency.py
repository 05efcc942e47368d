from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

import keepwell
from keepwell.handles.server_support import StoredResponse, all_or_nothing
from keepwell.inference.onnx import OnnxEncoder

from support import tables_holding, user_says, wait_until


@pytest.fixture
def append(post):
    """Messages without ids, which would be stored again each time."""
    return lambda text="hello", **options: post(
        "session/append", session_id="s", messages=user_says(text), **options
    )


def kept_replies(server, store, change="request = request"):
    with psycopg.connect(server.owner_url()) as owner:
        query = f"UPDATE keepwell.replies SET {change} WHERE tenant_id = %s RETURNING sealed"
        return [sealed for (sealed,) in owner.execute(query, [store.whoami().tenant])]


def test_a_repeat_gets_the_first_answer_from_any_server(append, mem, serving):
    first = append(once="a")
    with serving() as other:
        again = append(once="a", at=other)
    assert (again.content, again.headers["Idempotency-Replayed"]) == (first.content, "true")
    assert len(mem.session("s").messages()) == 1


def test_repeats_that_race_write_once(append, mem):
    with ThreadPoolExecutor(12) as threads:
        statuses = set(threads.map(lambda _: append(once="a").status_code, range(12)))
    assert {200} <= statuses <= {200, 409}
    assert len(mem.session("s").messages()) == 1


def test_a_key_cannot_be_used_for_another_request(append):
    append(once="a")
    assert append("goodbye", once="a").status_code == 422
    assert append(once="a", scope={"user": "bo"}).status_code == 422


def test_two_callers_keys_do_not_collide(append, store, mem):
    append(once="a")
    assert append(once="a", bearer=store.keys.create("app").api_key).status_code == 200
    assert len(mem.session("s").messages()) == 2


def test_a_write_that_failed_can_be_tried_again(append, mem):
    mem.pause_capture(True)
    assert append(once="a").json()["code"] == "policy_error"
    mem.pause_capture(False)
    assert append(once="a").json()["added"] == 1


def test_a_call_that_writes_nothing_adds_no_user(post, store):
    assert post("approve", id="none", once="a").status_code == 404
    assert store.users() == []


def test_a_key_is_free_again_after_a_day(append, server, store):
    append(once="a")
    append(once="b")
    kept_replies(server, store, "expires_at = now()")
    assert append("goodbye", once="a").json()["added"] == 1
    assert len(kept_replies(server, store)) == 1


def test_a_kept_answer_cannot_be_read_and_goes_with_its_user(post, server, direct):
    assert b"Ouagadougou" in post("remember", text="I live in Ouagadougou", once="a").content
    [sealed] = kept_replies(server, direct)
    assert b"Ouagadougou" not in sealed
    direct.erase(user="ana")
    assert kept_replies(server, direct) == []


def test_a_new_api_key_is_made_once_and_never_kept(post, server, store):
    made = post("keys/create", role="agent", once="a").json()
    assert post("keys/create", role="agent", once="a").status_code == 409
    assert [key.id for key in store.keys.list() if key.role == "agent"] == [made["id"]]
    assert kept_replies(server, store) == [b""]
    assert tables_holding(server.owner_url(), made["api_key"]) == []


def test_a_user_who_erases_their_own_key_still_gets_the_receipt(as_role, mem):
    mem.remember("We use Postgres")
    assert as_role("app", user="ana").erase(user="ana").records == 1


def test_the_client_sends_a_write_again_when_its_answer_is_lost(mem, monkeypatch):
    send, answers = httpx.Client.post, []

    def lose_the_first(*args, **kwargs):
        answers.append(send(*args, **kwargs))
        if len(answers) == 1:
            raise httpx.ReadError("connection reset")
        return answers[-1]

    monkeypatch.setattr(httpx.Client, "post", lose_the_first)
    assert mem.session("s").append(user_says("hello")).added == 1
    assert len(answers) == 2
    assert len(mem.session("s").messages()) == 1


def test_a_write_whose_answer_cannot_be_kept_is_not_made(append, mem, monkeypatch):
    def drop_the_connection(reply, *_):
        with reply._begin() as tx:
            tx.rows("SELECT pg_terminate_backend(pg_backend_pid())")

    with monkeypatch.context() as broken:
        broken.setattr(StoredResponse, "keep", drop_the_connection)
        assert append(once="a").status_code == 503
    assert mem.session("s").messages() == []
    assert append(once="a").json()["added"] == 1


def test_a_server_that_falls_silent_loses_its_hold_on_the_key(append, mem, server, monkeypatch):
    def fall_silent(reply, *_):
        with reply._begin() as tx, psycopg.connect(server.owner_url(), autocommit=True) as owner:
            assert tx.value("SHOW idle_in_transaction_session_timeout") == "5min"
            alive = (
                f"SELECT FROM pg_stat_activity WHERE pid = {tx.value('SELECT pg_backend_pid()')}"
            )
            tx.rows("SET LOCAL idle_in_transaction_session_timeout = 1")
            wait_until(lambda: not owner.execute(alive).rowcount)

    with monkeypatch.context() as broken:
        broken.setattr(StoredResponse, "keep", fall_silent)
        assert append(once="a").status_code == 503
    assert append(once="a").status_code == 200
    assert len(mem.session("s").messages()) == 1


def test_turns_are_encoded_once_and_before_the_transaction_opens(append, server, monkeypatch):
    encode, open_meanwhile = OnnxEncoder.encode, []

    def look_then_encode(encoder, texts):
        with psycopg.connect(server.owner_url()) as owner:
            query = "SELECT FROM pg_stat_activity WHERE state = 'idle in transaction'"
            open_meanwhile.append(owner.execute(f"{query} AND query LIKE 'RELEASE%'").rowcount)
        return encode(encoder, texts)

    monkeypatch.setattr(OnnxEncoder, "encode", look_then_encode)
    assert append(once="a").json()["added"] == 1
    assert open_meanwhile == [0]


def test_a_refused_write_keeps_its_receipt(post, mem):
    assert post("remember", text="x", kind="rumour", once="a").status_code == 422
    assert len(mem.refusals()) == 1


def test_a_policy_that_was_rolled_back_is_not_enforced(direct):
    def apply_and_fail():
        with all_or_nothing(direct) as store:
            store.policy.apply("[expiry]\nttl_days = 1")
            store.scope(user="ana").remember("We use Postgres")
            raise keepwell.Unavailable("The commit was never reached.")

    with pytest.raises(keepwell.Unavailable):
        apply_and_fail()
    direct.policy.apply("[expiry]\nttl_days = 9")
    record = direct.scope(user="ana").remember("We use Postgres").record
    assert round((record.expires_at - record.created_at).total_seconds() / 86_400) == 9
