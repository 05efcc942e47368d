-- Changing the policy, keeping to its retention limits, and erasing a user.

CREATE FUNCTION apply_policy(new_source text, new_settings jsonb) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
    next_version integer;
BEGIN
    UPDATE tenants SET policy_version = policy_version + 1 WHERE tenant_id = tenant
    RETURNING policy_version INTO next_version;
    INSERT INTO policies (tenant_id, version, source, settings)
    VALUES (tenant, next_version, new_source, new_settings);
    RETURN next_version;
END $$;

CREATE FUNCTION policy_versions() RETURNS SETOF policies
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT * FROM policies WHERE tenant_id = (SELECT (caller()).tenant_id) ORDER BY version
$$;

CREATE FUNCTION is_admin() RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT who.user_label IS NULL AND holds(who, 'admin', '{}') FROM caller() AS who
$$;

CREATE FUNCTION rights_held() RETURNS text[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT ARRAY(
        SELECT "right" FROM grants g, caller() AS who
        WHERE g.tenant_id = who.tenant_id AND g.role IN (who.role, setting('narrow_to'))
        GROUP BY "right"
        HAVING bool_or(g.role = who.role) AND bool_or(g.role = coalesce(setting('narrow_to'), who.role))
        ORDER BY 1
    )
$$;

-- Names only, for a key that may inspect the whole tenant. Their memory still takes a handle each.
CREATE FUNCTION list_users() RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('inspect');
BEGIN
    RETURN QUERY SELECT DISTINCT user_label FROM scopes
    WHERE tenant_id = tenant AND user_label <> '' ORDER BY 1;
END $$;

-- When a record was last recalled. Apart from `records`, since a use is no change to the record.
CREATE TABLE record_uses (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    record_id uuid NOT NULL,
    used_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, scope_id, record_id),
    FOREIGN KEY (tenant_id, scope_id, record_id) REFERENCES records ON DELETE CASCADE
);
CALL protect('record_uses');
CREATE POLICY use ON record_uses TO keepwell_runtime
USING (scope_id = ANY ((SELECT scopes_with('read'))::bigint[]));

