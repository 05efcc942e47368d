-- What each user's nightly jobs have done, and the keys that they run under.
--
-- This table says what is due; Procrastinate's tables only carry jobs to workers. They are
-- installed after the migrations (see queue_schema.py), so only PL/pgSQL bodies may name them.

-- A user is known here by their lowest scope id.
CREATE TABLE job_states (
    tenant_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    task text NOT NULL,
    job_id bigint,  -- set while a job waits or runs
    key_id uuid,    -- set while it runs
    claimed_at timestamptz,
    succeeded_at timestamptz,
    failed_at timestamptz,
    failures bigint NOT NULL DEFAULT 0,
    failures_in_a_row integer NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant_id, scope_id, task),
    FOREIGN KEY (tenant_id, scope_id) REFERENCES scopes ON DELETE CASCADE
);
CREATE INDEX ON job_states (job_id) WHERE job_id IS NOT NULL;
CALL protect('job_states');

-- The tenant whose queue this transaction may work on, or NULL.
CREATE FUNCTION worker_tenant() RETURNS bigint
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
    SELECT who.tenant_id FROM caller() AS who WHERE who.user_label IS NULL AND holds(who, 'work', '{}')
$$;

CREATE FUNCTION job_key_expiry() RETURNS timestamptz LANGUAGE sql STABLE
RETURN now() + interval '5 minutes';

-- The only way into the queue: a job for each user and task that has not succeeded since `night`.
-- However many nights were missed, that is one job. Returns how many were added.
CREATE FUNCTION queue_due_jobs(night timestamptz) RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('work');
    due job_states;
    new_job bigint;
    added integer := 0;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('keepwell queue'), hashtext(tenant::text));
    INSERT INTO job_states (tenant_id, scope_id, task)
    SELECT tenant, first_scope, task FROM (
        SELECT min(scope_id) FROM scopes
        WHERE tenant_id = tenant AND user_label <> '' GROUP BY user_label
    ) AS users (first_scope), unnest('{maintain,consolidate}'::text[]) AS task
    ON CONFLICT DO NOTHING;
    DELETE FROM procrastinate_jobs WHERE queue_name = tenant::text AND status NOT IN ('todo', 'doing');

    FOR due IN
        SELECT * FROM job_states
        WHERE tenant_id = tenant AND job_id IS NULL AND coalesce(succeeded_at < night, true)
          -- A job that always fails, or that kills its worker, must not hold up the others.
          AND (failures_in_a_row < 5 OR failed_at < greatest(night, now() - interval '1 hour'))
        ORDER BY scope_id, task DESC
    LOOP
        INSERT INTO procrastinate_jobs (queue_name, task_name, args)
        VALUES (tenant::text, due.task, jsonb_build_object('scope_id', due.scope_id))
        RETURNING id INTO new_job;
        UPDATE job_states SET job_id = new_job
        WHERE (tenant_id, scope_id, task) = (tenant, due.scope_id, due.task);
        added := added + 1;
    END LOOP;
    RETURN added;
END $$;

-- Mints the one key of a running job, and names its user: NULL if they have been erased since.
CREATE FUNCTION claim_job(job bigint, key_hash bytea) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('work');
    whose text;
    minted uuid;
BEGIN
    PERFORM FROM procrastinate_jobs
    WHERE id = job AND queue_name = tenant::text AND status = 'doing' FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM deny('That job is not running in this tenant. Fetch a job from the queue first.');
    END IF;
    SELECT user_label, key_id INTO whose, minted
    FROM job_states JOIN scopes USING (tenant_id, scope_id) WHERE tenant_id = tenant AND job_id = job;
    IF NOT FOUND THEN
        RETURN NULL;
    ELSIF minted IS NOT NULL THEN
        PERFORM deny('That job has been claimed already. Fetch another.');
    END IF;
    INSERT INTO api_keys (tenant_id, hash, role, user_label, name, expires_at)
    VALUES (tenant, key_hash, 'job', whose, 'job ' || job, job_key_expiry())
    RETURNING id INTO minted;
    UPDATE job_states SET key_id = minted, claimed_at = now() WHERE tenant_id = tenant AND job_id = job;
    RETURN whose;
END $$;

-- A long job keeps its key for as long as its worker shows signs of life.
CREATE FUNCTION renew_job_keys() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    UPDATE api_keys SET expires_at = job_key_expiry() WHERE tenant_id = NEW.tenant_id AND id IN (
        SELECT s.key_id FROM job_states s JOIN procrastinate_jobs j ON j.id = s.job_id
        WHERE j.worker_id = NEW.id AND j.status = 'doing'
    );
    RETURN NULL;
