"""Merging a file's rows into a store, as the owner, in one transaction. It deletes no memory."""

from collections.abc import Collection, Iterable

from psycopg import sql

from keepwell.db.archive import forgotten, scopes, tenants
from keepwell.db.archive.staging import StagedImport
from keepwell.db.archive.tables import SETTINGS, Table, listed
from keepwell.db.transaction import Connection
from keepwell.domain.archive import Imported
from keepwell.domain.errors import InvalidInput

# A transcript that was ingested on both sides gave the same turns under other ids.
_ADOPT_TURN_IDS = """
CREATE TEMP TABLE twins ON COMMIT DROP AS
SELECT tenant_id AS tenant, n.id AS theirs, t.id AS ours
FROM new_turns n JOIN turns t USING (tenant_id, scope_id, digest) WHERE n.id <> t.id;
UPDATE new_turns SET id = ours FROM twins WHERE (tenant_id, id) = (tenant, theirs);
UPDATE new_sources SET turn_id = ours FROM twins WHERE (tenant_id, turn_id) = (tenant, theirs);
UPDATE new_reversals SET turn_id = ours FROM twins WHERE (tenant_id, turn_id) = (tenant, theirs);
UPDATE new_reversals SET by_turn_id = ours
FROM twins WHERE (tenant_id, by_turn_id) = (tenant, theirs);
UPDATE new_records SET vouched_by = ours
FROM twins WHERE (tenant_id, vouched_by) = (tenant, theirs);
UPDATE new_records SET metadata = metadata || jsonb_build_object('worded_in', ours)
FROM twins WHERE (tenant_id, metadata ->> 'worded_in') = (tenant, theirs::text)
"""
# Where both sides have turns of their own in one session, the file's go after the store's. The
# file's mark would then pass over turns that it has never seen.
_CONTINUE_SESSIONS = """
CREATE TEMP TABLE forked ON COMMIT DROP AS
SELECT DISTINCT tenant_id, scope_id, session_id, s.last_position
FROM new_sessions JOIN sessions s USING (tenant_id, scope_id, session_id)
JOIN turns t USING (tenant_id, scope_id, session_id)
WHERE NOT EXISTS (
    SELECT FROM new_turns n WHERE (n.scope_id, n.id, n.position) = (t.scope_id, t.id, t.position)
);
DELETE FROM new_turns n USING turns t
WHERE (t.tenant_id, t.scope_id, t.id) = (n.tenant_id, n.scope_id, n.id);
UPDATE new_turns n SET position = n.position + f.last_position FROM forked f
WHERE (f.scope_id, f.session_id) = (n.scope_id, n.session_id);
DELETE FROM new_consolidation_marks
WHERE (scope_id, session_id) IN (SELECT scope_id, session_id FROM forked)
"""
_CATCH_UP = {
    "sessions": """
        UPDATE sessions t SET last_position = n.position FROM (
            SELECT tenant_id, scope_id, session_id, max(position) AS position FROM (
                SELECT tenant_id, scope_id, session_id, position FROM new_turns UNION ALL
                SELECT tenant_id, scope_id, session_id, last_position FROM new_sessions
            ) AS known GROUP BY 1, 2, 3
        ) AS n
        WHERE (t.tenant_id, t.scope_id, t.session_id) = (n.tenant_id, n.scope_id, n.session_id)
          AND t.last_position < n.position""",
    "consolidation_marks": """
        UPDATE {table} t SET position = n.position FROM {new} n
        WHERE {same} AND t.position < n.position""",
    "pauses": """
        UPDATE {table} t SET until = n.until FROM {new} n
        WHERE {same} AND t.until IS NULL AND n.until IS NOT NULL""",
    "runs": """
        UPDATE {table} t SET undone_by = n.undone_by FROM {new} n
        WHERE {same} AND t.undone_by IS NULL AND n.undone_by IS NOT NULL""",
}
_SHARED_RECORDS = """
SELECT FROM new_records n JOIN scopes s USING (tenant_id, scope_id)
WHERE s.user_label = '' AND NOT EXISTS (
    SELECT FROM records WHERE (tenant_id, scope_id, id) = (n.tenant_id, n.scope_id, n.id)
) AND EXISTS (SELECT FROM new_tenants WHERE target = n.tenant_id AND NOT adopts)
"""


