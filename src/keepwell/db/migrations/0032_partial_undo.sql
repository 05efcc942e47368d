-- What a run's undo had to leave as it was: a list of {id, reason}.

ALTER TABLE runs ADD COLUMN left_alone jsonb NOT NULL DEFAULT '[]';

GRANT UPDATE (left_alone) ON runs TO keepwell_runtime;
