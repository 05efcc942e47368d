# Prometheus alert rules for Keepwell. They expect the scrape job to be named "keepwell".
groups:
  - name: keepwell
    rules:
      - alert: KeepwellDown
        expr: up{job="keepwell"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer. Check that `keepwell serve` runs.

      - alert: KeepwellStoreUnreachable
        expr: keepwell_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server cannot use its database. Check PostgreSQL and the server's key.

      - alert: KeepwellWritesFailing
        expr: increase(keepwell_writes_total{outcome="failed"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Writes are failing, so memories are being lost. Read the server's log.

      - alert: KeepwellRecallsFailing
        expr: sum without (call) (increase(keepwell_recalls_total{outcome="failed"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Recalls are failing. Read the server's log.

      - alert: KeepwellRoleLostAccess
        expr: keepwell_canary_ok == 0
        labels: {severity: critical}
        annotations:
          summary: The role {{ $labels.role }} has lost access. Run `keepwell roles check`.

      - alert: KeepwellCanarySilent
        expr: keepwell_canary_age_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: The canary is not running. Check the log, and that the server has an admin key.

      - alert: KeepwellDenials
        expr: increase(keepwell_denials_total[10m]) > 20
        labels: {severity: warning}
        annotations:
          summary: Many calls by {{ $labels.role }} are denied. Check that client's key and rights.

      - alert: KeepwellRecallSlow
        expr: histogram_quantile(0.99, rate(keepwell_recall_seconds_bucket[10m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The slowest recalls take over a second. Check the load on the server.

      - alert: KeepwellRecallsEmpty
        expr: >-
          increase(keepwell_empty_recalls_total[10m]) > 20
          and increase(keepwell_empty_recalls_total[10m])
            > ignoring (call, outcome) increase(keepwell_recalls_total{call="recall", outcome="ok"}[10m]) / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most recalls find nothing. Check that clients read the scopes they write to.

      - alert: KeepwellReviewBacklog
        expr: keepwell_review_backlog > 100 or keepwell_review_oldest_seconds > 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Proposals are waiting, and will lapse. Run `keepwell review`.

      - alert: KeepwellJobsFailing
        expr: keepwell_jobs_failing > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Nightly jobs are failing. Read the worker's log.

      - alert: KeepwellConsolidationStalled
        expr: keepwell_last_consolidation_age_seconds > 2 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Nothing has been consolidated for two days. Check that `keepwell worker` runs.