def merge(
    owner: Connection,
    lines: Iterable[tuple[int, str, str]],
    *,
    migrations: Collection[int],
    user: str | None,
    tenant: str | None,
    usual_tenant: str | None,
    with_settings: bool,
    revive: bool,
) -> Imported:
    """Add what the store lacks. All of `lines` is read before the store is touched."""
    stage = StagedImport(owner)
    stage.load(lines, migrations)
    if user is not None:
        _check_only_theirs(stage, user)
    stage.run("SELECT pg_advisory_xact_lock(hashtext('keepwell'), hashtext('import'))")
    names, new_keys = tenants.place(stage, tenant, usual_tenant)
    stage.run("SELECT lock_alone(target, 'writers', '') FROM new_tenants ORDER BY target")
    forgotten.keep_out_erased_users(stage, revive=revive)
    forgotten.keep_out_erased_parts(stage, revive=revive)
    scopes.place(stage)
    forgotten.keep_out_deleted_turns(stage, revive=revive)
    if shared := stage.run(_SHARED_RECORDS):
        stage.notes.append(f"Records added to scopes that other users share: {shared}.")
    tenants.take_settings(stage, always=with_settings)
    stage.run(_ADOPT_TURN_IDS)
    stage.run(_CONTINUE_SESSIONS)
    for table in stage.content:
        _merge_table(stage, table)
    forgotten.note_what_the_file_forgot(stage)
    stage.add_missing(stage.tables["tombstones"])
    return Imported(
        tenants=names,
        added=dict(+stage.added),
        updated=dict(+stage.updated),
        notes=stage.notes,
        new_keys=new_keys,
    )


def _check_only_theirs(stage: StagedImport, user: str) -> None:
    others = stage.run("SELECT FROM new_scopes WHERE labels ->> 'user' <> {user}", user=user)
    if others or stage.given.keys() & {"tenants", *SETTINGS}:
        raise InvalidInput(f"The export says it is of {user!r}, but holds more. Export it again.")


def _merge_table(stage: StagedImport, table: Table) -> None:
    same = stage.same_row(table)
    if orphans := _drop_orphans(stage, table):
        stage.notes.append(
            f"Rows of {table.name} left out, as what they belong to is not here: {orphans}."
        )
    stage.add_missing(table)
    if table.name in _CATCH_UP:
        stage.updated[table.name] += stage.run(_CATCH_UP[table.name], table, same=same)
    if _has_revisions(table):
        _take_later_revisions(stage, table)


def _has_revisions(table: Table) -> bool:
    return {"revision", "updated_at"} <= set(table.columns)


def _drop_orphans(stage: StagedImport, table: Table) -> int:
    dropped = 0
    for parent in table.parents:
        refers = sql.SQL("{} p WHERE ({}) = ({})").format(
            sql.Identifier(parent.name), listed(parent.theirs, "p"), listed(parent.own, "n")
        )
        dropped += stage.run(
            "DELETE FROM {new} n WHERE NOT EXISTS (SELECT FROM {refers})"
            " AND (({own}) IS NOT NULL OR NOT ({scopes}) IS NOT NULL)",
            table,
            refers=refers,
            own=listed(parent.own, "n"),
            scopes=listed(table.scope_columns, "n"),
        )
        if "number" in table.key and _has_revisions(stage.tables[parent.name]):
            # History that runs ahead of the row that was kept would collide with its next change.
            stage.run(
                "DELETE FROM {new} n USING {refers} AND n.number > p.revision", table, refers=refers
            )
    return dropped


def _take_later_revisions(stage: StagedImport, table: Table) -> None:
    """A later export of the same row replaces it. In any other disagreement the store wins."""
    fields = [name for name in stage.given[table.name] if name not in table.key]
    # An item's key is its name, so two that were made apart can have the same.
    same_origin = "t.created_at = n.created_at" if "created_at" in fields else "true"
    stage.updated[table.name] += stage.run(
        "UPDATE {table} t SET ({fields}) = ({values}) FROM {new} n WHERE {same}"
        f" AND {same_origin} AND t.revision <= n.revision AND t.updated_at < n.updated_at",
        table,
        fields=listed(fields),
        values=listed(fields, "n"),
        same=stage.same_row(table),
    )
    if kept := stage.run(
        "SELECT FROM {new} n"
        " WHERE NOT EXISTS (SELECT FROM {table} t WHERE {same} AND t.updated_at = n.updated_at)",
        table,
        same=stage.same_row(table),
    ):
        stage.notes.append(f"Rows of {table.name} that differ here, and stay as they are: {kept}.")
