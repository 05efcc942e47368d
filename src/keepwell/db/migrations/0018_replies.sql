-- The answers to writes that came with an idempotency key, kept for a day.
--
-- `slot` and `request` are keyed hashes, and `sealed` is encrypted, each under a secret that the
-- database does not store. The runtime login reaches a row only by naming its slot. A row commits
-- with its write, so there is never one without the other.

CREATE TABLE replies (
    tenant_id bigint NOT NULL REFERENCES tenants ON DELETE CASCADE,
    scope_id bigint,  -- NULL for a call on the tenant itself, or for a user with no memory
    slot bytea NOT NULL,  -- unique across scopes, so that reusing a key for another is noticed
    request bytea NOT NULL,
    sealed bytea NOT NULL,
    expires_at timestamptz NOT NULL DEFAULT now() + interval '24 hours',
    PRIMARY KEY (tenant_id, slot),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CREATE INDEX ON replies (tenant_id, scope_id);
CREATE INDEX ON replies (tenant_id, expires_at);
CALL protect('replies');

-- Any scope of the handle's user will do, since erasure takes them all. None is made for the
-- purpose, or a call that wrote nothing would add its user to the store.
CREATE FUNCTION a_scope_of_the_user(tenant bigint) RETURNS bigint LANGUAGE sql AS $$
    SELECT scope_id FROM scopes WHERE tenant_id = tenant AND user_label = handle() ->> 'user'
    LIMIT 1 FOR KEY SHARE SKIP LOCKED
$$;

CREATE FUNCTION kept_reply(wanted bytea) RETURNS TABLE (request bytea, sealed bytea)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT request, sealed FROM replies
    WHERE tenant_id = (SELECT (caller()).tenant_id) AND slot = wanted AND expires_at > now()
$$;

CREATE FUNCTION keep_reply(wanted bytea, asked bytea, answer bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
BEGIN
    DELETE FROM replies WHERE tenant_id = tenant AND slot = wanted AND expires_at <= now();
    INSERT INTO replies (tenant_id, scope_id, slot, request, sealed)
    VALUES (tenant, a_scope_of_the_user(tenant), wanted, asked, answer) ON CONFLICT DO NOTHING;
    DELETE FROM replies WHERE tenant_id = tenant AND slot = ANY (ARRAY(
        SELECT slot FROM replies WHERE tenant_id = tenant AND expires_at <= now()
        LIMIT 100 FOR UPDATE SKIP LOCKED
    ));
END $$;

GRANT EXECUTE ON FUNCTION kept_reply, keep_reply TO keepwell_runtime;
