# Example alerts for docs/monitoring.md. The thresholds are a start: set them to your own traffic.
groups:
  - name: stillholds
    rules:
      - alert: StillholdsDown
        expr: up{job="stillholds"} == 0 or stillholds_database_up == 0
        for: 5m
        annotations:
          summary: The service or one of its databases does not answer. Run `stillholds doctor`.

      - alert: StillholdsDenyingMuch
        expr: |
          sum(increase(stillholds_decisions_total{code!~"allowed|approval_required"}[10m])) > 10
          and
          sum(increase(stillholds_decisions_total{code!~"allowed|approval_required"}[10m]))
            / sum(increase(stillholds_decisions_total[10m])) > 0.2
        annotations:
          summary: Over a fifth of decisions are denials. Run `stillholds overview`.

      - alert: StillholdsLineageFaulted
        expr: stillholds_faulted_lineages > 0
        annotations:
          summary: Every gate of a lineage denies. Run `stillholds doctor`.

      - alert: StillholdsSourceSuspect
        expr: stillholds_suspect_sources > 0
        for: 10m
        annotations:
          summary: A source's facts cannot be checked, so what rests on them is denied.

      - alert: StillholdsSlowToSettle
        expr: histogram_quantile(0.9, rate(stillholds_settle_seconds_bucket[15m])) > 2.5
        for: 15m
        annotations:
          summary: Changes are slow to reach the lineages that hold them.

      - alert: StillholdsHistoryBacklog
        expr: stillholds_history_backlog_oldest_seconds > 300
        annotations:
          summary: Events have waited five minutes for D1.

      # While D1 takes no writes, nothing can report a backlog. This is then the alert that fires.
      - alert: StillholdsCronSilent
        expr: time() - stillholds_cron_last_run_timestamp_seconds > 300
        for: 15m
        annotations:
          summary: Cron has stopped, or D1 takes no writes.

      - alert: StillholdsApprovalWaiting
        expr: stillholds_approvals_oldest_seconds > 3600
        annotations:
          summary: A request has waited an hour for approval.

      - alert: StillholdsOutcomeUnknown
        expr: sum(stillholds_unknown_outcomes) > 0
        for: 15m
        annotations:
          summary: Nobody knows whether an allowed effect happened. Run `stillholds doctor`.
