import errno
import json

import psycopg
import pytest
from archive.sample import said, shown, shown_whole

from keepwell import AccessDenied, InvalidInput, KeepwellError, NotFound
from keepwell.admin import export_file
from keepwell.admin.archive import export_store, export_user, import_file
from keepwell.db.archive.tables import carried
from keepwell.db.login import open_connection
from keepwell.db.provision import provision

from support import tables_holding, texts


def rows_in(path):
    lines = path.read_text().splitlines()[1:-1]
    return [(line["table"], line["row"]) for line in map(json.loads, lines)]


def of_user(site, user, path):
    export_user(path, user, url=site.url, api_key=site.key)
    return path


def test_a_whole_store_comes_back_as_it_was_and_a_second_import_changes_nothing(
    origin, whole, new_site
):
    site = new_site()
    assert site.take(whole).notes == []
    assert shown_whole(site.store) == shown_whole(origin.store)
    assert site.store.with_key(origin.key).users() == ["ana", "ben"]
    assert all(check.problem is None for check in site.store.roles.check())
    before = site.contents()
    again = site.take(whole)
    assert (again.added, again.updated, again.notes) == ({}, {}, [])
    assert site.contents() == before
    assert whole.stat().st_mode & 0o777 == 0o600
    assert list(whole.parent.iterdir()) == [whole]


def test_one_user_travels_alone_with_their_tombstones_and_merges(origin, here, tmp_path):
    path = of_user(origin, "ana", tmp_path / "ana.jsonl")
    assert not [word for word in ('"ben"', "barge", "oolong") if word in path.read_text()]
    here.take(path)
    assert shown(here.store, "ana") == shown(origin.store, "ana")
    mem = here.store.scope(user="ana", project="kite")
    assert mem.session("gone").append([said("g1", "My locker is number nine.")]).deleted == 1
    assert mem.consolidate().promoted == []
    assert mem.blocks.rewrite("persona", "Again.").revision == 3


def test_exporting_a_user_takes_a_key_that_may_inspect_them(here, mem, tmp_path):
    mem.remember("We release on Tuesdays")
    for key in (here.store.keys.create("agent"), here.store.keys.create("app", user="ben")):
        with pytest.raises(AccessDenied):
            export_user(tmp_path / "f", "ana", url=here.url, api_key=key.api_key)
    with pytest.raises(NotFound):
        of_user(here, "anna", tmp_path / "f")
    with pytest.raises(AccessDenied, match="does not own"):
        export_store(tmp_path / "f", owner_url=here.url)
    assert list(tmp_path.iterdir()) == []


def test_a_tenant_in_use_keeps_its_own_and_its_warm_caches_see_the_import(origin, whole, here, mem):
    mem.session("s1").append([said("own", "The printer is on the third floor.")])
    assert len(mem.recall("which database?")) == 1
    imported = here.take(whole)
    assert "We release on Tuesdays" in texts(mem.recall("when do we release?"))
    mem.session("s1").append([said("later", "Thanks.")])
    assert [m["id"] for m in mem.session("s1").messages()] == ["own", "m1", "m2", "later"]
    assert here.store.policy.show().version == 1
    assert any("--with-settings" in note for note in imported.notes)
    assert not here.take(whole).added
    here.take(whole, with_settings=True)
    assert here.store.policy.show().source == origin.store.policy.show().source
    assert not here.take(whole, with_settings=True).added


def test_a_transcript_that_both_sides_have_is_kept_once(whole, here, mem):
    mem.session("s1").append([said("m1", "We use PostgreSQL as the database.")])
    here.take(whole)
    assert [m["id"] for m in mem.session("s1").messages()] == ["m1", "m2"]
    assert len([hit for hit in mem.recall("database") if "PostgreSQL" in hit.text]) == 1


def test_a_merge_on_either_side_moves_nobody_elses_memory(whole, here, store):
    cy = store.scope(user="cy", project="kyte")
    cy.remember("Kyte is a project of its own")
    store.scope(user="cy", project="barge").remember("The tide turns at six")
    cy.merge_projects("barge", "boat", apply=True)
    assert any("'kyte' into 'kite'" in note for note in here.take(whole).notes)
    assert [record.scope["project"] for record in cy.records()] == ["kyte"]
    assert store.scope(user="ana", project="kyte").remember("Hi").record.scope["project"] == "kyte"
    assert store.scope(user="ben", project="boat").session("s1").messages()


def test_a_later_export_brings_changes_and_an_earlier_one_undoes_none(
    here, mem, new_tenant, tmp_path
):
    record = mem.remember("The office is in Porto").record
    mem.items.put(["n"], "k", {"v": 1})
    monday = of_user(here, "ana", tmp_path / "monday")
    mem.revoke(record.id)
    for value in (2, 3):
        mem.items.put(["n"], "k", {"v": value})
    friday = of_user(here, "ana", tmp_path / "friday")
    key = new_tenant()
    for path in (monday, friday, monday):
        import_file(path, owner_url=here.owner_url, api_key=key)
    there = here.store.with_key(key).scope(user="ana", project="kite")
    assert there.history(record.id) == mem.history(record.id)
    assert list(there.records()) == []
    assert there.items.put(["n"], "k", {"v": 4}).revision == 4


