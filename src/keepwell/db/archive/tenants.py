"""Which tenant an import goes to, and whose policy, roles and keys hold there afterwards."""

from keepwell.db.archive.staging import StagedImport
from keepwell.db.archive.tables import SETTINGS
from keepwell.db.provision import create_tenant
from keepwell.domain.errors import InvalidInput

# A key has its tenant's number in it, so a new tenant gets its old number if that is still to come.
OFFER_NUMBER = """
SELECT setval(counter, {number} - 1)
FROM CAST(pg_get_serial_sequence('tenants', 'tenant_id') AS regclass) AS counter
WHERE {number} - 1 > coalesce(pg_sequence_last_value(counter), 0)
"""
_FIND_TARGETS = """
UPDATE new_tenants n SET target = (SELECT min(tenant_id) FROM tenants WHERE name = n.name)
"""
_IS_UNUSED = """
NOT EXISTS (SELECT FROM scopes WHERE tenant_id = target)
AND (SELECT policy_version FROM tenants WHERE tenant_id = target) = 1
AND (SELECT count(*) FROM api_keys WHERE tenant_id = target) <= 1
"""
_POLICY_DIFFERS = """
(SELECT settings FROM new_policies WHERE (tenant_id, version) = (n.target, n.policy_version))
<> (SELECT settings FROM policies WHERE tenant_id = n.target ORDER BY version DESC LIMIT 1)
"""
_GRANT = 'role, "right", required_labels, allowed_labels'
_SETTINGS_DIFFER = f"""
SELECT name FROM new_tenants n WHERE NOT adopts AND ({_POLICY_DIFFERS}
    OR ARRAY(SELECT ({_GRANT})::text FROM new_grants WHERE tenant_id = n.target ORDER BY 1)
       <> ARRAY(SELECT ({_GRANT})::text FROM grants WHERE tenant_id = n.target ORDER BY 1)
    OR EXISTS (SELECT FROM new_api_keys WHERE tenant_id = n.target))
"""
# Processes cache a policy by its version, so the settings of one that exists never change.
_FIT_POLICIES = """
UPDATE policies t SET applied_at = n.applied_at, source = n.source FROM new_policies n
WHERE (t.tenant_id, t.version, t.settings) = (n.tenant_id, n.version, n.settings)
  AND n.applied_at < t.applied_at;
DELETE FROM new_policies p USING new_tenants n, tenants t
WHERE p.tenant_id = n.target AND t.tenant_id = n.target
  AND t.policy_version > 1 AND p.version <> n.policy_version;
UPDATE new_policies p SET version = t.policy_version + 1 FROM new_tenants n, tenants t
WHERE (p.tenant_id, p.version) = (n.target, n.policy_version) AND t.tenant_id = n.target
  AND (t.policy_version > 1 OR p.version = 1) AND {differs};
DELETE FROM new_policies p USING new_tenants n, tenants t
WHERE p.tenant_id = n.target AND t.tenant_id = n.target AND t.policy_version > 1
  AND p.settings = (SELECT settings FROM policies
                    WHERE (tenant_id, version) = (t.tenant_id, t.policy_version))
""".replace("{differs}", _POLICY_DIFFERS)
_DROP_OTHER_GRANTS = f"""
DELETE FROM grants WHERE (tenant_id, role) IN (SELECT tenant_id, role FROM new_roles)
  AND (tenant_id, {_GRANT}) NOT IN (SELECT tenant_id, {_GRANT} FROM new_grants)
"""
_PUT_IN_FORCE = """
UPDATE tenants t SET policy_version = n.version
FROM (SELECT tenant_id, max(version) AS version FROM new_policies GROUP BY tenant_id) AS n
WHERE t.tenant_id = n.tenant_id AND t.policy_version < n.version
"""


def names_in_store(given: list[str], named: str | None, usual: str | None) -> list[str]:
    """A single tenant goes to `named`, or else to `usual`. Several keep their own names."""
    if len(given) == 1:
        return [named or usual or given[0]]
    if named and given:
        raise InvalidInput(
            f"The export has {len(given)} tenants, which keep their names. Name none."
        )
    if len(set(given)) < len(given):
        raise InvalidInput("Two tenants in the export have one name. Rename one and export again.")
    return given


def place(
    stage: StagedImport, named: str | None, usual: str | None
) -> tuple[list[str], dict[str, str]]:
    """Move the staged rows to their tenants. Returns those, and the keys of the ones made."""
    if "tenants" not in stage.given:  # One user's export does not name theirs.
        stage.run(
            "INSERT INTO new_tenants (tenant_id, name) SELECT DISTINCT tenant_id, 'default'"
            " FROM new_scopes"
        )
    given = [row["name"] for row in stage.rows("SELECT name FROM new_tenants")]
    if (names := names_in_store(given, named, usual)) != given:
        stage.run("UPDATE new_tenants SET name = {name}", name=names[0])

    stage.run("ALTER TABLE new_tenants ADD target bigint, ADD adopts boolean")
    stage.run(_FIND_TARGETS)
    new_keys = {}
    for row in stage.rows("SELECT * FROM new_tenants WHERE target IS NULL ORDER BY tenant_id"):
        if "api_keys" in stage.given:
            stage.run(OFFER_NUMBER, number=row["tenant_id"])
        new_keys[row["name"]] = create_tenant(stage.owner, row["name"])
    stage.run(_FIND_TARGETS)
    stage.run(f"UPDATE new_tenants SET adopts = {_IS_UNUSED}")

    if lost := stage.run(
        "DELETE FROM new_api_keys k USING new_tenants n"
        " WHERE k.tenant_id = n.tenant_id AND n.target <> n.tenant_id"
    ):
        stage.notes.append(
            f"API keys left out: {lost}. A key holds its tenant's number, which differs here."
            " Make new ones."
        )
    for table in stage.given.keys() - {"tenants"}:
        stage.run(
            "UPDATE {new} r SET tenant_id = (SELECT target FROM new_tenants n"
            "   WHERE n.tenant_id = r.tenant_id)"
            " WHERE tenant_id NOT IN (SELECT target FROM new_tenants WHERE target = tenant_id)",
            stage.tables[table],
        )
    return [row["name"] for row in stage.rows("SELECT name FROM new_tenants")], new_keys


def take_settings(stage: StagedImport, *, always: bool) -> None:
    """A tenant that has not been used takes the file's settings. One in use keeps its own."""
    if "policies" not in stage.given:
        return
    stage.run("UPDATE new_tenants SET adopts = adopts OR {always}", always=always)
    stage.run(
        "DELETE FROM new_api_keys n USING api_keys t"
        " WHERE (t.tenant_id, t.hash) = (n.tenant_id, n.hash)"
    )
    for row in stage.rows(_SETTINGS_DIFFER):
        stage.notes.append(
            f"The tenant {row['name']!r} is in use, so it keeps its own policy, roles and keys."
            " To take the export's, pass --with-settings."
        )
    settings = [stage.tables[name] for name in SETTINGS]
    for table in settings:
        stage.run(
            "DELETE FROM {new}"
            " WHERE tenant_id IN (SELECT target FROM new_tenants WHERE NOT adopts)",
            table,
        )
    stage.run(_FIT_POLICIES)
    if dropped := stage.run(_DROP_OTHER_GRANTS):
        stage.updated["grants"] += dropped
        # These were taken away on purpose, so the canary is not to miss them.
        stage.run("DELETE FROM lost_rights WHERE tenant_id IN (SELECT tenant_id FROM new_roles)")
    for table in settings:
        stage.add_missing(table)
    stage.run(_PUT_IN_FORCE)
