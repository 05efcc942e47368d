-- Reading the index's nominees back in their present state. These functions run with the caller's
-- rights, under row-level security. As functions, they are planned once even behind a pooler.

-- What the record said when the source was cited. Once that differs, the source is outdated.
ALTER TABLE sources ADD cited_fingerprint bytea;

CREATE FUNCTION stamp_source() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF handle() IS NOT NULL THEN
        SELECT fingerprint INTO NEW.cited_fingerprint FROM records
        WHERE (tenant_id, scope_id, id) = (NEW.tenant_id, NEW.record_scope_id, NEW.record_id);
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER stamp_source BEFORE INSERT ON sources FOR EACH ROW EXECUTE FUNCTION stamp_source();

-- A record gives way to one in a narrower scope, of no less authority, that says otherwise.
CREATE FUNCTION shadowed(tenant bigint, ids uuid[], as_of timestamptz) RETURNS uuid[]
LANGUAGE plpgsql STABLE SET search_path = keepwell, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        WITH visible AS MATERIALIZED (SELECT scope_id, labels FROM scopes WHERE tenant_id = tenant)
        SELECT wide.id
        FROM records wide
        JOIN visible wide_scope USING (scope_id)
        JOIN visible narrow_scope
          ON narrow_scope.labels <> wide_scope.labels AND narrow_scope.labels @> wide_scope.labels
        JOIN records narrow ON (narrow.tenant_id, narrow.scope_id) = (tenant, narrow_scope.scope_id)
        WHERE wide.tenant_id = tenant AND wide.id = ANY (ids)
          AND authority(narrow) >= authority(wide)
          AND in_force(narrow, coalesce(as_of, statement_timestamp()))
          AND (narrow.key = wide.key OR narrow.fingerprint = wide.fingerprint
               OR (narrow.id, wide.id) IN (
                   SELECT record_id, target_id FROM links
                   WHERE tenant_id = tenant AND kind = 'shadows'
               ))
    );
END $$;

-- Why a record is not recalled, or NULL if it is.
CREATE FUNCTION lapse(r records, as_of timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN CASE
    WHEN CASE WHEN as_of IS NULL THEN in_force(r, statement_timestamp()) ELSE held_at(r, as_of) END
        THEN NULL
    WHEN r.stage NOT IN ('durable', 'expired') THEN r.stage
    WHEN NOT r.was_durable THEN 'lapsed unreviewed'
    WHEN r.status = 'archived' THEN 'archived'
    WHEN r.valid_from > coalesce(as_of, statement_timestamp()) AND r.earlier_validity = '{}'
        THEN 'not yet valid'
    WHEN r.status = 'superseded' THEN 'superseded'
    ELSE 'expired'
END;

-- A passage of each of `turn_ids`; and `record_ids`, with every record that cites those turns.
CREATE FUNCTION read_back(
    tenant bigint, turn_ids uuid[], starts integer[], ends integer[], record_ids uuid[],
    as_of timestamptz, has_records boolean, has_wider_records boolean
) RETURNS json LANGUAGE plpgsql STABLE SET search_path = keepwell, pg_temp
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    found_turns json;
    found_records json;
    hidden uuid[];
BEGIN
    IF turn_ids <> '{}' THEN
        SELECT json_agg(t) INTO found_turns
        FROM unnest(turn_ids, starts, ends) AS wanted (id, start, stop), LATERAL (
            SELECT id, scope_id, session_id, position, message_id, role, name, agent, said_at, path,
                substr(text, start + 1, stop - start) AS text,
                role IN ('assistant', 'summary') AND EXISTS (
                    SELECT FROM reversals v
                    WHERE (v.tenant_id, v.scope_id, v.turn_id) = (tenant, turns.scope_id, turns.id)
                ) AS is_reversed
            FROM turns WHERE tenant_id = tenant AND id = wanted.id LIMIT 1
        ) t;
        IF has_records THEN
            record_ids := record_ids || ARRAY(
                SELECT record_id FROM sources WHERE tenant_id = tenant AND turn_id = ANY (turn_ids)
            );
        END IF;
    END IF;
    IF record_ids <> '{}' THEN
        IF has_wider_records THEN
            hidden := shadowed(tenant, record_ids, as_of);
        END IF;
        SELECT json_agg(r) INTO found_records
        FROM (SELECT DISTINCT unnest(record_ids)) AS wanted (id), LATERAL (
            SELECT id, scope_id, text, kind, key, origin, confidence, pinned, owner, created_by,
                created_from, approved_by, run_id, created_at, updated_at, valid_from, valid_to,
                last_validated_at, review_at, expires_at, supersedes, superseded_by, metadata,
                revision, present_stage(r) AS stage, present_status(r) AS status,
                coalesce(lapse(r, as_of), CASE WHEN id = ANY (hidden) THEN 'overridden' END) AS lapse,
                (SELECT json_agg(s ORDER BY s.id) FROM (
                    SELECT id, turn_id, session_id, message_id, path, url, version, quote, span,
                        speaker, said_at, cited_fingerprint <> r.fingerprint AS is_outdated
                    FROM sources
                    WHERE (tenant_id, record_scope_id, record_id) = (tenant, r.scope_id, r.id)
                ) s) AS sources,
                (SELECT json_agg(l) FROM (
                    SELECT kind, target_id AS id FROM links
                    WHERE (tenant_id, scope_id, record_id) = (tenant, r.scope_id, r.id)
                    UNION ALL
                    SELECT kind, record_id FROM links
                    WHERE (tenant_id, target_scope_id, target_id) = (tenant, r.scope_id, r.id)
                ) l) AS links
            FROM records r WHERE tenant_id = tenant AND id = wanted.id LIMIT 1
        ) r;
    END IF;
    RETURN json_build_object('turns', found_turns, 'records', found_records);
END $$;

GRANT EXECUTE ON FUNCTION shadowed, lapse, read_back TO keepwell_runtime;
