"""Erasing a user, a project or a record takes all of that, and nothing else."""

import json

import pytest

import keepwell
from keepwell.agents.hook.paths import hooks_folder
from keepwell.agents.hook.spool import leave
from keepwell.agents.memory_md.sync import sync
from keepwell.http import create_app
from keepwell.http.server import in_background

from support import tables_holding, texts, user_says

SHARED = {"within": keepwell.GLOBAL}


def quoting(mem, session, message, quote, **options):
    source = {"session_id": session, "message_id": message, "quote": quote}
    return mem.remember(quote, sources=[source], **options).record


def test_erasing_a_project_takes_what_rests_on_it_and_leaves_the_rest(store, mem, server):
    mem.session("s").append(user_says("I adore quokkas. The wombat build is red.", id="m"))
    quoting(mem, "s", "m", "I adore quokkas.", within=["user"])
    mem.remember("The wombat ships in May", within=["project"])
    mem.blocks.create("notes", "wombat")
    store.scope(**mem.scope, agent="scout").items.put(("n",), "k", {"text": "wombat"})
    assert mem.recall("wombat")
    assert mem.traces()
    other, bo = store.scope(user="ana", project="moss"), store.scope(user="bo", project="kite")
    other.remember("Moss is green")
    bo.remember("Kites need wind")

    receipt = store.erase(user="ana", project="kite")

    assert (receipt.records, receipt.blocks, receipt.turns, receipt.scopes) == (2, 1, 1, 2)
    for word in ("wombat", "quokka"):
        assert not tables_holding(server.owner_url(), word)
    assert (texts(other.records()), texts(bo.records())) == (["Moss is green"], ["Kites need wind"])
    assert mem.erased_at()
    assert not other.erased_at()
    assert not bo.erased_at()
    again = mem.session("s").append(user_says("I adore quokkas. The wombat build is red.", id="m"))
    assert (again.added, again.deleted) == (0, 1)


def test_erasing_a_record_takes_its_words_from_the_turn_and_keeps_the_others(store, mem, server):
    said = "My diagnosis is numbatitis. We release on Tuesdays."
    parts = [{"type": "text", "text": said}]
    mem.session("s").append([{"role": "user", "content": parts, "id": "m", "draft": said}])
    private = quoting(mem, "s", "m", "My diagnosis is numbatitis.")
    quoting(mem, "s", "m", "We release on Tuesdays.")
    mem.edit(private.id, text="My diagnosis is mild numbatitis.")
    assert mem.recall("numbatitis")
    assert mem.traces()

    receipt = store.erase(user="ana", record=private.id)

    assert (receipt.record_ids, receipt.turns) == ((private.id,), 1)
    assert not tables_holding(server.owner_url(), "numbatitis")
    assert texts(mem.records()) == ["We release on Tuesdays."]
    [message] = mem.session("s").messages()
    assert message["content"].split() == ["[erased]", "We", "release", "on", "Tuesdays."]
    assert "numbatitis" not in str(mem.recall("diagnosis", trace=False))


def test_nobody_erases_a_record_under_another_users_name(store, mem, as_role):
    own, shared = mem.remember("Tea is free").record, mem.remember("Lunch is late", **SHARED).record
    for record in (own, shared):
        with pytest.raises(keepwell.NotFound):
            store.erase(user="bo", record=record.id)
    for options in ({"record": own.id}, {"project": "kite"}):
        with pytest.raises(keepwell.AccessDenied):
            as_role("agent").erase(user="ana", **options)
    with pytest.raises(keepwell.ScopeError):
        store.erase(user="ana", project="")
    assert len(list(mem.records())) == 2


def test_what_an_erased_user_replaced_is_in_force_again(store):
    ana, bo = store.scope(user="ana"), store.scope(user="bo")
    bo.remember("We release on Tuesdays", key="day", **SHARED)
    ana.remember("We release on Fridays", key="day", **SHARED)
    store.erase(user="ana")
    [record] = bo.records()
    assert (record.text, record.status, record.superseded_by) == (
        "We release on Tuesdays",
        "active",
        None,
    )
    assert texts(bo.recall("release")) == ["We release on Tuesdays"]


def test_a_later_replacement_still_holds_after_the_one_between_is_erased(store):
    first, _, last = (
        store.scope(user=user).remember(f"We release on {day}", key="day", **SHARED).record
        for user, day in (("bo", "Mondays"), ("ana", "Fridays"), ("cy", "Sundays"))
    )
    store.erase(user="ana")
    bo = store.scope(user="bo")
    assert (texts(bo.records()), bo.get(first.id).superseded_by) == ([last.text], last.id)


def test_a_shared_record_that_another_user_stated_too_stays_as_theirs(store):
    for user in ("ana", "bo"):
        store.scope(user=user).remember("Invoices are in euros", sources=[{"url": user}], **SHARED)
    store.erase(user="ana")
    [record] = store.scope(user="bo").records()
    assert (record.created_by, record.owner) == ("bo", "bo")