-- The limits come from the stored policy, so that no caller can shorten history by asking.
CREATE FUNCTION apply_retention() RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    mine bigint[] := editable_scopes();
    settings jsonb := (current_policy()).settings;
    oldest timestamptz :=
        now() - nullif((settings #> '{rollback,revision_days}')::float8, 0) * interval '1 day';
    removed integer;
BEGIN
    WITH old_revisions AS (
        DELETE FROM revisions v USING records r
        WHERE (r.tenant_id, r.scope_id, r.id) = (v.tenant_id, v.scope_id, v.record_id)
          AND v.tenant_id = tenant AND v.scope_id = ANY (mine)
          AND v.at < oldest AND v.number < r.revision
        RETURNING 1
    ), old_block_revisions AS (
        DELETE FROM block_revisions v USING blocks b
        WHERE (b.tenant_id, b.scope_id, b.id) = (v.tenant_id, v.scope_id, v.block_id)
          AND v.tenant_id = tenant AND v.scope_id = ANY (mine)
          AND v.at < oldest AND v.number < b.revision
        RETURNING 1
    ), old_refusals AS (
        DELETE FROM refusals WHERE tenant_id = tenant AND scope_id = ANY (mine)
          AND at < now() - (settings #> '{receipts,refusal_days}')::float8 * interval '1 day'
        RETURNING 1
    )
    SELECT count(*) INTO removed FROM (
        TABLE old_revisions UNION ALL TABLE old_block_revisions UNION ALL TABLE old_refusals
    ) AS gone;
    IF EXISTS (
        SELECT FROM sessions WHERE tenant_id = tenant AND scope_id = ANY (mine) AND temporary
    ) THEN
        DELETE FROM turns WHERE tenant_id = tenant AND scope_id = ANY (mine) AND expires_at <= now();
    END IF;
    PERFORM drop_old_traces();
    RETURN removed;
END $$;

-- Erases the handle's user. Every table of content hangs on `scopes`, so deleting a user's scopes
-- reaches tables that are added later too.
CREATE FUNCTION erase_user() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    erased text := handle() ->> 'user';
    theirs bigint[];
    counts jsonb;
BEGIN
    PERFORM require('erase', jsonb_build_object('user', erased));
    theirs := ARRAY(
        SELECT scope_id FROM scopes WHERE tenant_id = tenant AND user_label = erased FOR UPDATE
    );
    INSERT INTO tombstones
    SELECT tenant, tombstone(digest) FROM turns WHERE tenant_id = tenant AND scope_id = ANY (theirs)
    UNION
    SELECT tenant, tombstone(fingerprint) FROM records
    WHERE tenant_id = tenant AND scope_id = ANY (theirs) AND created_from = 'import'
    ON CONFLICT DO NOTHING;

    -- What they wrote into shared scopes is their text too.
    WITH shared AS (SELECT scope_id FROM scopes WHERE tenant_id = tenant AND user_label = ''),
    gone_records AS (
        DELETE FROM records WHERE tenant_id = tenant AND (
            scope_id = ANY (theirs) OR scope_id IN (TABLE shared) AND created_by = erased
        ) RETURNING 1
    ), gone_blocks AS (
        DELETE FROM blocks WHERE tenant_id = tenant AND (
            scope_id = ANY (theirs) OR scope_id IN (TABLE shared) AND created_by = erased
        ) RETURNING 1
    )
    SELECT jsonb_build_object(
        'scopes', cardinality(theirs),
        'records', (SELECT count(*) FROM gone_records),
        'blocks', (SELECT count(*) FROM gone_blocks),
        'sessions',
        (SELECT count(*) FROM sessions WHERE tenant_id = tenant AND scope_id = ANY (theirs)),
        'turns', (SELECT count(*) FROM turns WHERE tenant_id = tenant AND scope_id = ANY (theirs))
    ) INTO counts;
    DELETE FROM scopes WHERE tenant_id = tenant AND scope_id = ANY (theirs);
    UPDATE tenants SET erasures = erasures + 1 WHERE tenant_id = tenant;
    DELETE FROM api_keys WHERE tenant_id = tenant AND user_label = erased;

    -- Others' shared records stay, without the name. With no handle, this makes no revision.
    PERFORM set_config('keepwell.labels', '', true);
    UPDATE records
    SET owner = CASE owner WHEN erased THEN '' ELSE owner END,
        approved_by = CASE approved_by WHEN erased THEN '' ELSE approved_by END
    WHERE tenant_id = tenant AND erased IN (owner, approved_by);
    UPDATE revisions
    SET actor = CASE actor WHEN erased THEN '' ELSE actor END,
        reason = CASE actor WHEN erased THEN '' ELSE reason END,
        before = without_name(before, erased), after = without_name(after, erased)
    WHERE tenant_id = tenant AND erased IN (
        actor, before ->> 'owner', after ->> 'owner', after ->> 'approved_by'
    );
    UPDATE records r SET last_reason = '' FROM revisions v
    WHERE (v.tenant_id, v.scope_id, v.record_id, v.number) = (tenant, r.scope_id, r.id, r.revision)
      AND r.tenant_id = tenant AND v.actor = '' AND r.last_reason <> '';
    UPDATE block_revisions SET actor = '' WHERE tenant_id = tenant AND actor = erased;
    RETURN counts;
END $$;

CREATE FUNCTION without_name(state jsonb, name text) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN state || coalesce((
    SELECT jsonb_object_agg(field, ''::text) FROM unnest('{owner,approved_by}'::text[]) AS field
    WHERE state ->> field = name
), '{}');

GRANT SELECT, INSERT, UPDATE (used_at) ON record_uses TO keepwell_runtime;
GRANT EXECUTE ON FUNCTION
    apply_policy, policy_versions, is_admin, rights_held, list_users, apply_retention, erase_user
TO keepwell_runtime;
