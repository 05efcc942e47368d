-- Keys that stand for signed tokens, taking rights away, and what the canary and the gauges read.

-- A key that is there already is left as it is, so one that was revoked stays so.
CREATE FUNCTION admit_token_key(key_hash bytea, key_role text, bound_user text, until timestamptz)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    DELETE FROM api_keys WHERE tenant_id = tenant AND id = ANY (ARRAY(
        SELECT id FROM api_keys
        WHERE tenant_id = tenant AND name = 'signed token' AND expires_at < now()
        FOR UPDATE SKIP LOCKED
    ));
    PERFORM create_key(key_hash, key_role, bound_user, 'signed token', until - now());
EXCEPTION WHEN unique_violation THEN
    NULL;
END $$;
CREATE INDEX ON api_keys (tenant_id, expires_at) WHERE name = 'signed token';

-- The canary goes on trying these. If it went by the grants alone, it could not miss one.
CREATE TABLE lost_rights (
    tenant_id bigint NOT NULL,
    role text NOT NULL,
    "right" text NOT NULL,
    required_labels text[] NOT NULL,
    allowed_labels text[] NOT NULL,
    PRIMARY KEY (tenant_id, role, "right", required_labels, allowed_labels),
    FOREIGN KEY (tenant_id, role) REFERENCES roles ON DELETE CASCADE
);
CALL protect('lost_rights');

CREATE FUNCTION note_lost_right() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    INSERT INTO lost_rights
    SELECT tenant_id, role, OLD."right", OLD.required_labels, OLD.allowed_labels FROM roles
    WHERE (tenant_id, role) = (OLD.tenant_id, OLD.role)
      AND EXISTS (SELECT FROM tenants WHERE tenant_id = OLD.tenant_id)
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
CREATE TRIGGER note_lost_right AFTER DELETE OR UPDATE ON grants
FOR EACH ROW EXECUTE FUNCTION note_lost_right();

CREATE FUNCTION revoke_right(grantee text, revoked text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    DELETE FROM grants WHERE (tenant_id, role, "right") = (tenant, grantee, revoked);
    IF NOT FOUND THEN
        RAISE SQLSTATE 'KW004' USING MESSAGE = format(
            'The role %L does not have the right %L. List the roles first.', grantee, revoked
        );
    END IF;
    IF NOT holds(caller(), 'admin', '{}') THEN
        RAISE SQLSTATE 'KW003' USING MESSAGE =
            'That would lock this key out. Do it with an admin key of another role.';
    END IF;
END $$;

CREATE FUNCTION list_lost_rights()
RETURNS TABLE (role text, "right" text, required_labels text[], allowed_labels text[])
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    RETURN QUERY SELECT l.role, l."right", l.required_labels, l.allowed_labels FROM lost_rights l
    WHERE tenant_id = tenant;
END $$;

CREATE FUNCTION accept_lost_rights() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    DELETE FROM lost_rights WHERE tenant_id = tenant;
END $$;

CREATE FUNCTION require_tenant_wide(wanted text) RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp
RETURN tenant_granting(wanted);

CREATE FUNCTION review_backlog() RETURNS TABLE (waiting bigint, oldest_seconds float8)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    RETURN QUERY SELECT count(*), coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8
    FROM records
    WHERE tenant_id = tenant AND stage = 'proposed' AND coalesce(expires_at > now(), true);
END $$;
CREATE INDEX ON records (tenant_id) WHERE stage = 'proposed';

GRANT EXECUTE ON FUNCTION
    admit_token_key, revoke_right, list_lost_rights, accept_lost_rights, require_tenant_wide,
    review_backlog
TO keepwell_runtime;
