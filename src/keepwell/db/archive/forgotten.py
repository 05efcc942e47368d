"""Keeping out of an import what this store has erased or deleted since the export was made."""

from keepwell.db.archive.staging import Stage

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
_BURIED = """
CREATE TEMP TABLE buried ON COMMIT DROP AS
SELECT n.tenant_id, n.scope_id, n.session_id, n.id, t.hash
FROM new_turns n JOIN scopes s USING (tenant_id, scope_id) JOIN tombstones t
  ON (t.tenant_id, t.hash) = (n.tenant_id, sha256(hash_of(s.user_label) || n.digest))
WHERE NOT EXISTS (
    SELECT FROM turns WHERE (tenant_id, scope_id, id) = (n.tenant_id, n.scope_id, n.id)
)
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
DELETE FROM new_sessions WHERE (scope_id, session_id) IN (
    SELECT scope_id, session_id FROM buried EXCEPT SELECT scope_id, session_id FROM new_turns
)
"""


def keep_out_erased_users(stage: Stage, *, revive: bool) -> None:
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


def keep_out_deleted_turns(stage: Stage, *, revive: bool) -> None:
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
