-- The one way into force for a key that cannot edit records, governed by the stored policy.

-- Why the policy keeps a new record waiting for review, or NULL if it does not.
CREATE FUNCTION review_reason(origin text, kind text, pinned boolean, labels jsonb) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    settings jsonb := (current_policy()).settings;
    rules jsonb := settings -> 'promotion';
    inferred boolean := origin IN ('model-inferred', 'tool-output');
BEGIN
    RETURN CASE
        WHEN NOT settings #> '{kinds,allowed}' ? kind
            THEN format('the kind %s is not allowed', kind)
        WHEN NOT rules -> 'skip_review' ? origin
            THEN format('a %s record needs review', origin)
        WHEN inferred AND rules -> 'review_inferred_kinds' ? kind
            THEN format('an inferred %s needs review', kind)
        WHEN inferred AND pinned AND (rules -> 'review_inferred_pins')::boolean
            THEN 'an inferred pin needs review'
        WHEN NOT labels ? 'user' AND (rules -> 'review_shared')::boolean
             AND (inferred OR NOT may('approve', labels))
            THEN 'a record shared beyond one user needs review'
    END;
END $$;

-- Puts a record in force, retires those it replaces and flags those it disputes.
CREATE FUNCTION promote(target uuid, replaces uuid[], disputes uuid[], action text, reason text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    readable bigint[] := scopes_with('read');
    editable bigint[] := editable_scopes();
    new records;
    old records;
    held text;
BEGIN
    SELECT * INTO new FROM records
    WHERE tenant_id = tenant AND scope_id = ANY (readable) AND id = target FOR UPDATE;
    IF NOT FOUND THEN
        RAISE SQLSTATE 'KW004' USING MESSAGE = format('This scope has no record %s.', target);
    END IF;
    IF new.scope_id <> ALL (editable) THEN
        SELECT CASE
            WHEN new.created_at <> now() THEN 'it is waiting for review'
            ELSE review_reason(new.origin, new.kind, new.pinned, labels)
        END INTO held FROM scopes WHERE tenant_id = tenant AND scope_id = new.scope_id;
        IF held IS NOT NULL THEN
            PERFORM deny(format('This key cannot put the record in force: %s.', held));
        END IF;
    END IF;

    FOR old IN
        SELECT * FROM records
        WHERE tenant_id = tenant AND scope_id = ANY (readable) AND id = ANY (replaces || disputes)
        FOR UPDATE
    LOOP
        -- A user's sentence that a model picked out does not show that it contradicts another.
        IF old.scope_id <> ALL (editable) AND (
            authority(old) > authority(new) - (new.vouched_by IS NOT NULL)::integer
            OR (SELECT count(DISTINCT labels) > 1 FROM scopes
                WHERE tenant_id = tenant AND scope_id IN (old.scope_id, new.scope_id))
        ) THEN
            PERFORM deny(format('This key cannot displace record %s. Ask for a review.', old.id));
        END IF;
        IF old.id = ANY (replaces) THEN
            UPDATE records
            SET status = 'superseded', superseded_by = target,
                valid_to = greatest(valid_from, new.valid_from),
                last_action = 'superseded', last_reason = format('replaced by %s', target)
            WHERE tenant_id = tenant AND scope_id = old.scope_id AND id = old.id;
        ELSE
            UPDATE records
            SET status = 'conflicted',
                last_action = 'conflicted', last_reason = format('may conflict with %s', target)
            WHERE tenant_id = tenant AND scope_id = old.scope_id AND id = old.id;
        END IF;
    END LOOP;

    UPDATE records
    SET stage = 'durable', supersedes = ARRAY(SELECT DISTINCT unnest(supersedes || replaces)),
        last_action = action, last_reason = reason
    WHERE tenant_id = tenant AND scope_id = new.scope_id AND id = target;
END $$;

GRANT EXECUTE ON FUNCTION review_reason, promote TO keepwell_runtime;
