-- A pause keeps its start and end, so that what was said during it stays out whenever it arrives.

ALTER TABLE pauses ADD until timestamptz, DROP CONSTRAINT pauses_pkey,
    ADD PRIMARY KEY (tenant_id, scope_id, since);
DROP POLICY add ON pauses;
DROP POLICY remove ON pauses;
REVOKE INSERT, DELETE ON pauses FROM keepwell_runtime;

CREATE FUNCTION own_pauses() RETURNS SETOF pauses
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    who api_keys := caller();
BEGIN
    RETURN QUERY SELECT p.* FROM scopes s JOIN pauses p USING (tenant_id, scope_id)
    WHERE s.tenant_id = who.tenant_id AND reaches(who, handle(), handle())
      AND s.labels_hash = hash_of(jsonb_build_object('user', handle() ->> 'user')::text);
END $$;

CREATE FUNCTION in_pause(at timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM own_pauses() WHERE since <= at AND coalesce(at < until, true));

-- It waits for the user's calls in progress, so that none of them stores anything afterwards.
CREATE FUNCTION set_paused(paused boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
DECLARE
    tenant bigint := (caller()).tenant_id;
    whole_user jsonb := jsonb_build_object('user', handle() ->> 'user');
    own bigint;
BEGIN
    PERFORM require('write', whole_user);
    IF paused THEN
        PERFORM lock_alone(tenant, 'user', handle() ->> 'user');
    END IF;
    own := open_scope('write', whole_user);
    IF NOT paused THEN
        UPDATE pauses SET until = greatest(since, clock_timestamp())
        WHERE (tenant_id, scope_id) = (tenant, own) AND until IS NULL;
    ELSIF NOT in_pause('infinity') THEN
        INSERT INTO pauses VALUES (tenant, own, clock_timestamp());
    END IF;
END $$;

CREATE FUNCTION refuse_if_paused() RETURNS void
LANGUAGE plpgsql SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF in_pause('infinity') THEN
        RAISE SQLSTATE 'KW002' USING
            MESSAGE = 'This user has paused capture, so this was not stored. Resume it first.';
    END IF;
END $$;

-- A key that may write also makes a person's own changes, so there the call decides.
CREATE OR REPLACE FUNCTION refuse_while_paused() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    IF in_pause('infinity') THEN
        IF TG_TABLE_NAME NOT IN ('records', 'blocks')
           OR NOT (may('write', handle()) OR may('approve', handle())) THEN
            PERFORM refuse_if_paused();
        END IF;
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER refuse_while_paused BEFORE INSERT ON records
FOR EACH STATEMENT EXECUTE FUNCTION refuse_while_paused();
CREATE TRIGGER refuse_while_paused BEFORE UPDATE ON blocks
FOR EACH STATEMENT EXECUTE FUNCTION refuse_while_paused();

GRANT EXECUTE ON FUNCTION own_pauses, in_pause, set_paused, refuse_if_paused TO keepwell_runtime;
