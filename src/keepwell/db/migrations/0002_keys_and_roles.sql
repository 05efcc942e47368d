-- Tenants with their shipped roles, and what an admin key may do to keys and roles.

-- For the owner only.
CREATE FUNCTION create_tenant(tenant_name text, policy_source text, policy_settings jsonb)
RETURNS bigint LANGUAGE plpgsql SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint;
BEGIN
    INSERT INTO tenants (name) VALUES (tenant_name) RETURNING tenant_id INTO tenant;
    INSERT INTO policies (tenant_id, version, source, settings)
    VALUES (tenant, 1, policy_source, policy_settings);
    INSERT INTO roles SELECT tenant, unnest('{agent,app,reviewer,worker,job,admin}'::text[]);
    INSERT INTO grants (tenant_id, role, "right", required_labels)
    SELECT tenant, role, unnest(rights::text[]), required::text[] FROM (VALUES
        ('agent',    '{read,propose,blocks}',                                        '{}'),
        ('app',      '{read,propose,blocks,record,write}',                           '{}'),
        ('app',      '{approve,inspect,erase}',                                      '{user}'),
        ('reviewer', '{read,inspect,approve}',                                       '{}'),
        ('worker',   '{work}',                                                       '{}'),
        ('job',      '{read,propose}',                                               '{}'),
        ('job',      '{record,write,approve,inspect}',                               '{user}'),
        ('admin',    '{read,propose,blocks,record,write,approve,inspect,erase,work,admin}', '{}')
    ) AS shipped (role, rights, required);
    RETURN tenant;
END $$;

-- The tenant of a key that holds a tenant-wide right. A key bound to one user holds none.
CREATE FUNCTION tenant_granting(wanted text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    who api_keys := caller();
BEGIN
    IF who.user_label IS NOT NULL OR NOT holds(who, wanted, '{}') THEN
        PERFORM deny(format('This needs a key with the right %L that is not bound to a user.', wanted));
    END IF;
    RETURN who.tenant_id;
END $$;

CREATE FUNCTION create_key(
    key_hash bytea, key_role text, bound_user text, key_name text, lifetime interval
) RETURNS uuid LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
    key_id uuid;
BEGIN
    IF NOT EXISTS (SELECT FROM roles WHERE tenant_id = tenant AND role = key_role) THEN
        RAISE SQLSTATE 'KW003' USING MESSAGE = format(
            'There is no role %L. Use one of: %s.', key_role,
            (SELECT string_agg(role, ', ' ORDER BY role) FROM roles WHERE tenant_id = tenant)
        );
    END IF;
    INSERT INTO api_keys (tenant_id, hash, role, user_label, name, expires_at)
    VALUES (tenant, key_hash, key_role, bound_user, key_name, now() + lifetime)
    RETURNING id INTO key_id;
    RETURN key_id;
END $$;

CREATE FUNCTION list_keys() RETURNS TABLE (
    id text, role text, "user" text, name text,
    created_at timestamptz, expires_at timestamptz, revoked_at timestamptz
) LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT id::text, role, user_label, name, created_at, expires_at, revoked_at FROM api_keys
    WHERE tenant_id = (SELECT tenant_granting('admin')) ORDER BY created_at
$$;

CREATE FUNCTION revoke_key(key_id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    UPDATE api_keys SET revoked_at = coalesce(revoked_at, now())
    WHERE tenant_id = tenant AND id::text = key_id;
    IF NOT FOUND THEN
        RAISE SQLSTATE 'KW004' USING MESSAGE = 'There is no key with that id. List the keys first.';
    END IF;
END $$;

CREATE FUNCTION grant_right(grantee text, granted text, required text[], allowed text[])
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
BEGIN
    INSERT INTO roles VALUES (tenant, grantee) ON CONFLICT DO NOTHING;
    INSERT INTO grants VALUES (tenant, grantee, granted, required, allowed) ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION list_grants()
RETURNS TABLE (role text, "right" text, required_labels text[], allowed_labels text[])
LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT role, "right", required_labels, allowed_labels FROM grants
    WHERE tenant_id = (SELECT tenant_granting('admin')) ORDER BY role, "right"
$$;

GRANT EXECUTE ON FUNCTION create_key, list_keys, revoke_key, grant_right, list_grants
TO keepwell_runtime;
