-- What a transaction holds and learns as it begins.
--
-- Locks are taken in this order: `user`, `project`, `writers`, then those of lock_for_write. Every
-- call shares the first two, and every write the third. What changes the meaning of a scope takes
-- one alone: an erasure or a pause the user, a merge the project, an import the writers.

CREATE FUNCTION lock_number(tenant bigint, kind text, name text) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN hashtextextended(name, hashtextextended(kind, tenant));

-- New calls queue behind one that waits for this, so it stands back now and then to let them by.
CREATE FUNCTION lock_alone(tenant bigint, kind text, name text) RETURNS void
LANGUAGE plpgsql SET search_path = keepwell, pg_temp SET lock_timeout = '1500ms' AS $$
BEGIN
    FOR attempt IN 1..40 LOOP
        BEGIN
            PERFORM pg_advisory_xact_lock(lock_number(tenant, kind, name));
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM pg_sleep(least(attempt * 0.25, 2));
        END;
    END LOOP;
    RAISE lock_not_available USING MESSAGE = 'another call has been using this memory for minutes';
END $$;

-- One writer at a time for a user, and one for the shared scopes.
CREATE FUNCTION lock_for_write(tenant bigint, name text, with_shared boolean) RETURNS void
LANGUAGE plpgsql SET search_path = keepwell, pg_temp AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(lock_number(tenant, 'writers', ''));
    PERFORM pg_advisory_xact_lock(hashtextextended(name, tenant));
    IF with_shared THEN
        PERFORM pg_advisory_xact_lock(hashtextextended('', tenant));
    END IF;
END $$;

-- `epoch` is new whenever the data may have gone back in time: on another server, after a restart,
-- or in tables that were loaded again. Counters and ids can then repeat, so no cache outlives it.
CREATE OR REPLACE FUNCTION identify(key text, narrow_to text DEFAULT NULL) RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    who api_keys;
BEGIN
    PERFORM set_config('keepwell.key', coalesce(key, ''), true),
            set_config('keepwell.narrow_to', coalesce(narrow_to, ''), true),
            set_config('keepwell.labels', '', true);
    who := caller();
    IF who.id IS NULL THEN
        PERFORM deny('The API key is unknown, expired or revoked. Check it, or ask for a new one.');
    END IF;
    RETURN (
        SELECT jsonb_build_object(
            'tenant', who.tenant_id, 'key_id', who.id, 'role', coalesce(narrow_to, who.role),
            'user', who.user_label, 'policy_version', policy_version, 'erasures', erasures,
            'migration', (SELECT max(version) FROM migrations),
            'epoch', hashtextextended(
                extract(epoch FROM pg_postmaster_start_time()) || pg_relation_filepath(tableoid), 0
            )
        ) FROM tenants WHERE tenant_id = who.tenant_id
    );
END $$;

-- Starts every transaction on memory. It raises because a policy cannot: one runs only when a
-- row is reached, so on an empty table a wrong key would look like an empty result.
CREATE FUNCTION enter_scope(key text, labels jsonb, narrow_to text, look_down boolean, run uuid)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    identity jsonb := identify(key, narrow_to);
    tenant bigint := identity ->> 'tenant';
    user_lock bigint := lock_number(tenant, 'user', labels ->> 'user');
    project text := labels ->> 'project';
    locked text;
    readable bigint[];
