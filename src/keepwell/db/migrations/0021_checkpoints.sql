-- Checkpoints: a framework's saved state of a thread, as named parts that Keepwell does not read.

CREATE TABLE checkpoint_parts (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    thread text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    data text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tenant_id, scope_id, thread, name),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CALL protect('checkpoint_parts');

CREATE POLICY read ON checkpoint_parts FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));
CREATE POLICY add ON checkpoint_parts FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));
CREATE POLICY change ON checkpoint_parts FOR UPDATE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));
CREATE POLICY remove ON checkpoint_parts FOR DELETE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));

CREATE TRIGGER refuse_while_paused BEFORE INSERT ON checkpoint_parts
FOR EACH ROW EXECUTE FUNCTION refuse_while_paused();

GRANT SELECT, INSERT, DELETE, UPDATE (data, saved_at) ON checkpoint_parts TO keepwell_runtime;
