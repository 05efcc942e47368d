"""What an agent did is kept, and protected like its conversations."""

import json

import pytest
from transcripts import Transcript, refund_work

import keepwell
from keepwell import Action
from keepwell.ingest import ingest

from support import tables_holding


def test_a_result_finds_its_call_in_an_earlier_batch(mem):
    session = mem.session("s1")
    assert session.add_actions([Action(id="a", tool="Bash", command="make", status="started")]) == 1
    assert session.add_actions([{"id": "a", "status": "failed", "error": "No rule"}]) == 0
    assert session.add_actions([{"id": "unknown call", "status": "failed"}]) == 0

    [action] = session.actions()
    assert (action.command, action.status, action.error) == ("make", "failed", "No rule")


def test_reading_again_fills_in_the_actions_and_then_changes_nothing(store, mem, tmp_path):
    work = refund_work()
    mem.session("s1").append([{"role": "user", "id": "s1-0", **work.entries[0]["message"]}])

    assert work.ingest(store, tmp_path).actions == 6
    before = mem.session("s1").actions()
    assert work.ingest(store, tmp_path).actions == 0
    assert mem.session("s1").actions() == before


def test_actions_are_masked_before_they_are_cut_short(store, mem, server, tmp_path):
    token = "ghp_" + "Qx7Zk2Lm9Vb4" * 3
    command = f"echo {'x ' * 490} {token}"
    Transcript().run(command, f"error: bad token {token}\n" + "more\n" * 999, True).ingest(
        store, tmp_path
    )

    [action] = mem.session("s1").actions()
    assert len(action.command) <= 1000
    assert len(action.error.splitlines()) == 5
    assert tables_holding(server.owner_url(), token[:10]) == []


@pytest.mark.parametrize("way", ["delete", "erase"])
def test_deleted_actions_do_not_come_back(store, mem, server, tmp_path, way):
    Transcript().user("Go").edit(f"quokka_{way}.py").ingest(store, tmp_path)
    actions = mem.session("s1").actions()
    mem.session("s1").delete() if way == "delete" else store.erase(user="ana")

    assert mem.session("s1").add_actions(actions) == 0
    assert tables_holding(server.owner_url(), f"quokka_{way}") == []


def test_a_temporary_session_and_a_pause_keep_no_actions(mem):
    edit = Action(id="a", tool="Edit", files=("a.py",))
    mem.session("t", temporary=True).append([{"role": "user", "content": "Hello"}])
    assert mem.session("t").add_actions([edit]) == 0
    assert mem.session("u", temporary=True).add_actions([edit]) == 0

    mem.pause_capture()
    with pytest.raises(keepwell.PolicyError):
        mem.session("s1").add_actions([edit])
    assert mem.journal() == []


def test_actions_stay_in_their_scope_and_a_model_cannot_add_any(store, tmp_path):
    refund_work().ingest(store, tmp_path)

    assert store.scope(user="bo", project="kite").journal() == []
    assert store.scope(user="ana", project="other").journal() == []
    agent = store.narrowed("agent").scope(user="ana", project="kite")
    assert len(agent.journal()) == 1
    with pytest.raises(keepwell.AccessDenied):
        agent.session("s1").add_actions([Action(id="x", tool="Edit")])


def test_exports_carry_the_actions(store, mem, tmp_path):
    refund_work().ingest(store, tmp_path)
    assert ["/home/ana/kite/src/money.py"] in [one["files"] for one in mem.export()["actions"]]


@pytest.mark.parametrize("bad", ["a", {"tool": "Edit"}, {"id": "a", "file": "x"}, {"id": " "}])
def test_a_malformed_action_is_named(mem, bad):
    with pytest.raises(keepwell.InvalidInput, match="Action 2"):
        mem.session("s1").add_actions([Action(id="a", tool="Edit"), bad])
    assert mem.session("s1").actions() == []


def entry_for(store, mem, path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    ingest(store, [path], mem.scope, consolidate=False)
    [entry] = mem.journal()
    return entry


def test_codex_actions_are_read_from_calls_events_and_scripts(store, mem, tmp_path):
    def call(id, name, given, output):
        yield {"type": "custom_tool_call", "call_id": id, "name": name, "input": given}
        yield {"type": "custom_tool_call_output", "call_id": id, "output": output}

    script = 'text(await tools.exec_command({cmd:"cargo test","workdir":"/w/kite"}))'
    failed = json.dumps({"exit_code": 101, "output": "error[E0425]: no `total`"})
    plan = json.dumps({"plan": [{"step": "Benchmark it", "status": "pending"}]})
    payloads = [
        *call("1", "apply_patch", "*** Update File: a.rs\n*** Move to: b.rs\n", "Success."),
        *call("2", "apply_patch", "*** Add File: no.rs\n", "apply_patch verification failed: x"),
        *call("3", "exec", script, f"Script completed\nOutput:\n{failed}"),
        {"type": "patch_apply_end", "call_id": "4", "success": True, "changes": {"c.rs": {}}},
        *call("5", "shell", '{"command": ["sh", "-c", "cargo test"]}', "Exit code: 0\nOutput:\n"),
        *call("6", "update_plan", plan, "Plan updated"),
    ]
    header = {"id": "r1", "cwd": "/w/kite", "git": {"branch": "main"}}
    lines = [{"type": "response_item", "payload": payload} for payload in payloads]
    lines.insert(0, {"type": "session_meta", "payload": header})

    entry = entry_for(store, mem, tmp_path / "r.jsonl", lines)

    assert (entry.agent, entry.branch) == ("codex", "main")
    assert (entry.files, entry.removed) == (("b.rs", "c.rs"), ("a.rs",))
    assert [(f.error, f.files_changed) for f in entry.failures] == [
        ("error[E0425]: no `total`", ("c.rs",))
    ]
    assert [todo.text for todo in entry.todos] == ["Benchmark it"]


def test_openclaw_actions_are_read(store, mem, tmp_path):
    call = {"type": "toolCall", "id": "c", "name": "write", "arguments": {"path": "notes/a.md"}}
    lines = [
        {"type": "session", "version": 3, "id": "o1", "cwd": "/w/claw"},
        {"type": "message", "message": {"role": "assistant", "content": [call]}},
        {"type": "message", "message": {"role": "toolResult", "toolCallId": "c", "content": "ok"}},
    ]
    assert entry_for(store, mem, tmp_path / "o.jsonl", lines).files == ("notes/a.md",)


def test_what_is_done_for_a_private_prompt_is_not_kept(store, mem, tmp_path):
    work = Transcript("s1", 1).user("Off the record: draft my resignation").edit("resignation.md")
    work.user("Now fix the footer").edit("footer.html").ingest(store, tmp_path)
    assert [entry.files for entry in mem.journal()] == [("footer.html",)]
