"""What one of an import's two stores has erased or deleted, and the other still has."""

from keepwell.db.archive.staging import StagedImport

_HOW = "To bring that back, pass --revive."

_ERASED_USERS = """
CREATE TEMP TABLE erased ON COMMIT DROP AS
SELECT n.tenant_id, n.labels ->> 'user' AS name, t.hash
FROM new_scopes n, unnest(n.lineage) AS mark, tombstones t
WHERE (t.tenant_id, t.hash) = (n.tenant_id, lineage_tombstone(mark)) AND NOT EXISTS (
    SELECT FROM scopes s
    WHERE (s.tenant_id, s.user_label) = (n.tenant_id, n.labels ->> 'user')
      AND mark = ANY (s.lineage)
)
"""
# By table, the tombstone that the erasure of a project or a record leaves for a staged row `n`.
_ERASED_PARTS = {
    "scopes": "ARRAY(SELECT sha256(lineage_tombstone(unnest(n.lineage))))",
    "records": "ARRAY[lineage_tombstone(n.id)]",
    "blocks": "ARRAY[lineage_tombstone(n.id)]",
}
_BURIED = """
CREATE TEMP TABLE buried ON COMMIT DROP AS
SELECT n.tenant_id, n.scope_id, n.session_id, n.id, t.hash
FROM new_turns n JOIN scopes s USING (tenant_id, scope_id) JOIN tombstones t
  ON (t.tenant_id, t.hash) = (n.tenant_id, sha256(hash_of(s.user_label) || n.digest))
WHERE NOT EXISTS (
    SELECT FROM turns WHERE (tenant_id, scope_id, id) = (n.tenant_id, n.scope_id, n.id)
)
"""
_USERS_ERASED_THERE = """
SELECT DISTINCT s.user_label AS name FROM scopes s, unnest(s.lineage) AS mark, new_tombstones t
WHERE (t.tenant_id, t.hash) = (s.tenant_id, lineage_tombstone(mark)) AND NOT EXISTS (
    SELECT FROM tombstones WHERE (tenant_id, hash) = (t.tenant_id, t.hash)
) ORDER BY name
"""
_SESSIONS_DELETED_THERE = """
SELECT DISTINCT o.tenant_id, o.scope_id, o.session_id
FROM turns o JOIN scopes s USING (tenant_id, scope_id) JOIN new_tombstones t
  ON (t.tenant_id, t.hash) = (o.tenant_id, sha256(hash_of(s.user_label) || o.digest))
WHERE NOT EXISTS (SELECT FROM tombstones WHERE (tenant_id, hash) = (t.tenant_id, t.hash))
"""
# The same that deleting the turns took: see forget_turns and forget_derivatives.
_DROP_DERIVED_RECORDS = """
DELETE FROM new_records
WHERE (tenant_id, metadata ->> 'worded_in') IN (SELECT tenant_id, id::text FROM buried)
   OR (tenant_id, id) IN (
       SELECT s.tenant_id, record_id
       FROM new_sources s LEFT JOIN buried b ON (b.tenant_id, b.id) = (s.tenant_id, s.turn_id)
       GROUP BY s.tenant_id, record_id HAVING bool_and(b.id IS NOT NULL)
   )
"""
_DROP_BURIED = """
DELETE FROM new_sources WHERE (tenant_id, turn_id) IN (SELECT tenant_id, id FROM buried);
DELETE FROM new_reversals WHERE (tenant_id, by_turn_id) IN (SELECT tenant_id, id FROM buried);
DELETE FROM new_turns WHERE (tenant_id, id) IN (SELECT tenant_id, id FROM buried);
DELETE FROM new_actions n USING tombstones t
WHERE (t.tenant_id, t.hash) = (n.tenant_id, n.tombstone);
DELETE FROM new_sessions WHERE (scope_id, session_id) IN (
    SELECT scope_id, session_id FROM buried EXCEPT SELECT scope_id, session_id FROM new_turns
)
"""


def note_what_the_file_forgot(stage: StagedImport) -> None:
    """An import deletes nothing, so say what is still here that the file's store has let go."""
    if rows := stage.rows(_USERS_ERASED_THERE):
        names = ", ".join(repr(row["name"]) for row in rows)
        stage.notes.append(f"The file's store has erased {names}. To follow it, erase them here.")
    if sessions := stage.run(_SESSIONS_DELETED_THERE):
        stage.notes.append(f"Sessions here with turns that the file's store deleted: {sessions}.")


def keep_out_erased_users(stage: StagedImport, *, revive: bool) -> None:
    """Drop all of a user who has been erased here, with what they wrote into shared scopes."""
    if not stage.run(_ERASED_USERS):
        return
    rows = stage.rows("SELECT DISTINCT name FROM erased ORDER BY name")
    names = ", ".join(repr(row["name"]) for row in rows)
    if revive:
        stage.run(
            "DELETE FROM tombstones WHERE (tenant_id, hash) IN (SELECT tenant_id, hash FROM erased)"
        )
        stage.notes.append(f"Brought back the memory of {names}, which had been erased here.")
        return
    theirs = "IN (SELECT tenant_id, name FROM erased)"
    stage.run(f"DELETE FROM new_scopes WHERE (tenant_id, labels ->> 'user') {theirs}")
    stage.run(f"DELETE FROM new_api_keys WHERE (tenant_id, user_label) {theirs}")
    for table in stage.content:
        if "created_by" in table.columns:
            stage.run(f"DELETE FROM {{new}} WHERE (tenant_id, created_by) {theirs}", table)
    stage.notes.append(f"Left out the memory of {names}, which has been erased here. {_HOW}")


def keep_out_erased_parts(stage: StagedImport, *, revive: bool) -> None:
    """Drop the projects and records that have been erased here, of users who are still here."""
    for name, hashes in _ERASED_PARTS.items():
        table, same = stage.tables[name], f"t.tenant_id = n.tenant_id AND t.hash = ANY ({hashes})"
        if revive:
            stage.run(f"DELETE FROM tombstones t USING {{new}} n WHERE {same}", table)
        elif rows := stage.run(f"DELETE FROM {{new}} n USING tombstones t WHERE {same}", table):
            stage.notes.append(f"Rows of {name} left out that were erased here: {rows}. {_HOW}")


def keep_out_deleted_turns(stage: StagedImport, *, revive: bool) -> None:
    """Drop the turns that have a tombstone here, their quotes, and what rests on them alone."""
    if not (turns := stage.run(_BURIED)):
        return
    if revive:
        stage.run(
            "DELETE FROM tombstones WHERE (tenant_id, hash) IN (SELECT tenant_id, hash FROM buried)"
        )
        stage.notes.append(f"Turns brought back that had been deleted here: {turns}.")
        return
    records = stage.run(_DROP_DERIVED_RECORDS)
    stage.run(_DROP_BURIED)
    stage.notes.append(
        f"Turns left out that have been deleted here: {turns}; records that rest on them:"
        f" {records}. {_HOW}"
    )
