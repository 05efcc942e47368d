-- What agents did with their tools. The journal is derived from these rows and the turns.

CREATE TABLE actions (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    session_id text NOT NULL,
    id text NOT NULL,  -- the agent's id for the call, by which its result finds it
    position integer NOT NULL,
    tool text NOT NULL,
    status text NOT NULL,
    at timestamptz NOT NULL,
    agent text,
    branch text,
    folder text,
    command text,
    files text[] NOT NULL,
    removed text[] NOT NULL,
    error text,
    commits jsonb NOT NULL,
    todos jsonb,
    -- Worked out in advance, since an erasure deletes the user's name before these rows.
    tombstone bytea NOT NULL,
    PRIMARY KEY (session_id, tenant_id, scope_id, id),
    FOREIGN KEY (tenant_id, scope_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CREATE INDEX ON actions (tenant_id, scope_id, at);

CREATE FUNCTION bury_actions() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    INSERT INTO tombstones SELECT tenant_id, d.tombstone FROM deleted d JOIN tenants USING (tenant_id)
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER bury_actions AFTER DELETE ON actions REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION bury_actions();

CALL protect('actions');

CREATE POLICY read ON actions FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON actions FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));
CREATE POLICY change ON actions FOR UPDATE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));

GRANT SELECT, INSERT, UPDATE (status, files, removed, error, commits, todos) ON actions
TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION tombstone, hash_of TO keepwell_runtime;
