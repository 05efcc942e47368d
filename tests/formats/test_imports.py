import json
import os
import tracemalloc
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

import keepwell
from keepwell.adapters.mem0 import Memory as Mem0
from keepwell.formats.compression import zstd
from keepwell.ingest import Watcher, ingest

from support import texts


def export(path, *rows):
    rows = [{"memory": text, "user_id": user, "created_at": "2025-01-10"} for user, text in rows]
    path.write_text(json.dumps({"results": rows}))
    return path


def test_imported_memories_are_in_force_at_once_as_one_run(store, mem, tmp_path):
    file = export(tmp_path / "mem0.json", ("alice", "Likes dark mode"), ("alice", "Lives in Oslo"))
    report = ingest(store, [file], mem.scope)
    assert report.memories == {"stored": 2}
    record = mem.recall("dark mode")[0].record
    assert (record.origin, record.created_from) == ("imported", "import")
    assert (record.valid_from.year, record.sources[0].path) == (2025, str(file.resolve()))
    assert ingest(store, [file], mem.scope).memories == {"duplicate": 2}
    mem.undo(*report.runs)
    assert list(mem.records()) == []


def test_an_export_is_found_by_plain_recall_and_by_the_adapters_ids(store, mem, tmp_path):
    tea = {"agent_id": "chef", "run_id": "r1", "metadata": {"a": 1}, "created_at": "2025-01-10"}
    rows = [{"memory": "Likes tea", **tea}, {"memory": "Lives in Oslo", "agent_id": "guide"}]
    (tmp_path / "mem0.json").write_text(json.dumps(rows))
    ingest(store, [tmp_path], {"user": "ana"})
    assert mem.recall("tea")[0].text == "Likes tea"

    mem0 = Mem0(store)
    for ids in ({"agent_id": "chef"}, {"run_id": "r1"}):
        [row] = mem0.get_all(filters={"user_id": "ana", **ids})["results"]
        assert row.items() >= {"memory": "Likes tea", **tea}.items()
    [row] = mem0.search("Oslo", filters={"user_id": "ana", "agent_id": "guide"})["results"]
    assert row["memory"] == "Lives in Oslo"
    mem0.delete_all(user_id="ana", agent_id="chef")
    assert texts(mem.records()) == ["Lives in Oslo"]


def test_a_memory_lasts_through_its_expiration_date_and_an_expired_one_is_named(
    store, mem, tmp_path
):
    days = {"Likes tea": str(datetime.now(UTC).date()), "Lives in Oslo": "2020-01-01"}
    rows = [{"memory": text, "expiration_date": day} for text, day in days.items()]
    (tmp_path / "mem0.json").write_text(json.dumps(rows))
    [warning] = ingest(store, [tmp_path], mem.scope).warnings
    assert ("expired on 2020-01-01" in warning, texts(mem.records())) == (True, ["Likes tea"])


def test_a_file_with_several_users_needs_a_mapping(cli, store, tmp_path):
    file = export(tmp_path / "mem0.json", ("u1", "Likes tea"), ("u2", "Likes coffee"))
    refused = cli("ingest", file, "--map-user", "u1=ana")
    assert (refused.status, "u2" in refused.err, store.users()) == (1, True, [])
    assert cli("ingest", file, "--map-user", "u1=ana", "--map-user", "u2=bo").status == 0
    assert texts(store.scope(user="bo").records()) == ["Likes coffee"]


@pytest.mark.parametrize(
    ("name", "pack"), [("mem0.txt", bytes), ("mem0", bytes), ("mem0.jsonl.zst", zstd.compress)]
)
def test_several_users_are_kept_apart_however_the_file_is_named(store, mem, tmp_path, name, pack):
    file = export(tmp_path / name, ("u1", "Likes tea"), ("u2", "Likes coffee"))
    file.write_bytes(pack(file.read_bytes()))
    with pytest.raises(keepwell.InvalidInput, match="u1, u2"):
        ingest(store, [file], mem.scope)
    assert list(mem.records()) == []


def test_one_file_for_each_user_is_never_merged_unnoticed(store, mem, tmp_path):
    export(tmp_path / "a.json", ("u1", "Likes tea"))
    export(tmp_path / "b.json", ("u2", "Lives in Oslo"))
    with pytest.raises(keepwell.InvalidInput, match="for: u2"):
        ingest(store, [tmp_path], mem.scope, users={"u1": "ana", "U2": "bo"})
    assert list(mem.records()) == []
    [warning] = ingest(store, [tmp_path], mem.scope).warnings
    assert "2 users (u1, u2)" in warning


