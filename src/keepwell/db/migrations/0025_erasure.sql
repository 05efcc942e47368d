-- Erasing a user, one of their projects, or one record.

-- When each erasure was, and which scopes it changed. `subject` is a hash, and names nobody.
CREATE TABLE erasures (
    tenant_id bigint NOT NULL REFERENCES tenants ON DELETE CASCADE,
    number integer NOT NULL,
    subject bytea,  -- NULL for a record
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    scope_ids bigint[] NOT NULL,
    PRIMARY KEY (tenant_id, number)
);
CREATE INDEX ON erasures (subject, tenant_id);
CALL protect('erasures');

CREATE FUNCTION erasure_subject(project text) RETURNS bytea LANGUAGE sql STABLE
RETURN sha256(hash_of(handle() ->> 'user') || coalesce(hash_of(project), ''));

CREATE FUNCTION erased_at() RETURNS timestamptz
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT max(at) FROM erasures
    WHERE tenant_id = (SELECT (caller()).tenant_id) AND (SELECT may('read', handle()))
      AND subject IN (erasure_subject(NULL), erasure_subject(handle() ->> 'project'))
$$;

-- What a process has to drop from its cache, if the last erasure that it knew of was `known`.
CREATE FUNCTION scopes_erased_since(known integer) RETURNS bigint[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp
RETURN ARRAY(
    SELECT DISTINCT unnest(scope_ids) FROM erasures
    WHERE tenant_id = (SELECT (caller()).tenant_id) AND number > known
);

-- Waits until no other call of the handle's user is in progress, and keeps new ones out.
CREATE FUNCTION begin_erasure() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
BEGIN
    PERFORM require('erase', jsonb_build_object('user', handle() ->> 'user'));
    PERFORM lock_alone(tenant, 'user', handle() ->> 'user');
    PERFORM lock_for_write(tenant, handle() ->> 'user', true);
    RETURN tenant;
END $$;

CREATE FUNCTION note_erasure(tenant bigint, subject bytea, touched bigint[]) RETURNS void
LANGUAGE sql AS $$
    WITH counted AS (
        UPDATE tenants SET erasures = erasures + 1 WHERE tenant_id = tenant RETURNING erasures
    )
    INSERT INTO erasures (tenant_id, number, subject, scope_ids)
    SELECT tenant, erasures, subject, touched FROM counted
$$;

-- Deletes records so that those which stay read as if these had never been written. Returns the
-- scopes that held them.
CREATE FUNCTION delete_records(tenant bigint, doomed uuid[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    erased text := handle() ->> 'user';
    near bigint[] := scopes_of_user(tenant, erased) || scopes_of_user(tenant, '');
    disputed uuid[];
    touched bigint[];
BEGIN
    FOR step IN 1..cardinality(doomed) LOOP
        UPDATE records r
        SET superseded_by = gone.superseded_by,
            last_action = 'superseded', last_reason = format('replaced by %s', gone.superseded_by)
        FROM records gone
        WHERE r.tenant_id = tenant AND r.scope_id = ANY (near) AND r.id <> ALL (doomed)
          AND gone.tenant_id = tenant AND gone.scope_id = ANY (near) AND gone.id = ANY (doomed)
          AND r.superseded_by = gone.id AND gone.superseded_by <> r.id;
        EXIT WHEN NOT FOUND;
    END LOOP;
    -- The user's own earlier statement stays ended, since they have taken it back themselves.
    UPDATE records
    SET superseded_by = NULL,
        status = CASE WHEN created_by <> erased AND status = 'superseded' THEN 'active' ELSE status END,
        valid_to = CASE WHEN created_by = erased THEN valid_to END,
        last_action = CASE WHEN created_by = erased THEN 'superseded' ELSE 'restored' END,
        last_reason = 'what replaced it was erased'
    WHERE tenant_id = tenant AND scope_id = ANY (near) AND id <> ALL (doomed)
      AND superseded_by = ANY (doomed);
    UPDATE records
    SET supersedes = ARRAY(SELECT id FROM unnest(supersedes) AS id WHERE id <> ALL (doomed)),
        last_action = 'unlinked', last_reason = 'what it replaced was erased'
    WHERE tenant_id = tenant AND scope_id = ANY (near) AND id <> ALL (doomed)
      AND supersedes && doomed;

    disputed := ARRAY(
        SELECT unnest(ARRAY[record_id, target_id]) FROM links
        WHERE tenant_id = tenant AND kind = 'contradicts' AND ARRAY[record_id, target_id] && doomed
    );
    INSERT INTO tombstones
    SELECT tenant, tombstone(fingerprint) FROM records
    WHERE tenant_id = tenant AND scope_id = ANY (near) AND id = ANY (doomed)
      AND created_from = 'import'
    ON CONFLICT DO NOTHING;
    WITH gone AS (
        DELETE FROM records WHERE tenant_id = tenant AND scope_id = ANY (near) AND id = ANY (doomed)
        RETURNING scope_id
    )
    SELECT ARRAY(SELECT DISTINCT scope_id FROM gone) INTO touched;
    UPDATE records r
    SET status = 'active', last_action = 'unflagged', last_reason = 'what it contradicted was erased'
    WHERE tenant_id = tenant AND id = ANY (disputed) AND status = 'conflicted' AND NOT EXISTS (
        SELECT FROM links
        WHERE tenant_id = tenant AND kind = 'contradicts' AND r.id IN (record_id, target_id)
    );
    DELETE FROM traces
    WHERE tenant_id = tenant AND scope_id = ANY (near) AND mentions && doomed;
    RETURN touched;
END $$;

-- The same, where the user stays: an older export is recognised by the ids, and the answers that
-- were kept for repeated requests go, since they quote records.
CREATE FUNCTION delete_some_records(tenant bigint, doomed uuid[]) RETURNS bigint[] LANGUAGE sql AS $$
    INSERT INTO tombstones SELECT tenant, lineage_tombstone(id) FROM unnest(doomed) AS id
    ON CONFLICT DO NOTHING;
    DELETE FROM replies
    WHERE tenant_id = tenant AND scope_id = ANY (scopes_of_user(tenant, handle() ->> 'user'));
    SELECT delete_records(tenant, doomed);
$$;

-- A shared record that another user has stated too is theirs from now on, without its history.
CREATE FUNCTION hand_over_shared_records(tenant bigint, shared bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    labels text := setting('labels');
    erased text := handle() ->> 'user';
BEGIN
    PERFORM set_config('keepwell.labels', '', true);  -- With no handle, this makes no revision.
    WITH heirs AS (
        SELECT DISTINCT ON (r.id) r.scope_id, r.id, author.user_label
        FROM records r
        JOIN sources s ON (s.tenant_id, s.record_scope_id, s.record_id) = (tenant, r.scope_id, r.id)
        JOIN scopes author ON (author.tenant_id, author.scope_id) = (tenant, s.scope_id)
        WHERE r.tenant_id = tenant AND r.scope_id = ANY (shared) AND r.created_by = erased
          AND author.user_label NOT IN (erased, '') AND s.cited_fingerprint = r.fingerprint
        ORDER BY r.id, s.id
    ), history AS (
        DELETE FROM revisions
        WHERE tenant_id = tenant AND (scope_id, record_id) IN (SELECT scope_id, id FROM heirs)
    )
    UPDATE records r
    SET created_by = user_label, owner = CASE owner WHEN erased THEN user_label ELSE owner END,
        metadata = '{}', last_reason = ''
    FROM heirs WHERE (r.tenant_id, r.scope_id, r.id) = (tenant, heirs.scope_id, heirs.id);
    PERFORM set_config('keepwell.labels', labels, true);
END $$;

-- Every table of content hangs on `scopes`, so deleting those reaches tables that are added later.
-- With a project, it takes the user's scopes of that project; with NULL, all of them.
CREATE FUNCTION delete_scopes(tenant bigint, project text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    erased text := handle() ->> 'user';
    theirs bigint[];
    shared bigint[];
    spoken uuid[];
    doomed uuid[];
    touched bigint[];
    counts jsonb;
BEGIN
    SELECT coalesce(array_agg(scope_id) FILTER (WHERE user_label = erased), '{}'),
        coalesce(array_agg(scope_id) FILTER (WHERE user_label = ''), '{}')
    INTO theirs, shared FROM scopes
    WHERE tenant_id = tenant AND user_label IN (erased, '')
      AND (project IS NULL OR labels ->> 'project' = project);
    PERFORM hand_over_shared_records(tenant, shared);

    spoken := ARRAY(SELECT id FROM turns WHERE tenant_id = tenant AND scope_id = ANY (theirs));
    doomed := ARRAY(
        SELECT id FROM records
        WHERE tenant_id = tenant AND scope_id = ANY (theirs || shared)
          AND (scope_id = ANY (theirs) OR created_by = erased)
        UNION  -- What was kept more widely, on the word of these conversations alone.
        SELECT id FROM records r
        WHERE tenant_id = tenant AND created_by = erased
          AND scope_id = ANY (scopes_of_user(tenant, erased) || scopes_of_user(tenant, ''))
          AND (metadata ->> 'worded_in' IN (SELECT unnest(spoken)::text) OR (
              SELECT bool_and(coalesce(turn_id IN (SELECT unnest(spoken)), false)) FROM sources
              WHERE (tenant_id, record_scope_id, record_id) = (tenant, r.scope_id, r.id)
          ))
    );
    INSERT INTO tombstones
    SELECT tenant, tombstone(digest) FROM turns WHERE tenant_id = tenant AND scope_id = ANY (theirs)
    ON CONFLICT DO NOTHING;
    IF project IS NULL THEN
        touched := delete_records(tenant, doomed);
    ELSE
        touched := delete_some_records(tenant, doomed);
        PERFORM forget_turns(tenant, theirs, spoken);
        DELETE FROM traces
        WHERE tenant_id = tenant AND scope_id = ANY (scopes_of_user(tenant, erased))
          AND present_name(tenant, labels ->> 'project') = project;
        -- A buried lineage would stand for the whole user.
        INSERT INTO tombstones
        SELECT tenant, sha256(lineage_tombstone(unnest(lineage))) FROM scopes
        WHERE tenant_id = tenant AND scope_id = ANY (theirs)
        ON CONFLICT DO NOTHING;
        UPDATE scopes SET lineage = '{}' WHERE tenant_id = tenant AND scope_id = ANY (theirs);
    END IF;

    WITH gone_blocks AS (
        DELETE FROM blocks WHERE tenant_id = tenant
          AND (scope_id = ANY (theirs) OR scope_id = ANY (shared) AND created_by = erased)
        RETURNING id
    ), buried_blocks AS (
        INSERT INTO tombstones SELECT tenant, lineage_tombstone(id) FROM gone_blocks
        WHERE project IS NOT NULL ON CONFLICT DO NOTHING
    )
    SELECT jsonb_build_object(
        'scopes', cardinality(theirs), 'record_ids', doomed, 'turns', cardinality(spoken),
        'blocks', (SELECT count(*) FROM gone_blocks), 'paused', in_pause('infinity'),
        'sessions',
        (SELECT count(*) FROM sessions WHERE tenant_id = tenant AND scope_id = ANY (theirs))
    ) INTO counts;
    DELETE FROM scopes WHERE tenant_id = tenant AND scope_id = ANY (theirs);
    PERFORM note_erasure(tenant, erasure_subject(project), theirs || touched);
    RETURN counts;
END $$;

CREATE FUNCTION erase_project() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF NOT handle() ? 'project' THEN
        RAISE SQLSTATE 'KW001' USING MESSAGE = 'Name the project to erase.';
    END IF;
    RETURN delete_scopes(begin_erasure(), handle() ->> 'project');
END $$;

CREATE OR REPLACE FUNCTION erase_user() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := begin_erasure();
    erased text := handle() ->> 'user';
    whole_user jsonb := jsonb_build_object('user', erased);
    paused_since timestamptz := (SELECT min(since) FROM own_pauses() WHERE until IS NULL);
    counts jsonb := delete_scopes(tenant, NULL);
BEGIN
    IF paused_since IS NOT NULL THEN
        WITH empty AS (
            INSERT INTO scopes (tenant_id, labels, labels_hash)
            VALUES (tenant, whole_user, hash_of(whole_user::text)) RETURNING scope_id
        )
        INSERT INTO pauses SELECT tenant, scope_id, paused_since FROM empty;
    END IF;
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

-- The turn stays, so that its session can still be replayed. Spaces keep other quotes in place.
CREATE FUNCTION blank_quote(tenant bigint, source sources) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    turn turns;
    start integer;
    size integer;
BEGIN
    SELECT * INTO turn FROM turns
    WHERE tenant_id = tenant AND id = source.turn_id
      AND scope_id = ANY (scopes_of_user(tenant, handle() ->> 'user'));
    start := coalesce(source.span[1] + 1, nullif(strpos(turn.text, source.quote), 0));
    size := coalesce(source.span[2] - source.span[1], length(source.quote));
    IF start IS NULL THEN
        start := 1;
        size := length(turn.text);
    END IF;
    DELETE FROM traces
    WHERE tenant_id = tenant AND scope_id = ANY (scopes_of_user(tenant, handle() ->> 'user'))
      AND (query = left(turn.text, 2000) OR turn.id = ANY (mentions));
    UPDATE turns
    SET text = overlay(text PLACING rpad('[erased]', size) FROM start), encoder = NULL,
        passages = '{}', embeddings = '{}', fields = (
            SELECT json_object_agg(key, CASE key WHEN 'content' THEN 'true' ELSE value END)
            FROM json_each(turn.fields)
            WHERE key = 'content' OR strpos(
                value::text, trim('"' FROM to_json(substr(turn.text, start, size))::text)
            ) = 0
        )
    WHERE (tenant_id, scope_id, id) = (tenant, turn.scope_id, turn.id);
END $$;

-- Takes a record that the user wrote, its copies, and its words in the turns that it quotes.
CREATE FUNCTION erase_record(target uuid) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := begin_erasure();
    erased text := handle() ->> 'user';
    theirs bigint[] := scopes_of_user(tenant, erased);
    near bigint[] := theirs || scopes_of_user(tenant, '');
    original records;
    doomed uuid[];
    quotes sources[];
BEGIN
    SELECT * INTO original FROM records
    WHERE tenant_id = tenant AND scope_id = ANY (near) AND id = target
      AND (scope_id = ANY (theirs) OR created_by = erased);
    IF NOT FOUND THEN
        RAISE SQLSTATE 'KW004' USING MESSAGE = format(
            'This user wrote no record %s. A shared one is erased under its author''s name.', target
        );
    END IF;
    doomed := ARRAY(
        SELECT id FROM records
        WHERE tenant_id = tenant AND scope_id = ANY (near)
          AND (scope_id = ANY (theirs) OR created_by = erased)
          AND (id = target OR (scope_id, fingerprint) = (original.scope_id, original.fingerprint)
               OR ttl IS NOT NULL AND id IN (
                   SELECT copy.record_id
                   FROM sources s JOIN sources copy USING (tenant_id, turn_id, span)
                   WHERE (tenant_id, s.record_scope_id, s.record_id)
                       = (tenant, original.scope_id, target)
               ))
    );
    quotes := ARRAY(
        SELECT s FROM sources s
        WHERE tenant_id = tenant AND scope_id = ANY (theirs) AND record_id = ANY (doomed)
          AND turn_id IS NOT NULL
    );
    PERFORM blank_quote(tenant, one) FROM unnest(quotes) AS one;
    PERFORM note_erasure(tenant, NULL, delete_some_records(tenant, doomed) || ARRAY(
        SELECT DISTINCT scope_id FROM turns
        WHERE tenant_id = tenant AND scope_id = ANY (theirs)
          AND id IN (SELECT turn_id FROM unnest(quotes))
    ));
    DELETE FROM traces
    WHERE tenant_id = tenant AND scope_id = ANY (theirs) AND strpos(query, original.text) > 0;
    RETURN jsonb_build_object(
        'scopes', 0, 'record_ids', doomed, 'blocks', 0, 'sessions', 0,
        'turns', (SELECT count(DISTINCT turn_id) FROM unnest(quotes)), 'paused', in_pause('infinity')
    );
END $$;

GRANT EXECUTE ON FUNCTION erased_at, scopes_erased_since, erase_project, erase_record
TO keepwell_runtime;