def test_other_users_keep_their_cached_index(store, server, api_key):
    for user in ("ana", "bo"):
        store.scope(user=user).remember(f"The cat of {user} is grey")
    with keepwell.connect(server.url(), api_key=api_key) as other:
        handles = [one.scope(user=user) for one in (store, other) for user in ("ana", "bo")]
        for handle in handles:
            handle.recall("cat")

        def cached():
            return [h._resources.indexes.last_seen_by(h._access) for h in handles]

        before = cached()
        store.erase(user="ana")
        assert handles[3].recall("cat")
        after = cached()
    assert after[0::2] == [None, None]
    assert [view.indexes for view in after[1::2]] == [view.indexes for view in before[1::2]]


def test_erasure_reaches_the_spool_and_managed_files(store, mem, server, cli, tmp_path):
    folder = hooks_folder(server.home.path)
    for at, (user, project) in enumerate([("ana", "kite"), ("ana", "moss"), ("bo", "kite")]):
        request = {"user": user, "project": project, "url": "x", "api_key": None, "at": at}
        leave(folder, request | {"temporary": False, "payload": {"prompt": "hello"}})

    def spooled():
        events = [json.loads(p.read_text()) for p in (server.home.path / "hooks/spool").iterdir()]
        return sorted((event["user"], event["project"]) for event in events)

    path = tmp_path / "MEMORY.md"
    path.write_text("My own notes\n")
    mem.remember("Never deploy on Fridays", kind="instruction")
    mem.remember("Answer briefly", kind="instruction", within=["user"])
    assert cli("memory-md", path, "--personal", "--project", "kite", "--json").json["written"] == 2

    store.erase(user="ana", project="kite")
    assert spooled() == [("ana", "moss"), ("bo", "kite")]
    assert "Fridays" not in path.read_text()
    assert "briefly" in path.read_text()
    store.erase(user="ana")
    assert spooled() == [("bo", "kite")]
    assert "briefly" not in path.read_text()
    assert path.read_text().startswith("My own notes\n")
    assert sync(mem, path, personal=True).proposals == []
    store.erase(user="bo")


def test_the_command_and_the_server_erase_a_record_and_a_project(store, mem, cli, api_key):
    first, second, _ = (mem.remember(f"{it} is free").record for it in ("Tea", "Parking", "Lunch"))
    assert cli("erase", "--yes").status != 0
    assert cli("erase", "--record", first.id[:8], "--yes", "--json").json["records"] == 1
    with in_background(create_app(store)) as url, keepwell.connect(url, api_key=api_key) as remote:
        assert remote.erase(user="ana", record=second.id).record_ids == (second.id,)
    assert "Nothing had that name" in cli("erase", "--project", "Kite", "--yes").out
    assert cli("erase", "--project", "kite", "--yes", "--json").json["records"] == 1
    assert list(mem.records(stage=None, status=None)) == []


def test_erasing_a_record_takes_the_sentences_that_repeat_it(store, mem, server):
    said = "My landlord is Zebulon Quax."
    answer = "Zebulon Quax it is! The parser is next.\nNoted: your landlord is Zebulon Quax."
    mem.session("s").append([*user_says(said, id="m"), {"role": "assistant", "content": answer}])
    commit = keepwell.Action(id="1", tool="Bash", command="git commit -m 'Landlord: Zebulon Quax'")
    mem.session("s").add_actions([commit])
    mem.session("t").append(user_says("Ça va. Zebulon Quax, my landlord, rang. Landlords vary."))
    record = quoting(mem, "s", "m", said)
    mem.propose_retraction(record.id, "Zebulon has sold the house")
    assert mem.recall("Is my landlord still Zebulon Quax?")
    assert mem.traces()

    assert store.erase(user="ana", record=record.id).turns == 3

    assert not tables_holding(server.owner_url(), "Zebulon")
    assert "Zebulon" not in mem.context("who is my landlord", handoff=True).text
    left = [" ".join(turn.text.split()) for id in "st" for turn in mem.session(id).turns()]
    assert left == [
        "[erased]",
        "[erased] The parser is next. [erased]",
        "Ça va. [erased] Landlords vary.",
    ]


def test_a_record_with_no_source_is_erased_where_it_applied_and_nowhere_else(store, mem, server):
    said, by_chance = "I smoke.", "Run the smoke test again tonight."
    others = [store.scope(user="ana", project="moss"), store.scope(user="bo", project="kite")]
    folder = hooks_folder(server.home.path)
    for at, one in enumerate([mem, *others]):
        one.session("s").append(user_says(f"{said} {by_chance}"))
        request = {**one.scope, "url": "x", "api_key": None, "temporary": False}
        leave(folder, request | {"at": at, "payload": {"prompt": said}})
    leave(folder, request | {**mem.scope, "at": 3, "payload": {"prompt": "Hello."}})

    store.erase(user="ana", record=mem.remember(said).record.id)

    assert texts(mem.session("s").turns()) == [f"[erased] {by_chance}"]
    assert [texts(one.session("s").turns()) for one in others] == [[f"{said} {by_chance}"]] * 2
    spooled = (server.home.path / "hooks/spool").iterdir()
    assert sorted(json.loads(path.read_text())["at"] for path in spooled) == [1, 2, 3]
    for user in ("ana", "bo"):
        store.erase(user=user)