def test_what_cannot_be_reached_in_a_folder_is_named(store, mem, tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # File modes would not stop root.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    def read(paths):
        return ingest(store, paths, mem.scope, consolidate=False)

    folder = tmp_path / "chats"
    (folder / "locked").mkdir(parents=True)
    (folder / "linked").symlink_to(tmp_path)
    (folder / "gone.jsonl").symlink_to(tmp_path / "nowhere")
    (folder / "a.jsonl").write_text('{"role": "user", "content": "one"}')
    monkeypatch.setattr(os, "scandir", scandir)
    watcher = Watcher([folder])
    for report in (read([folder]), watcher.poll(read)):
        named = sorted(one.partition(": ")[0].rpartition("/")[2] for one in report.warnings)
        assert named == ["gone.jsonl", "linked", "locked"]
    assert watcher.poll(read) is None


def test_a_refused_or_erased_memory_is_named_and_stays_out(store, mem, tmp_path):
    file = export(tmp_path / "mem0.json", ("a", "DB_PASSWORD=h7Gq2xLm9"), ("a", "Likes tea"))
    [warning] = ingest(store, [file], mem.scope).warnings
    assert ("memory 1" in warning, "h7Gq2xLm9" in warning) == (True, False)
    store.erase(user="ana")
    assert len(ingest(store, [file], mem.scope).warnings) == 2
    assert list(mem.records()) == []


def test_a_watcher_reads_what_changes_and_retries_after_a_failure(store, mem, tmp_path):
    def read(paths):
        return ingest(store, paths, mem.scope, consolidate=False)

    def fail(paths):
        raise keepwell.Unavailable("down")

    watcher = Watcher([tmp_path])
    assert watcher.poll(read) is None
    (tmp_path / "a.jsonl").write_text('{"role": "user", "content": "one"}\n{"role": "us')
    assert watcher.poll(read).turns.added == 1
    assert watcher.poll(read) is None
    with (tmp_path / "a.jsonl").open("a") as file:
        file.write('er", "content": "two"}\n')
    with pytest.raises(keepwell.Unavailable):
        watcher.poll(fail)
    assert watcher.poll(read).turns.added == 1


def test_a_refused_file_does_not_hold_up_the_others_that_are_watched(
    cli, store, tmp_path, monkeypatch
):
    def stop(seconds):
        raise KeyboardInterrupt

    export(tmp_path / "a.json", ("u1", "Likes tea"), ("u2", "Likes coffee"))
    export(tmp_path / "b.json", ("u1", "Lives in Oslo"))
    monkeypatch.setattr("keepwell.cli.commands.ingest.time", SimpleNamespace(sleep=stop))
    monkeypatch.setattr("signal.signal", lambda number, handler: None)
    assert "a.json holds 2 users" in cli("ingest", tmp_path, "--watch", "--user", "ana").err
    assert texts(store.scope(user="ana").records()) == ["Lives in Oslo"]


def test_a_50_mb_transcript_is_streamed_to_its_last_line(store, mem, tmp_path):
    def entry(content):
        return (
            json.dumps({"type": "user", "sessionId": "s", "message": {"content": content}}) + "\n"
        )

    screenshot = entry([{"type": "image", "source": {"data": "A" * 500_000}}])
    with (tmp_path / "big.jsonl").open("w") as file:
        file.writelines([screenshot] * 50 + ["{torn\n"] + [screenshot] * 50)
        file.write(entry("The wifi is called Puffin"))
    mem.remember("This loads the encoder before memory is counted")
    tracemalloc.start()
    report = ingest(store, [tmp_path], mem.scope, consolidate=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "big.jsonl").stat().st_size / 2
    assert ["line 51" in warning for warning in report.warnings] == [True]
    assert mem.recall("Puffin")[0].text == "The wifi is called Puffin"


def test_past_the_encoding_limit_turns_are_still_found_by_their_words(
    store, mem, tmp_path, monkeypatch
):
    monkeypatch.setattr("keepwell.ingest.batches._ENCODED_CHARS_A_FILE", 1)
    monkeypatch.setattr("keepwell.ingest.batches._BATCH_MESSAGES", 1)
    said = [{"role": "user", "content": text} for text in ("first", "A zebra got out", "last")]
    (tmp_path / "chat.json").write_text(json.dumps(said))
    assert ingest(store, [tmp_path], mem.scope, consolidate=False).unencoded == 1
    assert "A zebra got out" in texts(mem.context("zebra").hits)
