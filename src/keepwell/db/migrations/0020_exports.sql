-- What an export has to carry, so that importing it neither repeats nor revives anything.

-- Random marks that name a scope in every store that it has been imported into. Erasure buries
-- them, so an older export of that user is recognised, and no name has to be kept for it.
ALTER TABLE scopes ADD lineage uuid[] NOT NULL DEFAULT ARRAY[gen_random_uuid()];

CREATE FUNCTION lineage_tombstone(mark uuid) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN sha256(uuid_send(mark));

CREATE FUNCTION bury_lineage() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    INSERT INTO tombstones (tenant_id, hash, user_scope_id)
    SELECT tenant_id, lineage_tombstone(mark), NULL
    FROM deleted JOIN tenants USING (tenant_id), unnest(lineage) AS mark
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER bury_lineage AFTER DELETE ON scopes REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION bury_lineage();

-- One user's export takes their tombstones along. Erasure ends the tie.
CREATE FUNCTION first_own_scope() RETURNS bigint LANGUAGE sql STABLE
RETURN (
    SELECT min(scope_id) FROM scopes
    WHERE tenant_id = (SELECT (caller()).tenant_id) AND user_label = (SELECT handle() ->> 'user')
);

ALTER TABLE tombstones
    ADD user_scope_id bigint DEFAULT first_own_scope(),
    ADD FOREIGN KEY (tenant_id, user_scope_id) REFERENCES scopes ON DELETE SET NULL (user_scope_id);
CREATE INDEX ON tombstones (tenant_id, user_scope_id) WHERE user_scope_id IS NOT NULL;

CREATE POLICY read ON tombstones FOR SELECT TO keepwell_runtime
USING (user_scope_id = ANY ((SELECT scopes_with('inspect'))::bigint[]));
CREATE POLICY read ON project_merges FOR SELECT TO keepwell_runtime
USING (scope_ids && (SELECT scopes_with('inspect')));
GRANT SELECT ON tombstones, project_merges TO keepwell_runtime;

-- An import has no handle, and brings an item's own revision number and time.
CREATE OR REPLACE TRIGGER stamp_item BEFORE UPDATE OF value ON items
FOR EACH ROW WHEN (handle() IS NOT NULL) EXECUTE FUNCTION stamp_item();
