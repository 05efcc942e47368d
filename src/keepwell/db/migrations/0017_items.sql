-- Items: a framework's own JSON under a namespace and a key, and their history.

CREATE TABLE items (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    address bytea NOT NULL,  -- a hash of the namespace and key, which may be too long to index
    namespace text[] COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    value json NOT NULL,  -- not jsonb, which would reorder the fields
    text text NOT NULL,  -- what a query is compared with
    encoder text,
    embeddings embedding[] NOT NULL,
    ttl interval,
    expires_at timestamptz,
    revision integer NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, scope_id, address),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CREATE INDEX ON items (tenant_id, scope_id, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE item_revisions (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    address bytea NOT NULL,
    number integer NOT NULL,
    role text NOT NULL,
    at timestamptz NOT NULL,
    value json NOT NULL,
    PRIMARY KEY (tenant_id, scope_id, address, number),
    FOREIGN KEY (tenant_id, scope_id, address) REFERENCES items ON DELETE CASCADE
);

CREATE FUNCTION stamp_item() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.revision := OLD.revision + (NEW.value::text <> OLD.value::text)::integer;
    NEW.updated_at := pg_catalog.clock_timestamp();
    RETURN NEW;
END $$;

CREATE FUNCTION keep_item_revision() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF handle() IS NOT NULL AND NEW.revision IS DISTINCT FROM OLD.revision THEN
        INSERT INTO item_revisions VALUES (
            NEW.tenant_id, NEW.scope_id, NEW.address, NEW.revision,
            coalesce(setting('narrow_to'), (caller()).role), NEW.updated_at, NEW.value
        );
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER stamp_item BEFORE UPDATE OF value ON items
FOR EACH ROW EXECUTE FUNCTION stamp_item();
CREATE TRIGGER keep_item_revision AFTER INSERT OR UPDATE OF value ON items
FOR EACH ROW EXECUTE FUNCTION keep_item_revision();

-- Deletes expired items, and revisions past the stored policy's limit. Returns how many items went.
CREATE FUNCTION sweep_items() RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    mine bigint[] := editable_scopes();
    days float8 := nullif(((current_policy()).settings #> '{rollback,revision_days}')::float8, 0);
    removed integer;
BEGIN
    DELETE FROM items WHERE tenant_id = tenant AND scope_id = ANY (mine) AND expires_at <= now();
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM item_revisions v USING items i
    WHERE (i.tenant_id, i.scope_id, i.address) = (v.tenant_id, v.scope_id, v.address)
      AND v.tenant_id = tenant AND v.scope_id = ANY (mine)
      AND v.at < now() - days * interval '1 day' AND v.number < i.revision;
    RETURN removed;
END $$;

CALL protect('items');
CALL protect('item_revisions');

CREATE POLICY read ON items FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON items FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('write'))::bigint[]));
CREATE POLICY change ON items FOR UPDATE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('write'))::bigint[]));
CREATE POLICY remove ON items FOR DELETE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('write'))::bigint[]));

CREATE POLICY read ON item_revisions FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));

GRANT SELECT, DELETE,
    INSERT (tenant_id, scope_id, address, namespace, key, value, text, encoder, embeddings, ttl, expires_at),
    UPDATE (value, text, encoder, embeddings, ttl, expires_at)
ON items TO keepwell_runtime;
GRANT SELECT ON item_revisions TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION sweep_items TO keepwell_runtime;
