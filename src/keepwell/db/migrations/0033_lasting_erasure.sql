-- Erasing a user keeps the pauses that are over, and erasing a record takes what repeats it.

-- They hang on the erasure, whose subject is a hash, so that no scope has to keep the user's name.
ALTER TABLE erasures ADD pauses tstzrange[] NOT NULL DEFAULT '{}';

CREATE OR REPLACE FUNCTION own_pauses() RETURNS SETOF pauses
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    who api_keys := caller();
BEGIN
    RETURN QUERY SELECT p.* FROM scopes s JOIN pauses p USING (tenant_id, scope_id)
    WHERE s.tenant_id = who.tenant_id AND reaches(who, handle(), handle())
      AND s.labels_hash = hash_of(jsonb_build_object('user', handle() ->> 'user')::text)
    UNION ALL
    SELECT e.tenant_id, NULL, lower(pause), upper(pause) FROM erasures e, unnest(e.pauses) AS pause
    WHERE e.tenant_id = who.tenant_id AND e.subject = erasure_subject(NULL)
      AND reaches(who, handle(), handle());
END $$;

CREATE OR REPLACE FUNCTION erase_user() RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := begin_erasure();
    erased text := handle() ->> 'user';
    whole_user jsonb := jsonb_build_object('user', erased);
    paused_since timestamptz := (SELECT min(since) FROM own_pauses() WHERE until IS NULL);
    ended tstzrange[] := ARRAY(
        SELECT tstzrange(since, until) FROM own_pauses() WHERE scope_id IS NOT NULL AND since < until
    );
    counts jsonb := delete_scopes(tenant, NULL);
BEGIN
    UPDATE erasures SET pauses = ended
    WHERE tenant_id = tenant AND number = (SELECT erasures FROM tenants WHERE tenant_id = tenant);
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

-- Each sentence or line, and how many characters come before it.
CREATE FUNCTION sentences_of(words text) RETURNS TABLE (sentence text, start integer)
LANGUAGE sql IMMUTABLE AS $$
    SELECT part, (sum(length(part) + 1) OVER (ORDER BY n))::integer - length(part) - 1
    FROM unnest(string_to_array(regexp_replace(words, '([.!?])\s', E'\\1\n', 'g'), E'\n'))
        WITH ORDINALITY AS parts (part, n)
$$;

-- A record says "the user" where a turn says "I" or "you".
CREATE FUNCTION stems_of(words text) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN array_remove(tsvector_to_array(to_tsvector('pg_catalog.english', left(words, 50000))), 'user');

-- It needs every stem of the wording, or in an answer to it half of them. One or two stems alone
-- also occur by chance, as "I smoke" does in "run the smoke test again tonight".
CREATE FUNCTION repeats(sentence text, wording text, stems text[], is_answer boolean)
RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    said text[] := stems_of(sentence);
    shared integer := (SELECT count(*) FROM unnest(stems) AS stem WHERE stem = ANY (said));
BEGIN
    RETURN octet_length(wording) >= 16 AND strpos(lower(sentence), lower(wording)) > 0
        OR shared > 0 AND is_answer AND 2 * shared >= cardinality(stems)
        OR shared > 0 AND shared = cardinality(stems) AND (shared > 2 OR cardinality(said) <= shared + 2);
END $$;

-- Where turns of these scopes repeat a wording. The traces and actions that do are deleted.
CREATE FUNCTION take_repeats(tenant bigint, scope_ids bigint[], wording text, quotes sources[])
RETURNS sources[] LANGUAGE plpgsql AS $$
DECLARE
    stems text[] := stems_of(wording);
    -- Far cheaper to look for than stems are. A stem's last letter need not be the word's.
    clue text := coalesce((
        SELECT left(stem, -1) FROM unnest(stems) AS stem ORDER BY length(stem) DESC LIMIT 1
    ), lower(wording));
    answers uuid[] := ARRAY(
        SELECT answer.id FROM turns asked JOIN turns answer USING (tenant_id, scope_id, session_id)
        WHERE tenant_id = tenant AND scope_id = ANY (scope_ids)
          AND (asked.id IN (SELECT turn_id FROM unnest(quotes)) OR asked.text = wording)
          AND answer.role = 'assistant' AND answer.position > asked.position AND NOT EXISTS (
            SELECT FROM turns t
            WHERE (t.tenant_id, t.scope_id, t.session_id) = (tenant, asked.scope_id, asked.session_id)
              AND t.role = 'user' AND t.position > asked.position AND t.position < answer.position
        )
    );
BEGIN
    DELETE FROM traces
    WHERE tenant_id = tenant AND scope_id = ANY (scope_ids) AND strpos(lower(query), clue) > 0
      AND EXISTS (SELECT FROM sentences_of(query) WHERE repeats(sentence, wording, stems, false));
    DELETE FROM actions
    WHERE tenant_id = tenant AND scope_id = ANY (scope_ids) AND EXISTS (
        SELECT FROM concat_ws(E'\n', command, error, commits, todos) AS words, sentences_of(words)
        WHERE strpos(lower(words), clue) > 0 AND repeats(sentence, wording, stems, false)
    );
    RETURN ARRAY(
        SELECT jsonb_populate_record(NULL::sources, jsonb_build_object(
            'turn_id', t.id, 'span', ARRAY[start, start + length(sentence)]
        ))
        FROM turns t, sentences_of(t.text)
        WHERE t.tenant_id = tenant AND t.scope_id = ANY (scope_ids)
          AND (t.id = ANY (answers) OR strpos(lower(t.text), clue) > 0)
          AND repeats(sentence, wording, stems, t.id = ANY (answers))
    );
END $$;

-- Takes a record that the user wrote, its copies, the requests to retract it, and its words in the
-- turns that it quotes and in the conversations that it applied to.
CREATE OR REPLACE FUNCTION erase_record(target uuid) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := begin_erasure();
    erased text := handle() ->> 'user';
    theirs bigint[] := scopes_of_user(tenant, erased);
    near bigint[] := theirs || scopes_of_user(tenant, '');
    original records;
    doomed uuid[];
    quotes sources[];
    repeated sources[] := '{}';
    reached bigint[];
    wording text;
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
               OR metadata ->> 'retracts' = target::text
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
    reached := ARRAY(
        SELECT scope_id FROM scopes
        WHERE tenant_id = tenant AND scope_id = ANY (theirs) AND labels @> (
            SELECT labels - '{session,task}'::text[] FROM scopes
            WHERE (tenant_id, scope_id) = (tenant, original.scope_id)
        )
        UNION
        SELECT scope_id FROM turns
        WHERE tenant_id = tenant AND scope_id = ANY (theirs)
          AND id IN (SELECT turn_id FROM unnest(quotes))
    );
    FOR wording IN
        SELECT DISTINCT sentence FROM (
            SELECT original.text UNION SELECT after ->> 'text' FROM revisions
            WHERE (tenant_id, scope_id, record_id) = (tenant, original.scope_id, target)
        ) AS versions (whole), sentences_of(whole)
        WHERE sentence = whole OR cardinality(stems_of(sentence)) > 1
    LOOP
        repeated := repeated || take_repeats(tenant, reached, wording, quotes);
    END LOOP;
    quotes := quotes || repeated;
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
