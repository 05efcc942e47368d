-- A key that only proposes writes inferences and nothing else, whatever it quotes.

DROP POLICY add ON records;
DROP FUNCTION user_said;

-- No key inserts a record that is in force: that is for promote() alone.
CREATE POLICY add ON records FOR INSERT TO keepwell_runtime
WITH CHECK (stage IN ('observed', 'proposed') AND (
    scope_id = ANY ((SELECT scopes_with('write'))::bigint[])
    OR scope_id = ANY ((SELECT scopes_with('propose'))::bigint[])
       AND origin = 'model-inferred' AND created_from = 'extraction' AND vouched_by IS NULL
));

CREATE INDEX ON records (tenant_id, scope_id, stage) WHERE stage IN ('revoked', 'rejected');

-- Puts a record in force, retires those it replaces and flags those it disputes.
CREATE OR REPLACE FUNCTION promote(
    target uuid, replaces uuid[], disputes uuid[], action text, reason text
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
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
            WHEN new.origin = 'model-inferred' AND EXISTS (
                SELECT FROM records r
                WHERE r.tenant_id = tenant AND r.scope_id = ANY (readable)
                  AND r.stage IN ('revoked', 'rejected') AND lower(r.text) = lower(new.text)
            ) THEN 'a person has withdrawn these words'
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
        IF old.scope_id <> ALL (editable) AND (
            authority(old) > authority(new)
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
