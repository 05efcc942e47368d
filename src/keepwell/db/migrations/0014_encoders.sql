-- A scope's vectors all come from one encoder. Only a reindex changes which.

-- With its width, since an endpoint can change that under one model's name.
ALTER TABLE scopes ADD encoder text;

CREATE FUNCTION encoder_label(name text, width integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN name || ' (' || width || ' wide)';

CREATE FUNCTION check_encoder() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    settled text;
    given text;
BEGIN
    IF TG_TABLE_NAME = 'turns' THEN
        given := encoder_label(NEW.encoder, width(NEW.embeddings[1]));
    ELSE
        given := encoder_label(NEW.encoder, width(NEW.embedding));
    END IF;
    -- This fires after stamp_change, which has locked the scope.
    SELECT encoder INTO settled FROM scopes
    WHERE tenant_id = NEW.tenant_id AND scope_id = NEW.scope_id;
    IF settled IS NULL THEN
        UPDATE scopes SET encoder = given
        WHERE tenant_id = NEW.tenant_id AND scope_id = NEW.scope_id;
    ELSIF settled <> given AND handle() IS NOT NULL THEN
        RAISE SQLSTATE 'KW003' USING MESSAGE = format(
            'Nothing was stored: this memory was encoded by %s, not %s. Connect with that encoder,'
            ' or run `keepwell reindex` with this one.', settled, given
        );
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER stamp_encoder BEFORE INSERT OR UPDATE OF encoder ON turns
FOR EACH ROW WHEN (NEW.encoder IS NOT NULL) EXECUTE FUNCTION check_encoder();
CREATE TRIGGER stamp_encoder BEFORE INSERT OR UPDATE OF encoder ON records
FOR EACH ROW WHEN (NEW.encoder IS NOT NULL) EXECUTE FUNCTION check_encoder();

-- A cached index only ever adds turns, so it has to load afresh when one changes.
CREATE TRIGGER restart_generation AFTER UPDATE ON turns REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION start_generation();

-- Gives the scopes that the caller may edit to `name`, and returns them.
CREATE FUNCTION adopt_encoder(name text, width integer) RETURNS bigint[]
LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    UPDATE scopes SET encoder = encoder_label(name, width)
    WHERE tenant_id = (SELECT (caller()).tenant_id)
      AND scope_id = ANY ((SELECT editable_scopes())::bigint[])
      AND encoder <> encoder_label(name, width);
    SELECT editable_scopes();
$$;

CREATE POLICY reencode ON turns FOR UPDATE TO keepwell_runtime
USING (scope_id = ANY ((SELECT editable_scopes())::bigint[]));

GRANT UPDATE (encoder, passages, embeddings) ON turns TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION adopt_encoder TO keepwell_runtime;
