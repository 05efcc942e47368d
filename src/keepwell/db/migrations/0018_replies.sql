-- The answers to writes that came with an idempotency key, kept for a day.
--
-- `slot` and `request` are keyed hashes, and `sealed` is encrypted, each under a secret that the
-- database does not store. The runtime login reaches a row only by naming its slot.

CREATE TABLE replies (
    tenant_id bigint NOT NULL REFERENCES tenants ON DELETE CASCADE,
    scope_id bigint,  -- NULL for a call on the tenant itself, or for a user with no memory
    slot bytea NOT NULL,  -- unique across scopes, so that reusing a key for another is noticed
    request bytea NOT NULL,
    sealed bytea,
    expires_at timestamptz NOT NULL DEFAULT now() + interval '24 hours',
    PRIMARY KEY (tenant_id, slot),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CREATE INDEX ON replies (tenant_id, scope_id);
CREATE INDEX ON replies (tenant_id, expires_at);
CALL protect('replies');

-- Any scope of the handle's user will do, since erasure takes them all. None is made for the
-- purpose, or a refused call would add its user to the store.
CREATE FUNCTION a_scope_of_the_user(tenant bigint) RETURNS bigint LANGUAGE sql AS $$
    SELECT scope_id FROM scopes WHERE tenant_id = tenant AND user_label = handle() ->> 'user'
    LIMIT 1 FOR KEY SHARE
$$;

-- Gives no row if the slot was free and is now the caller's.
CREATE FUNCTION claim_reply(wanted bytea, asked bytea) RETURNS TABLE (request bytea, sealed bytea)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    scope bigint := a_scope_of_the_user(tenant);
BEGIN
    -- The write that follows flushes this with its own commit.
    PERFORM set_config('synchronous_commit', 'off', true);
    DELETE FROM replies WHERE tenant_id = tenant AND slot = wanted AND expires_at <= now();
    LOOP
        INSERT INTO replies (tenant_id, scope_id, slot, request)
        VALUES (tenant, scope, wanted, asked) ON CONFLICT DO NOTHING;
        EXIT WHEN FOUND;
        RETURN QUERY SELECT r.request, r.sealed FROM replies r
        WHERE r.tenant_id = tenant AND r.slot = wanted;
        EXIT WHEN FOUND;  -- If not, it was given up between the two statements.
    END LOOP;
    DELETE FROM replies WHERE tenant_id = tenant AND slot = ANY (ARRAY(
        SELECT slot FROM replies WHERE tenant_id = tenant AND expires_at <= now()
        LIMIT 100 FOR UPDATE SKIP LOCKED
    ));
END $$;

CREATE FUNCTION settle_reply(wanted bytea, answer bytea) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    DELETE FROM replies WHERE answer IS NULL
      AND tenant_id = (SELECT (caller()).tenant_id) AND slot = wanted AND sealed IS NULL;
    UPDATE replies SET sealed = answer, scope_id = coalesce(scope_id, a_scope_of_the_user(tenant_id))
    WHERE tenant_id = (SELECT (caller()).tenant_id) AND slot = wanted AND sealed IS NULL;
$$;

GRANT EXECUTE ON FUNCTION claim_reply, settle_reply TO keepwell_runtime;
