-- Working memory: named blocks, where they are attached, and their history.

CREATE TABLE blocks (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    label text NOT NULL,
    value text NOT NULL,
    description text NOT NULL,
    size_limit integer NOT NULL,
    read_only boolean NOT NULL,
    created_by text NOT NULL DEFAULT handle() ->> 'user',
    revision integer NOT NULL DEFAULT 1,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, scope_id, id),
    UNIQUE (tenant_id, scope_id, label),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE,
    CHECK (char_length(value) <= size_limit)
);

-- A block is in the context of every handle that sees one of its attachments.
CREATE TABLE attachments (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    block_scope_id bigint NOT NULL,
    block_id uuid NOT NULL,
    PRIMARY KEY (tenant_id, scope_id, block_scope_id, block_id),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE,
    FOREIGN KEY (tenant_id, block_scope_id, block_id) REFERENCES blocks ON DELETE CASCADE
);

CREATE TABLE block_revisions (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    block_id uuid NOT NULL,
    number integer NOT NULL,
    actor text NOT NULL,
    role text NOT NULL,
    at timestamptz NOT NULL,
    run_id uuid,
    policy_version integer NOT NULL,
    before text,
    after text NOT NULL,
    PRIMARY KEY (tenant_id, scope_id, block_id, number),
    FOREIGN KEY (tenant_id, scope_id, block_id) REFERENCES blocks ON DELETE CASCADE
);

-- A key with only the right `blocks` changes a block's text and none of its settings.
CREATE FUNCTION stamp_block() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF handle() IS NULL THEN
        RETURN NEW;
    END IF;
    IF (NEW.description, NEW.size_limit, NEW.read_only)
       <> (OLD.description, OLD.size_limit, OLD.read_only)
       AND NEW.scope_id <> ALL (editable_scopes()) THEN
        PERFORM deny('This key may edit a block''s text, but not its settings.');
    END IF;
    NEW.revision := OLD.revision + (NEW.value <> OLD.value)::integer;
    NEW.updated_at := now();
    RETURN NEW;
END $$;

CREATE FUNCTION keep_block_revision() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF handle() IS NOT NULL AND NEW.value IS DISTINCT FROM OLD.value THEN
        INSERT INTO block_revisions VALUES (
            NEW.tenant_id, NEW.scope_id, NEW.id, NEW.revision, handle() ->> 'user',
            coalesce(setting('narrow_to'), (caller()).role), clock_timestamp(),
            setting('run')::uuid, (current_policy()).version, OLD.value, NEW.value
        );
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER stamp_block BEFORE UPDATE ON blocks
FOR EACH ROW EXECUTE FUNCTION stamp_block();
CREATE TRIGGER keep_block_revision AFTER INSERT OR UPDATE ON blocks
FOR EACH ROW EXECUTE FUNCTION keep_block_revision();

-- The tokens of pins and attached blocks in the fullest context that sees `target`, which may be a
-- narrower one than the writer sees. It gives away a number and no text.
CREATE FUNCTION pinned_tokens(target jsonb) RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    WITH overlapping AS (
        SELECT tenant_id, scope_id, labels FROM scopes
        WHERE tenant_id = (SELECT (caller()).tenant_id) AND (SELECT may('read', target))
          AND (NOT target ? 'user' OR user_label IN (target ->> 'user', ''))
          AND labels || target = target || labels
    ), load AS (
        SELECT labels, r.id, r.text FROM overlapping JOIN records r USING (tenant_id, scope_id)
        WHERE r.pinned AND in_force(r, clock_timestamp())
        UNION ALL
        SELECT labels, b.id, b.label || ' ' || b.description || ' ' || replace(b.value, E'\n', E'\n|')
        FROM overlapping JOIN attachments a USING (tenant_id, scope_id)
        JOIN blocks b ON (b.tenant_id, b.scope_id, b.id) = (a.tenant_id, a.block_scope_id, a.block_id)
    ), counted AS (
        -- The default counter's rule, and a line's date and attribution.
        SELECT labels, id, regexp_count(text, '[A-Za-z]{1,4}|[0-9]{1,2}|\n|\S') + 25 AS tokens FROM load
    ), contexts AS (
        SELECT DISTINCT target || a.labels || b.labels AS labels
        FROM (SELECT DISTINCT labels FROM load) a, (SELECT DISTINCT labels FROM load) b
        WHERE a.labels || b.labels = b.labels || a.labels
    )
    SELECT coalesce(max((
        SELECT sum(tokens) FROM (
            SELECT DISTINCT id, tokens FROM counted WHERE counted.labels <@ contexts.labels
        ) AS seen
    )), 0) FROM contexts
$$;

CALL protect('blocks');
CALL protect('attachments');
CALL protect('block_revisions');

CREATE POLICY read ON blocks FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON blocks FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT editable_scopes())::bigint[]));
CREATE POLICY change ON blocks FOR UPDATE TO keepwell_runtime
USING (
    scope_id = ANY ((SELECT editable_scopes())::bigint[])
    OR NOT read_only AND scope_id = ANY ((SELECT scopes_with('blocks'))::bigint[])
       AND EXISTS (SELECT FROM attachments a WHERE a.tenant_id = blocks.tenant_id AND block_id = id)
);
CREATE POLICY remove ON blocks FOR DELETE TO keepwell_runtime
USING (scope_id = ANY ((SELECT editable_scopes())::bigint[]));

CREATE POLICY read ON attachments FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON attachments FOR INSERT TO keepwell_runtime
WITH CHECK (
    scope_id = ANY ((SELECT editable_scopes())::bigint[])
    AND block_scope_id = ANY ((SELECT scopes_with('read'))::bigint[])
);
CREATE POLICY remove ON attachments FOR DELETE TO keepwell_runtime
USING (scope_id = ANY ((SELECT editable_scopes())::bigint[]));

CREATE POLICY read ON block_revisions FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));

GRANT SELECT, INSERT, DELETE, UPDATE (value, description, size_limit, read_only) ON blocks
TO keepwell_runtime;
GRANT SELECT, INSERT, DELETE ON attachments TO keepwell_runtime;
GRANT SELECT ON block_revisions TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION handle, setting, pinned_tokens TO keepwell_runtime;
