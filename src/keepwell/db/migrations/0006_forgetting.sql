-- Deleting turns and sessions. The runtime login holds no DELETE, so that nothing is half forgotten.

-- Takes with the turns their quotes, the records that rested on them alone, and the traces of
-- recalls that found those.
CREATE FUNCTION forget_turns(tenant bigint, scope_ids bigint[], doomed uuid[]) RETURNS void
LANGUAGE plpgsql SET search_path = keepwell, pg_temp AS $$
BEGIN
    WITH gone AS (
        DELETE FROM records r
        WHERE r.tenant_id = tenant AND (r.scope_id, r.id) IN (
            SELECT record_scope_id, record_id FROM sources
            WHERE tenant_id = tenant AND turn_id = ANY (doomed)
        ) AND NOT EXISTS (
            SELECT FROM sources s
            WHERE (s.tenant_id, s.record_scope_id, s.record_id) = (tenant, r.scope_id, r.id)
              AND (s.turn_id IS NULL OR s.turn_id <> ALL (doomed))
        )
        RETURNING id
    )
    DELETE FROM traces
    WHERE tenant_id = tenant AND scope_id = ANY (scopes_of_user(tenant, handle() ->> 'user'))
      AND mentions && ARRAY(TABLE gone);
    DELETE FROM sources WHERE tenant_id = tenant AND turn_id = ANY (doomed);
    DELETE FROM turns WHERE tenant_id = tenant AND scope_id = ANY (scope_ids) AND id = ANY (doomed);
END $$;

-- The scopes with exactly the handle's labels: one, or several after a project merge.
CREATE FUNCTION own_scopes(wanted text) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT require(wanted, handle());
    SELECT ARRAY(
        SELECT scope_id FROM scopes
        WHERE tenant_id = (SELECT (caller()).tenant_id) AND user_label = handle() ->> 'user'
          AND labels = handle()
    );
$$;

-- Leaves no tombstone, since a caller pops a message in order to send it again.
CREATE FUNCTION pop_turn(session text) RETURNS TABLE (fields json, text text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    own bigint[] := own_scopes('record');
    last turns;
BEGIN
    PERFORM FROM sessions
    WHERE (tenant_id, session_id) = (tenant, session) AND scope_id = ANY (own) FOR UPDATE;
    SELECT * INTO last FROM turns
    WHERE (tenant_id, session_id) = (tenant, session) AND scope_id = ANY (own)
      AND coalesce(expires_at > now(), true)
    ORDER BY position DESC LIMIT 1;
    IF FOUND THEN
        PERFORM forget_turns(tenant, own, ARRAY[last.id]);
        RETURN QUERY SELECT last.fields, last.text;
    END IF;
END $$;

CREATE FUNCTION delete_session(session text) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    own bigint[] := own_scopes('record');
    doomed uuid[];
BEGIN
    PERFORM FROM sessions
    WHERE (tenant_id, session_id) = (tenant, session) AND scope_id = ANY (own) FOR UPDATE;
    doomed := ARRAY(
        SELECT id FROM turns
        WHERE (tenant_id, session_id) = (tenant, session) AND scope_id = ANY (own)
    );
    INSERT INTO tombstones
    SELECT tenant, tombstone(digest) FROM turns
    WHERE tenant_id = tenant AND scope_id = ANY (own) AND id = ANY (doomed)
    ON CONFLICT DO NOTHING;
    PERFORM forget_turns(tenant, own, doomed);
    DELETE FROM sessions WHERE (tenant_id, session_id) = (tenant, session) AND scope_id = ANY (own);
    PERFORM forget_session_traces(tenant, handle() ->> 'user', session);
    RETURN cardinality(doomed);
END $$;

GRANT EXECUTE ON FUNCTION pop_turn, delete_session TO keepwell_runtime;