END $$;

-- The key ends with the attempt, so a worker that was taken for dead can write nothing more.
CREATE FUNCTION end_attempt() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    DELETE FROM api_keys
    WHERE (tenant_id, id) IN (SELECT tenant_id, key_id FROM job_states WHERE job_id = NEW.id);
    IF NEW.status = 'succeeded' THEN
        UPDATE job_states
        SET job_id = NULL, key_id = NULL, succeeded_at = claimed_at, failures_in_a_row = 0
        WHERE job_id = NEW.id;
    ELSE
        UPDATE job_states
        SET job_id = CASE NEW.status WHEN 'todo' THEN job_id END, key_id = NULL, failed_at = now(),
            failures = failures + 1, failures_in_a_row = failures_in_a_row + 1
        WHERE job_id = NEW.id;
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION job_health() RETURNS TABLE (
    waiting bigint, running bigint, failing bigint, failures bigint,
    last_consolidation_age float8, oldest_consolidation_age float8
) LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('work');
BEGIN
    RETURN QUERY SELECT
        count(*) FILTER (WHERE job_id IS NOT NULL AND key_id IS NULL),
        count(key_id),
        count(*) FILTER (WHERE failures_in_a_row > 0),
        coalesce(sum(s.failures), 0)::bigint,
        date_part('epoch', now() - max(succeeded_at) FILTER (WHERE task = 'consolidate')),
        date_part('epoch', now() - min(succeeded_at) FILTER (WHERE task = 'consolidate'))
    FROM job_states s WHERE tenant_id = tenant;
END $$;

-- How many users have had no consolidation job for `patience`, or since they came `first_patience`
-- ago; and how many of those have turns that wait for one. It needs no worker ever to have run.
CREATE FUNCTION overdue_users(first_patience interval, patience interval)
RETURNS TABLE (users bigint, with_unread_turns bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := tenant_granting('work');
BEGIN
    RETURN QUERY SELECT count(*), count(*) FILTER (WHERE EXISTS (
        SELECT FROM sessions s
        WHERE s.tenant_id = tenant AND s.scope_id = ANY (scope_ids) AND NOT s.temporary
          AND s.last_position > coalesce((
              SELECT max(m.position) FROM consolidation_marks m
              WHERE (m.tenant_id, m.scope_id, m.session_id) = (tenant, s.scope_id, s.session_id)
          ), 0)
    )) FROM (
        SELECT array_agg(s.scope_id) FROM scopes s LEFT JOIN job_states j
          ON (j.tenant_id, j.scope_id, j.task) = (tenant, s.scope_id, 'consolidate')
        WHERE s.tenant_id = tenant AND s.user_label <> '' GROUP BY s.user_label
        HAVING coalesce(max(j.succeeded_at) + patience, min(s.opened_at) + first_patience) < now()
    ) AS overdue (scope_ids);
END $$;

-- Removes Procrastinate's objects, and with them the jobs in hand. Those are still due, so the
-- next pass queues them again.
CREATE PROCEDURE drop_queue() LANGUAGE plpgsql AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('DROP TABLE IF EXISTS keepwell.%I CASCADE', tablename) FROM pg_tables
        WHERE schemaname = 'keepwell' AND starts_with(tablename, 'procrastinate_')
        UNION ALL
        SELECT format('DROP ROUTINE IF EXISTS %s CASCADE', oid::regprocedure) FROM pg_proc
        WHERE pronamespace = 'keepwell'::regnamespace AND starts_with(proname, 'procrastinate_')
        UNION ALL
        SELECT format('DROP TYPE IF EXISTS keepwell.%I CASCADE', typname) FROM pg_type
        WHERE typnamespace = 'keepwell'::regnamespace AND starts_with(typname, 'procrastinate_')
    LOOP
        EXECUTE command;
    END LOOP;
    DELETE FROM api_keys WHERE (tenant_id, id) IN (SELECT tenant_id, key_id FROM job_states);
    UPDATE job_states SET job_id = NULL, key_id = NULL WHERE job_id IS NOT NULL;
END $$;

GRANT EXECUTE ON FUNCTION worker_tenant, queue_due_jobs, claim_job, job_health, overdue_users
TO keepwell_runtime;
