-- Runs straight after Procrastinate's own schema, and confines it to one tenant's workers.
-- A worker moves its tenant's live jobs along. It cannot add one, aim one at another user, or
-- bring a finished one back.

DO $$
DECLARE
    target regclass;
    routine record;
BEGIN
    FOR target IN
        SELECT oid FROM pg_class WHERE relnamespace = 'keepwell'::regnamespace
        AND relkind = 'r' AND starts_with(relname, 'procrastinate_')
    LOOP
        CALL protect(target);
    END LOOP;
    FOR routine IN
        SELECT oid::regprocedure AS signature, proname, prorettype, prosecdef FROM pg_proc
        WHERE pronamespace = 'keepwell'::regnamespace AND starts_with(proname, 'procrastinate_')
    LOOP
        IF starts_with(routine.proname, 'procrastinate_notify_') THEN
            -- Any login can listen, and an application's own Procrastinate uses the same channels.
            EXECUTE format('DROP FUNCTION %s CASCADE', routine.signature);
        ELSIF routine.prorettype = 'trigger'::regtype THEN
            -- So that the event log needs no grant.
            EXECUTE format(
                'ALTER FUNCTION %s SECURITY DEFINER SET search_path = keepwell, pg_temp',
                routine.signature
            );
        ELSIF NOT routine.prosecdef THEN
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO keepwell_runtime', routine.signature);
        END IF;
    END LOOP;
END $$;

-- Each tenant has one queue, named by its id. Locks are unique across tenants, so none is allowed.
CREATE POLICY read ON procrastinate_jobs FOR SELECT TO keepwell_runtime
USING (queue_name = (SELECT worker_tenant())::text);
CREATE POLICY change ON procrastinate_jobs FOR UPDATE TO keepwell_runtime
USING (queue_name = (SELECT worker_tenant())::text AND status IN ('todo', 'doing'))
WITH CHECK (queue_name = (SELECT worker_tenant())::text AND lock IS NULL);
GRANT SELECT, UPDATE (
    status, worker_id, attempts, scheduled_at, abort_requested, priority, queue_name, lock
) ON procrastinate_jobs TO keepwell_runtime;

ALTER TABLE procrastinate_workers ADD tenant_id bigint NOT NULL DEFAULT worker_tenant();
CREATE POLICY work ON procrastinate_workers TO keepwell_runtime
USING (tenant_id = (SELECT worker_tenant()));
GRANT SELECT, INSERT (last_heartbeat), UPDATE (last_heartbeat), DELETE ON procrastinate_workers
TO keepwell_runtime;

CREATE TRIGGER end_attempt AFTER UPDATE OF status ON procrastinate_jobs FOR EACH ROW
WHEN (NEW.status <> OLD.status AND NEW.status <> 'doing') EXECUTE FUNCTION end_attempt();
CREATE TRIGGER renew_job_keys AFTER UPDATE OF last_heartbeat ON procrastinate_workers
FOR EACH ROW EXECUTE FUNCTION renew_job_keys();
