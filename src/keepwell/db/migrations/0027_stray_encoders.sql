-- The first write to a scope settles its encoder, so a stray one must not be that first write.

CREATE OR REPLACE FUNCTION check_encoder() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    settled text;
    given text;
    whose text;
BEGIN
    IF TG_TABLE_NAME = 'turns' THEN
        given := encoder_label(NEW.encoder, width(NEW.embeddings[1]));
    ELSE
        given := encoder_label(NEW.encoder, width(NEW.embedding));
    END IF;
    -- This fires after stamp_change, which has locked the scope.
    SELECT encoder, user_label INTO settled, whose FROM scopes
    WHERE tenant_id = NEW.tenant_id AND scope_id = NEW.scope_id;
    IF settled IS NULL THEN
        -- The encoder that those who read this scope use, if that is not the given one.
        IF handle() IS NULL OR TG_OP = 'UPDATE' THEN  -- an import, or a reindex
            NULL;
        ELSIF whose <> '' THEN
            SELECT CASE WHEN NOT bool_or(encoder = given) THEN min(encoder) END INTO settled
            FROM scopes WHERE tenant_id = NEW.tenant_id AND user_label = whose;
        ELSE
            SELECT CASE WHEN NOT bool_or(encoder = given) THEN min(encoder) END INTO settled
            FROM scopes WHERE tenant_id = NEW.tenant_id AND user_label <> handle() ->> 'user';
        END IF;
        IF settled IS NULL THEN
            UPDATE scopes SET encoder = given
            WHERE tenant_id = NEW.tenant_id AND scope_id = NEW.scope_id;
        ELSIF whose = '' THEN  -- It is found by its words, and recall says that a vector is missing.
            NEW.encoder := NULL;
            NEW.embedding := NULL;
            RETURN NEW;
        END IF;
    END IF;
    IF settled <> given AND handle() IS NOT NULL THEN
        RAISE SQLSTATE 'KW003' USING MESSAGE = format(
            'Nothing was stored: this memory was encoded by %s, not %s. Connect with that encoder,'
            ' or run `keepwell reindex` with this one.', settled, given
        );
    END IF;
    RETURN NEW;
END $$;
