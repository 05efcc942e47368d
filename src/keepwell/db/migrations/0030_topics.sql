-- Finding records by their topics, at a cost that does not grow with their number.

CREATE FUNCTION scoped_topics(tenant bigint, scope bigint, topics text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN ARRAY(SELECT tenant::text || ' ' || scope::text || ' ' || t FROM unnest(topics) t);
END $$;

CREATE INDEX ON records USING gin (scoped_topics(tenant_id, scope_id, topics))
WITH (fastupdate = off) WHERE stage = 'durable';

-- The first topic is the version of the rules that gave the rest. The condition always holds, and
-- keeps other queries off this index.
CREATE INDEX ON records (tenant_id, scope_id, coalesce(topics[1], ''))
WHERE stage = 'durable' AND cardinality(topics) >= 0;

-- The ids of readable records that had not ended at `since`: up to `per_topic` for each topic and
-- scope, and of those the `most` with the rarest topics. Under a policy `@>` gets no index, since
-- it is not leakproof. The rows themselves are then read through the policy.
CREATE FUNCTION records_about(
    wanted text[], since timestamptz, per_topic integer = NULL, most integer = NULL,
    kinds text[] = NULL, least_authority integer = 0
) RETURNS uuid[] LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = keepwell, pg_temp SET enable_seqscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    tenant bigint;
    readable bigint[];
BEGIN
    IF cardinality(wanted) = 0 THEN
        RETURN '{}';
    END IF;
    tenant := (caller()).tenant_id;
    readable := scopes_with('read');
    RETURN ARRAY(
        SELECT id
        FROM unnest(readable) scope, unnest(scoped_topics(tenant, scope, wanted)) topic, LATERAL (
            SELECT id, 1.0 / count(*) OVER () AS rarity FROM (
                SELECT id FROM records r
                WHERE scoped_topics(tenant_id, scope_id, topics) @> ARRAY[topic]
                  AND stage = 'durable' AND status <> 'archived' AND coalesce(kind = ANY (kinds), true)
                  AND coalesce(least(valid_to, expires_at) > since, true)
                  AND authority(r) >= least_authority
                LIMIT per_topic
            ) found
        ) weighed
        GROUP BY id ORDER BY sum(rarity) DESC, id LIMIT most
    );
END $$;

GRANT EXECUTE ON FUNCTION scoped_topics, records_about TO keepwell_runtime;
