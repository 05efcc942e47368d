-- What the console lists and counts, without reading all of a user's turns or records.

-- `position >= 0` always holds. It admits this index, which a look-up by id must not use.
CREATE INDEX ON turns (tenant_id, scope_id, said_at) INCLUDE (role, agent)
WHERE position >= 0 AND expires_at IS NULL;
-- Every agent speaks near the start of some conversation.
CREATE INDEX ON turns (tenant_id, scope_id, agent) WHERE position <= 4 AND agent IS NOT NULL;
CREATE INDEX ON records (tenant_id, scope_id, created_at)
WHERE stage IN ('observed', 'proposed') OR status = 'conflicted';
CREATE INDEX ON records (tenant_id, scope_id, created_at) WHERE revision > 0;
CREATE INDEX ON traces (tenant_id, session_id) WHERE session_id IS NOT NULL;
CREATE INDEX ON sources (tenant_id, scope_id) WHERE record_scope_id <> scope_id;
