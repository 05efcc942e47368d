"""Finding or making each staged scope in the store, across project merges on either side."""

from psycopg import sql

from keepwell.db.archive.staging import StagedImport
from keepwell.db.archive.tables import listed

# A merge renames a project for every user, so it comes along only if that moves nobody's memory.
_DROP_UNFIT_MERGES = """
WITH unfit AS (
    DELETE FROM new_project_merges n
    WHERE undone_by IS NULL AND NOT EXISTS (
        SELECT FROM project_merges t WHERE t.undone_by IS NULL
          AND (t.tenant_id, t.old_name, t.new_name) = (n.tenant_id, n.old_name, n.new_name)
    ) AND (
        EXISTS (
            SELECT FROM scopes WHERE tenant_id = n.tenant_id AND labels ->> 'project' = old_name
        )
        OR EXISTS (
            SELECT FROM project_merges t WHERE t.tenant_id = n.tenant_id
              AND (t.run_id = n.run_id
                   OR t.undone_by IS NULL AND n.old_name IN (t.old_name, t.new_name))
        )
    ) RETURNING old_name, new_name, scope_ids
), parted AS (
    -- Their scopes stay under the new name, and must not answer to the old one.
    UPDATE new_scopes SET labels_hash = sha256(labels_hash || convert_to(labels::text, 'UTF8'))
    WHERE scope_id IN (SELECT unnest(scope_ids) FROM unfit)
)
SELECT old_name, new_name FROM unfit
"""
_MATCH_BY_LINEAGE = """
UPDATE new_scopes SET target = known.target FROM (
    SELECT n.scope_id, min(t.scope_id) AS target
    FROM (SELECT tenant_id, scope_id, unnest(lineage) AS mark FROM new_scopes) AS n
    JOIN (SELECT tenant_id, scope_id, user_label, unnest(lineage) AS mark FROM scopes) AS t
    USING (tenant_id, mark) GROUP BY n.scope_id
) AS known WHERE new_scopes.scope_id = known.scope_id
"""
_MATCH_BY_LABELS = """
UPDATE new_scopes n SET target = t.scope_id FROM scopes t
WHERE n.target IS NULL AND (t.tenant_id, t.labels_hash) = (n.tenant_id, n.labels_hash)
"""
_JOIN_LINEAGES = """
SELECT FROM scopes WHERE (tenant_id, scope_id) IN (SELECT tenant_id, target FROM new_scopes)
ORDER BY scope_id FOR NO KEY UPDATE;
UPDATE scopes t SET lineage = ARRAY(SELECT DISTINCT unnest(t.lineage || n.lineage) ORDER BY 1)
FROM new_scopes n
WHERE (t.tenant_id, t.scope_id) = (n.tenant_id, n.target) AND NOT t.lineage @> n.lineage
"""
_FIT_MERGES = """
UPDATE new_project_merges m SET scope_ids = ARRAY(
    SELECT target FROM new_scopes WHERE scope_id = ANY (m.scope_ids) ORDER BY target
);
UPDATE project_merges t SET scope_ids = ARRAY(SELECT DISTINCT unnest(t.scope_ids || n.scope_ids))
FROM new_project_merges n
WHERE (t.tenant_id, t.old_name) = (n.tenant_id, n.old_name)
  AND t.undone_by IS NULL AND n.undone_by IS NULL AND NOT t.scope_ids @> n.scope_ids;
DELETE FROM new_project_merges n USING project_merges t
WHERE (t.tenant_id, t.old_name) = (n.tenant_id, n.old_name)
  AND (t.run_id = n.run_id OR t.undone_by IS NULL AND n.undone_by IS NULL)
"""
_MERGES_IN_FORCE = """
SELECT tenant_id, number, old_name, new_name FROM project_merges
WHERE undone_by IS NULL AND tenant_id IN (SELECT target FROM new_tenants) ORDER BY number
"""
_FOLLOW_MERGE = """
WITH moved AS (
    UPDATE scopes SET labels = labels || jsonb_build_object('project', {new_name}::text)
    WHERE tenant_id = {tenant_id} AND labels ->> 'project' = {old_name} RETURNING scope_id
)
UPDATE project_merges SET scope_ids = scope_ids || ARRAY(TABLE moved)
WHERE (tenant_id, number) = ({tenant_id}, {number}) AND EXISTS (TABLE moved)
"""


def place(stage: StagedImport) -> None:
    """Give the staged rows the store's scope numbers, and drop those whose scope was dropped."""
    if "scopes" not in stage.given:
        return
    for merge in stage.rows(_DROP_UNFIT_MERGES):
        stage.notes.append(
            f"The export merges the project {merge['old_name']!r} into {merge['new_name']!r}."
            " This store uses the first name itself, so the merge was left out."
            " `keepwell project merge` makes it here."
        )
    stage.run("ALTER TABLE new_scopes ADD target bigint, ADD PRIMARY KEY (scope_id)")
    stage.run(_MATCH_BY_LINEAGE)
    stage.run(_MATCH_BY_LABELS)
    stage.added["scopes"] += stage.run(
        "INSERT INTO scopes ({columns}) SELECT {columns} FROM new_scopes WHERE target IS NULL"
        " ORDER BY line ON CONFLICT DO NOTHING",
        columns=listed([name for name in stage.given["scopes"] if name != "scope_id"]),
    )
    stage.run(_MATCH_BY_LABELS)
    stage.run(_JOIN_LINEAGES)

    for table in [*stage.content, stage.tables["tombstones"]]:
        renumbered = sql.SQL(", ").join(
            sql.SQL("{0} = (SELECT target FROM new_scopes WHERE scope_id = r.{0})").format(
                sql.Identifier(name)
            )
            for name in table.scope_columns
        )
        stage.run("UPDATE {new} r SET {all}; ANALYZE {new}", table, all=renumbered)
        if table.is_content:
            stage.run("DELETE FROM {new} WHERE scope_id IS NULL", table)

    stage.run(_FIT_MERGES)
    stage.add_missing(stage.tables["project_merges"])
    for merge in stage.rows(_MERGES_IN_FORCE):
        stage.run(_FOLLOW_MERGE, **merge)
