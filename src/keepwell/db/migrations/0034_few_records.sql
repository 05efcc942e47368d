-- Indexes on the few records that every call looks for. Each condition is in the predicate, since
-- row-level security keeps one that is not leakproof from being an index's key.

DROP INDEX records_tenant_id_scope_id_coalesce_idx;
CREATE INDEX records_with_earlier_topics ON records (tenant_id)
WHERE stage = 'durable' AND coalesce(topics[1], '') <> '#2';

CREATE INDEX records_that_stand ON records (tenant_id, scope_id) WHERE pinned OR kind = 'instruction';
