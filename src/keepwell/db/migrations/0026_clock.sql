-- A clock can step back. What has been written is then still in the past, and the next write later.

ALTER TABLE records ADD clock timestamptz;  -- store_clock() at the last change

CREATE INDEX ON records (tenant_id, greatest(clock, last_validated_at))
WHERE greatest(clock, last_validated_at) IS NOT NULL;

-- Never earlier than a write that it can see. One that is over a week ahead was the wrong one.
CREATE FUNCTION store_clock(tenant bigint) RETURNS timestamptz
LANGUAGE plpgsql SET search_path = keepwell, pg_temp AS $$
DECLARE
    present timestamptz := clock_timestamp();
BEGIN
    RETURN coalesce((
        SELECT max(greatest(clock, last_validated_at)) + interval '1 microsecond' FROM records
        WHERE tenant_id = tenant
          AND greatest(clock, last_validated_at) BETWEEN present AND present + interval '7 days'
    ), present);
END $$;

CREATE FUNCTION own_clock() RETURNS timestamptz
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    RETURN store_clock((caller()).tenant_id);
END $$;

CREATE FUNCTION stamp_clock() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    NEW.clock := store_clock(NEW.tenant_id);
    RETURN NEW;
END $$;

CREATE TRIGGER stamp_clock BEFORE INSERT OR UPDATE OF valid_from, valid_to, expires_at ON records
FOR EACH ROW WHEN (handle() IS NOT NULL) EXECUTE FUNCTION stamp_clock();

-- `at`, unless that means the present and the record has seen a later time.
CREATE FUNCTION time_for(r records, at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE
RETURN CASE WHEN at >= now() THEN greatest(at, r.clock, r.last_validated_at) ELSE at END;

CREATE OR REPLACE FUNCTION in_force(r records, at timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN r.stage = 'durable' AND r.status <> 'archived' AND r.valid_from <= time_for(r, at)
    AND coalesce(least(r.valid_to, r.expires_at) > time_for(r, at), true);

CREATE OR REPLACE FUNCTION present_status(r records) RETURNS text LANGUAGE sql STABLE
RETURN CASE
    WHEN r.status = 'superseded' AND r.valid_to > time_for(r, statement_timestamp()) THEN 'active'
    WHEN r.status = 'active' AND r.review_at <= statement_timestamp() THEN 'stale'
    ELSE r.status
END;

CREATE OR REPLACE FUNCTION snapshot(r records) RETURNS jsonb LANGUAGE sql STABLE SET timezone = 'UTC'
RETURN to_jsonb(r) - '{tenant_id,scope_id,fingerprint,topics,encoder,embedding,updated_at,
                       was_durable,revision,last_action,last_reason,change,clock}'::text[];

GRANT EXECUTE ON FUNCTION own_clock, time_for TO keepwell_runtime;
