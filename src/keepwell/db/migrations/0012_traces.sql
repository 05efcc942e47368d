-- The trace of each recall: its query, and the ids of what was shown and left out.

-- Reading should not make scopes, so a trace hangs on one of its user's that exists, which lets
-- erasure reach it. `labels` are the handle's, and say who may read it.
CREATE TABLE traces (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    labels jsonb NOT NULL,
    at timestamptz NOT NULL,
    session_id text,
    query text NOT NULL,
    mentions uuid[] NOT NULL,
    details json NOT NULL,
    PRIMARY KEY (tenant_id, scope_id, id),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CREATE INDEX ON traces (tenant_id, scope_id, at);
CREATE INDEX ON turns (tenant_id, scope_id) WHERE expires_at IS NOT NULL;

CREATE FUNCTION traces_kept_since() RETURNS timestamptz
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT CASE days WHEN 0 THEN 'infinity' ELSE now() - least(days, 36500) * interval '1 day' END
    FROM (SELECT ((current_policy()).settings #> '{receipts,trace_days}')::float8) AS kept (days)
$$;

CREATE FUNCTION scopes_of_user(tenant bigint, name text) RETURNS bigint[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT scope_id FROM scopes WHERE tenant_id = tenant AND user_label = name);

CREATE FUNCTION drop_old_traces() RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    DELETE FROM traces
    WHERE tenant_id = (SELECT (caller()).tenant_id)
      AND scope_id = ANY ((SELECT scopes_with('read'))::bigint[])
      AND at < (SELECT traces_kept_since())
$$;

CREATE FUNCTION forget_session_traces(tenant bigint, name text, session text) RETURNS void
LANGUAGE sql AS $$
    DELETE FROM traces
    WHERE tenant_id = tenant AND scope_id = ANY (scopes_of_user(tenant, name))
      AND session_id = session
$$;

-- A session is deleted, or turns out to be temporary after its first prompt was looked up.
CREATE FUNCTION untrace_session() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    gone sessions := CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
BEGIN
    PERFORM forget_session_traces(tenant_id, user_label, gone.session_id) FROM scopes
    WHERE (tenant_id, scope_id) = (gone.tenant_id, gone.scope_id);
    RETURN NULL;
END $$;

-- A query that names no session is known by its words, which are those of a turn. A trace keeps
-- the first 2,000 characters of them.
CREATE FUNCTION untrace_turns() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    s scopes;
BEGIN
    FOR s IN
        SELECT * FROM scopes WHERE (tenant_id, scope_id) IN (SELECT tenant_id, scope_id FROM touched)
    LOOP
        DELETE FROM traces
        WHERE tenant_id = s.tenant_id AND scope_id = ANY (scopes_of_user(s.tenant_id, s.user_label))
          AND (query IN (SELECT left(text, 2000) FROM touched t WHERE t.scope_id = s.scope_id)
               OR EXISTS (SELECT FROM unnest(mentions) m WHERE m IN (SELECT id FROM touched)));
    END LOOP;
    RETURN NULL;
END $$;

CREATE FUNCTION untrace_temporary_turn() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    DELETE FROM traces
    WHERE tenant_id = NEW.tenant_id AND query = left(NEW.text, 2000)
      AND scope_id = ANY (scopes_of_user(NEW.tenant_id, handle() ->> 'user'));
    RETURN NULL;
END $$;

CREATE TRIGGER untrace_deleted AFTER DELETE ON sessions
FOR EACH ROW EXECUTE FUNCTION untrace_session();
CREATE TRIGGER untrace_temporary AFTER INSERT ON sessions
FOR EACH ROW WHEN (NEW.temporary) EXECUTE FUNCTION untrace_session();
CREATE TRIGGER untrace_deleted AFTER DELETE ON turns REFERENCING OLD TABLE AS touched
FOR EACH STATEMENT EXECUTE FUNCTION untrace_turns();
CREATE TRIGGER untrace_temporary AFTER INSERT ON turns
FOR EACH ROW WHEN (NEW.expires_at IS NOT NULL) EXECUTE FUNCTION untrace_temporary_turn();

CALL protect('traces');
CREATE POLICY read ON traces FOR SELECT TO keepwell_runtime
USING (
    scope_id = ANY ((SELECT scopes_with('read'))::bigint[])
    AND at >= (SELECT traces_kept_since()) AND may('read', labels)
);
CREATE POLICY add ON traces FOR INSERT TO keepwell_runtime
WITH CHECK (
    scope_id IN (SELECT scope_id FROM scopes WHERE user_label <> '')
    AND at BETWEEN (SELECT traces_kept_since()) AND now() AND labels = (SELECT handle())
);

GRANT SELECT, INSERT ON traces TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION traces_kept_since, drop_old_traces, handle, setting TO keepwell_runtime;
