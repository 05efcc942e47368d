-- How far each session has been consolidated, and which turns a later one took back.

-- Positions only grow, and commit in order under the session's lock, so one number is enough.
CREATE TABLE consolidation_marks (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    session_id text NOT NULL,
    built_in boolean NOT NULL,  -- an LLM still reads the turns that the built-in extractor has
    position integer NOT NULL,
    PRIMARY KEY (tenant_id, scope_id, session_id, built_in),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, scope_id, session_id) REFERENCES sessions ON DELETE CASCADE
);

-- `turn_id` is a summary that has gone stale, or a plan that was rejected.
CREATE TABLE reversals (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    turn_id uuid NOT NULL,
    by_turn_id uuid NOT NULL,
    run_id uuid,
    PRIMARY KEY (tenant_id, scope_id, turn_id),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, scope_id, turn_id) REFERENCES turns ON DELETE CASCADE
);
CREATE INDEX ON reversals (tenant_id, by_turn_id);

CREATE INDEX ON records (tenant_id, (metadata ->> 'worded_in')) WHERE metadata ? 'worded_in';

-- A pattern cites several sessions but has the words of one turn, so it goes with that turn.
CREATE FUNCTION forget_derivatives() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    DELETE FROM reversals r USING deleted d WHERE (r.tenant_id, r.by_turn_id) = (d.tenant_id, d.id);
    DELETE FROM records r USING deleted d
    WHERE r.tenant_id = d.tenant_id AND r.metadata ? 'worded_in'
      AND r.metadata ->> 'worded_in' = d.id::text;
    RETURN NULL;
END $$;

CREATE TRIGGER forget_derivatives AFTER DELETE ON turns REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION forget_derivatives();

CREATE FUNCTION undo_reversals() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    DELETE FROM reversals WHERE tenant_id = NEW.tenant_id AND run_id = NEW.id;
    RETURN NULL;
END $$;

CREATE TRIGGER undo_reversals AFTER UPDATE OF undone_by ON runs
FOR EACH ROW EXECUTE FUNCTION undo_reversals();

-- A choice is also held as its session's working state. That copy must not outlive the record.
CREATE FUNCTION end_working_copies() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    UPDATE records r
    SET expires_at = now(), last_action = 'expired', last_reason = format('%s has ended', NEW.id)
    FROM sources original
    JOIN sources copy USING (tenant_id, turn_id, span)
    WHERE (original.tenant_id, original.record_scope_id, original.record_id)
            = (NEW.tenant_id, NEW.scope_id, NEW.id)
      AND (r.tenant_id, r.scope_id, r.id) = (copy.tenant_id, copy.record_scope_id, copy.record_id)
      AND r.id <> NEW.id AND r.ttl IS NOT NULL AND in_force(r, clock_timestamp());
    RETURN NULL;
END $$;

CREATE TRIGGER end_working_copies AFTER UPDATE OF stage, status, text ON records FOR EACH ROW
WHEN (NEW.kind = 'decision' AND NEW.ttl IS NULL AND OLD.stage = 'durable'
      AND (NEW.stage = 'revoked' OR NEW.status = 'superseded' OR NEW.text <> OLD.text))
EXECUTE FUNCTION end_working_copies();

CALL protect('consolidation_marks');
CALL protect('reversals');

CREATE POLICY read ON consolidation_marks FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON consolidation_marks FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('write'))::bigint[]));
CREATE POLICY change ON consolidation_marks FOR UPDATE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('write'))::bigint[]));

CREATE POLICY read ON reversals FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON reversals FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('write'))::bigint[]));

GRANT SELECT, INSERT, UPDATE (position) ON consolidation_marks TO keepwell_runtime;
GRANT SELECT, INSERT ON reversals TO keepwell_runtime;