def test_an_erased_user_stays_erased_unless_revived(origin, whole, new_site):
    site = new_site()
    site.take(whole)
    site.store.erase(user="ana")
    imported = site.take(whole)
    assert imported.added == {}
    assert "'ana', which has been erased" in imported.notes[0]
    assert site.store.users() == ["ben"]
    assert tables_holding(site.owner_url, "heron") == []
    site.take(whole, revive=True)
    assert shown(site.store, "ana") == shown(origin.store, "ana")


def test_an_import_says_what_the_files_store_has_erased_since(whole, new_site, tmp_path):
    source, target = new_site(), new_site()
    for site in (source, target):
        site.take(whole)
    source.store.erase(user="ana")
    notes = " ".join(target.take(source.export(tmp_path / "later")).notes)
    assert "has erased 'ana'" in notes
    assert "turns that the file's store deleted" in notes
    assert target.store.users() == ["ana", "ben"]


def test_a_deleted_turn_stays_out_with_what_was_drawn_from_it(whole, here, mem):
    mem.session("s1").append([said("m1", "We use PostgreSQL as the database.")])
    mem.session("s1").delete()
    assert any("deleted here: 1" in note for note in here.take(whole).notes)
    assert mem.search("PostgreSQL", ended=True) == []


def test_several_tenants_keep_their_names_and_keys(new_site, tmp_path):
    source, target = new_site(), new_site()
    key = provision(source.owner_url, tenant="other").api_key
    source.store.with_key(key).scope(user="ana").remember("Only the other tenant knows this")
    imported = target.take(source.export(tmp_path / "f"))
    assert target.store.users() == []
    for good in (key, imported.new_keys["other"]):
        assert target.store.with_key(good).users() == ["ana"]


def test_a_cut_or_altered_file_is_refused_and_nothing_is_kept(whole, here, tmp_path):
    data, path = whole.read_bytes(), tmp_path / "bad"
    lines = data.splitlines(keepends=True)
    for bad, cause in [
        (b"", "not a Keepwell export"),
        (data[: len(data) // 2], "cut off"),
        (b"".join(lines[:-1]), "cut off"),
        (b"".join(lines[:5] + lines[6:]), "altered"),
        (data.replace(b"Tuesdays", b"Thursday"), "altered"),
        (data.replace(b"Tuesdays", b"\xff\x00"), "damaged at line"),
        (data + data, "after its end"),
        (data.replace(b'"version": 1', b'"version": 2', 1), "newer Keepwell"),
        (data.replace(b'"migrations": [', b'"migrations": [9999, ', 1), "newer Keepwell"),
    ]:
        path.write_bytes(bad)
        with pytest.raises(InvalidInput, match=cause):
            here.take(path)
    assert here.store.users() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_other_line_ends_and_encodings_are_no_alteration(whole, tmp_path, encoding):
    (tmp_path / "f").write_bytes(whole.read_text().replace("\n", "\r\n\r\n").encode(encoding))
    with export_file.opened(tmp_path / "f") as export:
        assert [json.loads(line)["row"] for *_, line in export.rows()] == [
            row for _, row in rows_in(whole)
        ]


def test_an_export_that_fills_the_disk_says_so_and_leaves_the_earlier_file(
    origin, tmp_path, monkeypatch
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(export_file, "_on_one_line", full)
    (tmp_path / "f").write_text("earlier")
    for export in (origin.export, lambda path: of_user(origin, "ana", path)):
        with pytest.raises(InvalidInput, match="No space left"):
            export(tmp_path / "f")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_every_table_is_carried_or_left_out_for_a_reason(server):
    with open_connection(server.owner_url()) as owner, owner.transaction(force_rollback=True):
        for table in carried(owner).values():
            query = "SELECT WHERE has_table_privilege('keepwell_runtime', %s, 'SELECT')"
            is_readable = owner.execute(query, [f"keepwell.{table.name}"]).rowcount
            assert is_readable or not table.is_content, f"A user's export cannot read {table.name}"
        owner.execute("CREATE TABLE keepwell.notes (tenant_id bigint PRIMARY KEY)")
        with pytest.raises(KeepwellError, match=r"no rule for the table keepwell\.notes"):
            carried(owner)


def test_an_export_from_before_a_migration_is_brought_up_to_it(
    origin, whole, new_site, tmp_path, monkeypatch
):
    earlier = export_file.shipped_migrations()
    last, _ = earlier.popitem()
    with monkeypatch.context() as patch:
        patch.setattr(export_file, "shipped_migrations", lambda: earlier)
        path = origin.export(tmp_path / "f")
    site = new_site()
    with psycopg.connect(site.owner_url) as owner:
        owner.execute(f"""
            ALTER TABLE keepwell.runs ADD colour text NOT NULL DEFAULT 'red';
            ALTER TABLE keepwell.pauses RENAME since TO began;
            CREATE PROCEDURE keepwell.upgrade_export_{last:04}() LANGUAGE plpgsql AS $$ BEGIN
                UPDATE incoming SET fields = replace(fields::text, '"since"', '"began"')::json
                WHERE name = 'pauses';
            END $$""")
    with pytest.raises(InvalidInput, match=r"pauses\.since"):
        site.take(whole)
    assert site.take(path).added["pauses"] == 1
