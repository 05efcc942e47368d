-- Episodic memory: sessions and their turns.

-- pgvector may live in any schema. Bound here once, it never has to be named again.
-- Half floats halve the storage, but came only with pgvector 0.7.
DO $$ BEGIN
    EXECUTE format($sql$
        CREATE DOMAIN embedding AS %1$s;
        CREATE FUNCTION packed(value embedding) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
        RETURN %1$s_send(value);
        CREATE FUNCTION width(value embedding) RETURNS integer LANGUAGE sql IMMUTABLE STRICT
        RETURN vector_dims(value::%1$s);
        CREATE FUNCTION similarity(a embedding, b embedding) RETURNS float8
        LANGUAGE sql IMMUTABLE STRICT RETURN inner_product(a::%1$s, b::%1$s);
    $sql$, CASE WHEN to_regtype('halfvec') IS NULL THEN 'vector' ELSE 'halfvec' END);
END $$;

CREATE TABLE sessions (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    session_id text NOT NULL,
    temporary boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_position integer NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, scope_id, session_id),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);

CREATE TABLE turns (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    session_id text NOT NULL,
    position integer NOT NULL,
    message_id text NOT NULL,
    digest bytea NOT NULL,  -- of the session, message id, role and text
    role text NOT NULL,
    name text,
    agent text,
    text text NOT NULL,
    fields json NOT NULL,  -- the message as given; `content` is true where it equals `text`
    own_spans integer[] NOT NULL,  -- start, end, start, end, ...
    path text,
    said_at timestamptz NOT NULL,
    expires_at timestamptz,  -- set on the turns of a temporary session, and only on those
    encoder text,
    passages integer[] NOT NULL,  -- the span behind each embedding
    embeddings embedding[] NOT NULL,
    change bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, scope_id, id),
    -- No other index may serve a look-up by tenant and scope alone. A plan made while the table is
    -- small would pick it to find a turn by id, and then scan the whole scope for every hit.
    UNIQUE (session_id, tenant_id, scope_id, position),
    UNIQUE (digest, tenant_id, scope_id),
    FOREIGN KEY (tenant_id, scope_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CREATE INDEX ON turns (tenant_id, scope_id, change) WHERE change > 0;

CREATE TRIGGER stamp_change BEFORE INSERT OR UPDATE ON turns
FOR EACH ROW EXECUTE FUNCTION stamp_change();
CREATE TRIGGER start_generation AFTER DELETE ON turns REFERENCING OLD TABLE AS deleted
FOR EACH STATEMENT EXECUTE FUNCTION start_generation();

-- Hashes of what was deleted, so that reading the same file again brings nothing back.
CREATE TABLE tombstones (
    tenant_id bigint NOT NULL REFERENCES tenants ON DELETE CASCADE,
    hash bytea NOT NULL,
    PRIMARY KEY (tenant_id, hash)
);

CREATE FUNCTION tombstone(digest bytea) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(hash_of(handle() ->> 'user') || digest);

CREATE FUNCTION buried(digests bytea[]) RETURNS SETOF bytea
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT digest FROM unnest(digests) AS digest
    WHERE (SELECT may('read', handle())) AND EXISTS (
        SELECT FROM tombstones
        WHERE tenant_id = (SELECT (caller()).tenant_id) AND hash = tombstone(digest)
    )
$$;

CALL protect('sessions');
CALL protect('turns');
CALL protect('tombstones');

CREATE POLICY read ON sessions FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON sessions FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));
CREATE POLICY change ON sessions FOR UPDATE TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));

CREATE POLICY read ON turns FOR SELECT TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));
CREATE POLICY add ON turns FOR INSERT TO keepwell_runtime
WITH CHECK (scope_id = ANY ((SELECT scopes_with('record'))::bigint[]));

GRANT SELECT, INSERT, UPDATE (last_position) ON sessions TO keepwell_runtime;
GRANT SELECT, INSERT ON turns TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION packed, width(embedding), similarity, buried TO keepwell_runtime;
