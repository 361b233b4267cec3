# docs/observability.md has a runbook entry for each alert.
groups:
  - name: cardmesh
    rules:
      - alert: CardmeshServiceDown
        # A mesh's target has served cardmesh_up. One that has never started is known by its label.
        expr: >-
          (up and on (job, instance) last_over_time(cardmesh_up[1d])
          or up{app_kubernetes_io_part_of="cardmesh"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: CardmeshRunsFailing
        expr: >-
          sum by (team) (rate(cardmesh_runs_total{state=~"failed|needs-human"}[15m]))
          / sum by (team) (rate(cardmesh_runs_total[15m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs of {{ $labels.team }} fail."

      - alert: CardmeshRunsSlow
        expr: >-
          histogram_quantile(0.95,
          sum by (team, le) (rate(cardmesh_run_duration_seconds_bucket[15m]))) > 300
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One run of {{ $labels.team }} in 20 takes over {{ $value | humanizeDuration }}."

      - alert: CardmeshTasksRetrying
        expr: >-
          sum by (worker) (rate(cardmesh_task_retries_total[15m]))
          / sum by (worker) (rate(cardmesh_attempt_duration_seconds_count[15m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of attempts at {{ $labels.worker }} are retried."

      - alert: CardmeshRunsRecovering
        expr: sum(increase(cardmesh_recoveries_total[10m])) > 0
        # Longer than the window, so that one restart or one deploy does not fire it.
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Runs keep passing from one supervisor to another.

      - alert: CardmeshModelFailing
        expr: >-
          sum by (model) (rate(cardmesh_model_calls_total{outcome="failed"}[15m]))
          / sum by (model) (rate(cardmesh_model_calls_total[15m])) > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls to {{ $labels.model }} fail."

      - alert: CardmeshReportsDegrading
        expr: >-
          sum(rate(cardmesh_degradations_total{boundary="report"}[30m]))
          / sum(rate(cardmesh_runs_total[30m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The template stands in for the model in {{ $value | humanizePercentage }} of runs."

      - alert: CardmeshSpendingHigh
        expr: sum(increase(cardmesh_model_cost_usd_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: "Models cost {{ $value | humanize }} US dollars in the last hour."
