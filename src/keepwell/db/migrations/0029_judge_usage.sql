-- What a judge was sent and wrote in a run.

ALTER TABLE runs
    ADD COLUMN requests integer NOT NULL DEFAULT 0,
    ADD COLUMN input_tokens bigint NOT NULL DEFAULT 0,
    ADD COLUMN output_tokens bigint NOT NULL DEFAULT 0;

GRANT UPDATE (requests, input_tokens, output_tokens) ON runs TO keepwell_runtime;
