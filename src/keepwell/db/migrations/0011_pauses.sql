-- A user can pause capture. The database refuses their turns, whichever door they come by.

CREATE TABLE pauses (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    since timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, scope_id),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CALL protect('pauses');

CREATE POLICY read ON pauses FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON pauses FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT editable_scopes())::bigint[]));
CREATE POLICY remove ON pauses FOR DELETE TO keepwell_runtime
USING (scope_id = ANY ((SELECT editable_scopes())::bigint[]));

CREATE FUNCTION refuse_while_paused() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF EXISTS (
        SELECT FROM pauses JOIN scopes USING (tenant_id, scope_id)
        WHERE tenant_id = NEW.tenant_id AND user_label = handle() ->> 'user'
    ) THEN
        RAISE SQLSTATE 'KW002' USING
            MESSAGE = 'This user has paused capture. Resume it to store conversations.';
    END IF;
    RETURN NEW;
END $$;

-- Every append starts by inserting its session, or trying to.
CREATE TRIGGER refuse_while_paused BEFORE INSERT ON sessions
FOR EACH ROW EXECUTE FUNCTION refuse_while_paused();

GRANT SELECT, INSERT, DELETE ON pauses TO keepwell_runtime;
