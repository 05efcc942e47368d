"""Rivals and rules are found by their stored topics, whichever release stored those."""

import psycopg
import pytest

from keepwell.language.topics import VERSION, topics


@pytest.fixture
def owner(server):
    with psycopg.connect(server.owner_url(), autocommit=True) as owner:
        yield owner


@pytest.fixture
def outdated(mem, owner):
    ids = [mem.remember(text).record.id for text in ("We use npm", "Never force-push")]
    owner.execute("UPDATE keepwell.records SET topics = '{use}' WHERE id = ANY (%s::uuid[])", [ids])
    return ids


def stored_topics(owner, record_id):
    query = "SELECT topics FROM keepwell.records WHERE id = %s"
    return owner.execute(query, [record_id]).fetchone()[0]


def test_records_with_outdated_topics_are_still_found(mem, outdated):
    assert mem.precedents("git push -f")[0].clear
    assert mem.remember("We no longer use npm").record.supersedes == (outdated[0],)


def test_the_next_write_computes_them_again_and_makes_no_revision(mem, owner, outdated):
    mem.remember("Lunch is at noon")
    assert stored_topics(owner, outdated[1]) == topics("Never force-push")
    assert len(mem.history(outdated[1])) == 1


def test_other_topics_for_the_same_text_need_another_version():
    assert VERSION == "#2"
    assert " | ".join(topics("We now use pnpm. Never edit vendor/.")[1:]) == (
        "bans vendor | changes pnpm | chooses node-packages for  | chooses pnpm | edit"
        " | node-packages:  | pnpm | says: edit vendor | says: pnpm | vendor"
    )


def test_topics_nominate_no_record_of_another_user(store, mem):
    store.scope(user="bo", project="kite").remember("We use npm")
    mine = mem.remember("We use npm for the docs").record
    with mem._begin() as tx:
        assert tx.value("SELECT keepwell.records_about('{npm}', now())::text[]") == [mine.id]


def test_a_models_many_claims_do_not_crowd_out_a_persons_choice(mem):
    for number in range(12):
        mem.propose(f"We use PostgreSQL as database {number}")
    mem.remember("We use PostgreSQL as the database")
    assert mem.precedents("pip install pymongo")[0].clear
