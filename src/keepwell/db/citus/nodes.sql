-- What every node has. It is dropped and made again whenever the blueprint changes.
--
-- In the blueprint, @schema@ stands for a shard schema and @records@ for a shard of `records`.

CREATE SCHEMA keepwell_cluster;
GRANT USAGE ON SCHEMA keepwell_cluster TO keepwell_runtime;

CREATE TABLE keepwell_cluster.blueprint (
    digest text PRIMARY KEY,
    script text NOT NULL  -- builds a shard schema
);
SELECT create_reference_table('keepwell_cluster.blueprint');

-- Citus cannot send the body that the migration gave this to other nodes.
CREATE OR REPLACE FUNCTION keepwell.applied_migrations() RETURNS integer[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = keepwell, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT version FROM migrations ORDER BY version);
END $$;
REVOKE ALL ON FUNCTION keepwell.applied_migrations FROM PUBLIC;
GRANT EXECUTE ON FUNCTION keepwell.applied_migrations TO keepwell_runtime;

-- A group of shards is known by its shard of `tenants`.
CREATE FUNCTION keepwell_cluster.locate(tenant bigint)
RETURNS TABLE (host text, port integer, shard bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT nodename, nodeport, shardid FROM pg_dist_placement JOIN pg_dist_node USING (groupid)
    WHERE shardid = get_shard_id_for_distribution_column('keepwell.tenants', tenant)
      AND noderole = 'primary'
$$;

-- Starts every transaction. Citus takes this lock alone to finish a move or a split, and leaves
-- the old shard behind for a while, so only the placement says whether this copy is the live one.
CREATE FUNCTION keepwell_cluster.hold_shard(shard bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE 'on Citus, default_transaction_isolation has to be read committed';
    END IF;
    PERFORM lock_shard_metadata(5, ARRAY[shard]),  -- ShareLock, as Citus's own writes take
            set_config('citus.enable_manual_changes_to_shards', 'on', true);
    PERFORM FROM pg_dist_placement JOIN pg_dist_local_group USING (groupid) WHERE shardid = shard;
    IF NOT FOUND THEN
        RAISE SQLSTATE 'KW005' USING MESSAGE = 'The tenant has moved to another node. Try again.';
    END IF;
END $$;

-- Ids are unique in the cluster, since each node counts in steps of 1,000 from its own number.
-- They also keep rising within a tenant, since the count jumps past any shard that arrives.
CREATE FUNCTION keepwell_cluster.count_past(highest bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    node integer := groupid FROM pg_dist_local_group;
BEGIN
    IF node >= 1000 THEN
        RAISE 'Keepwell cannot use a node whose group id is over 999';
    END IF;
    IF to_regclass('keepwell.node_ids') IS NULL THEN
        EXECUTE format('CREATE SEQUENCE keepwell.node_ids INCREMENT 1000 START %s', 1000 + node);
        GRANT USAGE ON SEQUENCE keepwell.node_ids TO keepwell_runtime;
    END IF;
    IF highest >= nextval('keepwell.node_ids') THEN
        -- The margin is for the ids that other calls take between these two statements.
        PERFORM setval('keepwell.node_ids', (highest / 1000 + 1000000) * 1000 + node);
    END IF;
END $$;

-- Builds a shard schema unless it is there, and gives the names in it.
CREATE FUNCTION keepwell_cluster.open_shard(shard bigint) RETURNS text[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET check_function_bodies = off SET client_min_messages = warning SET lock_timeout = '60s' AS $$
DECLARE
    schema text := 'keepwell_' || shard;
    -- First, since an upgrade keeps everyone out by locking this table.
    script text := b.script FROM keepwell_cluster.blueprint b;
    own_range text := shardminvalue FROM pg_dist_shard
                      WHERE shardid = shard AND logicalrelid = 'keepwell.tenants'::regclass;
    part record;
    command text;
BEGIN
    IF own_range IS NULL THEN
        RAISE SQLSTATE 'KW005' USING MESSAGE = 'The tenant has moved to another shard. Try again.';
    END IF;
    PERFORM keepwell_cluster.hold_shard(shard);
    IF NOT keepwell_cluster.is_open(schema) THEN
        PERFORM pg_advisory_xact_lock(hashtext('keepwell'), hashtext('open shard'));
    END IF;
    IF NOT keepwell_cluster.is_open(schema) THEN
        SET LOCAL citus.enable_ddl_propagation = off;
        -- Citus drops a shard that has left, and with it the views of its schema.
        FOR command IN
            SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
            WHERE nspname ~ '^keepwell_\d+$' AND NOT keepwell_cluster.is_open(nspname)
        LOOP
            EXECUTE command;
        END LOOP;
        FOR part IN
            SELECT relname, format('keepwell.%I', relname || '_' || shardid) AS name
            FROM pg_dist_shard JOIN pg_class ON oid = logicalrelid
            WHERE relnamespace = 'keepwell'::regnamespace
              AND coalesce(shardminvalue = own_range, true)
        LOOP
            script := replace(script, '@' || part.relname || '@', part.name);
        END LOOP;
        EXECUTE replace(replace(script, '@schema@', schema), '@shard@', shard::text);
        SET LOCAL citus.enable_ddl_propagation TO DEFAULT;
    END IF;
    RETURN ARRAY(
        SELECT relname::text FROM pg_class WHERE relnamespace = schema::regnamespace
        UNION SELECT proname::text FROM pg_proc WHERE pronamespace = schema::regnamespace
    );
END $$;

CREATE FUNCTION keepwell_cluster.is_open(schema text) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM pg_views WHERE schemaname = schema AND viewname = 'tenants')
$$;

-- For an upgrade. It waits for the transactions in each shard schema, and drops it.
CREATE FUNCTION keepwell_cluster.close_shards() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET citus.enable_ddl_propagation = off
SET citus.enable_manual_changes_to_shards = on SET client_min_messages = warning AS $$
DECLARE
    schema text;
BEGIN
    FOR schema IN SELECT nspname FROM pg_namespace WHERE nspname ~ '^keepwell_\d+$' LOOP
        PERFORM lock_shard_metadata(7, ARRAY[split_part(schema, '_', 2)::bigint]);
        EXECUTE format('DROP SCHEMA %I CASCADE', schema);
    END LOOP;
END $$;

-- A shard that has had a shard schema may still have some of its rules.
CREATE PROCEDURE keepwell_cluster.strip(target regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT format('DROP POLICY %I ON %s', polname, target) FROM pg_policy
        WHERE polrelid = target AND polname <> 'owner'
        UNION ALL
        SELECT format('DROP TRIGGER %I ON %s', tgname, target) FROM pg_trigger
        WHERE tgrelid = target AND NOT tgisinternal
        UNION ALL
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', target, conname) FROM pg_constraint
        WHERE conrelid = target AND confdeltype = 'n'
    LOOP
        EXECUTE command;
    END LOOP;
    EXECUTE format('REVOKE ALL ON %s FROM keepwell_runtime', target);
END $$;

REVOKE ALL ON ALL ROUTINES IN SCHEMA keepwell_cluster FROM PUBLIC;
GRANT EXECUTE ON FUNCTION keepwell_cluster.locate, keepwell_cluster.open_shard TO keepwell_runtime;