BEGIN
    IF coalesce(labels ->> 'user', '') = '' OR EXISTS (
        SELECT FROM jsonb_each(labels) AS label
        WHERE jsonb_typeof(label.value) <> 'string' OR label.value = '""'
    ) THEN
        RAISE SQLSTATE 'KW001' USING MESSAGE = 'A scope needs a user, and no label may be blank.';
    END IF;
    IF identity ->> 'user' <> labels ->> 'user' THEN
        PERFORM deny('This key is bound to another user. Use that user, or another key.');
    END IF;
    IF NOT pg_try_advisory_xact_lock_shared(user_lock) THEN
        PERFORM pg_advisory_xact_lock_shared(user_lock);
        identity := identify(key, narrow_to);  -- An erasure may have taken the key meanwhile.
    END IF;
    -- The name is looked up again under the lock, since a merge may have been what held it.
    WHILE project IS DISTINCT FROM locked LOOP
        locked := project;
        PERFORM pg_advisory_xact_lock_shared(lock_number(tenant, 'project', locked));
        project := present_name(tenant, labels ->> 'project');
    END LOOP;
    labels := labels || jsonb_strip_nulls(jsonb_build_object('project', project));
    PERFORM set_config('keepwell.labels', labels::text, true),
            set_config('keepwell.look_down', CASE WHEN look_down THEN 'on' ELSE '' END, true),
            set_config('keepwell.run', coalesce(run::text, ''), true);
    PERFORM require('read', labels);
    IF look_down THEN
        PERFORM require('inspect', labels);
    END IF;
    readable := scopes_with('read');
    RETURN identity || jsonb_build_object('labels', labels, 'scopes', ARRAY(
        SELECT jsonb_build_array(s.scope_id, s.labels, s.changes, s.generation) FROM scopes s
        WHERE s.tenant_id = tenant AND s.scope_id = ANY (readable) ORDER BY s.scope_id
    ));
END $$;

-- Release 0.1.0 checks the schema only as it connects, and always passes five arguments.
DROP FUNCTION enter;
CREATE FUNCTION enter(key text, labels jsonb, narrow_to text, look_down boolean, run uuid)
RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RAISE cannot_connect_now USING
        MESSAGE = 'a newer Keepwell has upgraded this store; restart this process with that release';
END $$;

CREATE FUNCTION enter(
    key text, labels jsonb, narrow_to text DEFAULT NULL, look_down boolean DEFAULT false
) RETURNS jsonb LANGUAGE sql RETURN enter_scope(key, labels, narrow_to, look_down, NULL);

-- The id of a scope that is about to be written to, made on first use.
CREATE OR REPLACE FUNCTION open_scope(wanted text, target jsonb) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    hash bytea := hash_of(target::text);
    opened bigint;
BEGIN
    PERFORM require(wanted, target), require('read', target);
    PERFORM pg_advisory_xact_lock_shared(lock_number(tenant, 'writers', ''));
    SELECT scope_id INTO opened FROM scopes WHERE tenant_id = tenant AND labels_hash = hash;
    IF FOUND THEN
        RETURN opened;
    END IF;
    -- A second writer would wait for this row, perhaps with the lock that this one needs next.
    PERFORM lock_for_write(tenant, handle() ->> 'user', NOT target ? 'user');
    IF present_name(tenant, target ->> 'project') <> target ->> 'project' THEN
        RAISE serialization_failure USING MESSAGE = 'the project has just been merged';
    END IF;
    INSERT INTO scopes (tenant_id, labels, labels_hash) VALUES (tenant, target, hash)
    ON CONFLICT DO NOTHING;
    RETURN (SELECT scope_id FROM scopes WHERE tenant_id = tenant AND labels_hash = hash);
END $$;

-- Waits for the calls that have entered a project. Take it before any other lock of a write.
CREATE FUNCTION lock_project(project text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('admin');
    name text := present_name(tenant, project);
BEGIN
    PERFORM lock_alone(tenant, 'project', name);
    IF present_name(tenant, project) <> name THEN
        RAISE serialization_failure USING MESSAGE = 'the project has just been merged';
    END IF;
END $$;

-- The same for the projects that undoing a run would part or join.
CREATE FUNCTION lock_merged_projects(run uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT lock_project(old_name) FROM project_merges
    WHERE tenant_id = (SELECT (caller()).tenant_id) AND run IN (run_id, undone_by)
$$;

GRANT EXECUTE ON FUNCTION
    enter_scope, enter(text, jsonb, text, boolean), enter(text, jsonb, text, boolean, uuid),
    lock_number, lock_for_write, lock_project, lock_merged_projects
TO keepwell_runtime;
