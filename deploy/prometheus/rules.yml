# Every dashboard replica reports the same totals, so these rules take the max across replicas before they sum.
groups:
  - name: toolwatch-tools
    rules:
      - record: service_tool_outcome:toolwatch_calls:rate5m
        expr: max by (service, tool, outcome) (rate(toolwatch_calls_total[5m]))
      - record: service_tool_outcome:toolwatch_calls:rate1h
        expr: max by (service, tool, outcome) (rate(toolwatch_calls_total[1h]))
      - record: service_tool:toolwatch_failures:ratio_rate5m
        expr: |
          sum by (service, tool) (service_tool_outcome:toolwatch_calls:rate5m{outcome=~"invalid|error"})
            / sum by (service, tool) (service_tool_outcome:toolwatch_calls:rate5m)
      - record: service_tool:toolwatch_failures:ratio_rate1h
        expr: |
          sum by (service, tool) (service_tool_outcome:toolwatch_calls:rate1h{outcome=~"invalid|error"})
            / sum by (service, tool) (service_tool_outcome:toolwatch_calls:rate1h)
      - record: service_tool_parameter_rule:toolwatch_validation_errors:rate5m
        expr: max by (service, tool, parameter, rule) (rate(toolwatch_validation_errors_total[5m]))

      # A fixed objective of 99%. Leave this out if Toolwatch sends its own alerts, which know each tool's usual rate.
      - alert: ToolErrorBudgetBurn
        expr: |
          service_tool:toolwatch_failures:ratio_rate1h > 14.4 * 0.01
            and service_tool:toolwatch_failures:ratio_rate5m > 14.4 * 0.01
            and sum by (service, tool) (service_tool_outcome:toolwatch_calls:rate1h{outcome=~"invalid|error"}) * 3600 >= 10
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.tool }} in {{ $labels.service }}: {{ $value | humanizePercentage }} of calls fail"

      # These two kinds of flag are bugs in the tool's own code. Toolwatch has a default rule for them too.
      - alert: ToolMishandlesArguments
        expr: |
          max by (service, tool, kind) (increase(toolwatch_flags_total{kind=~"ignored_argument|changed_value"}[1d])) >= 3
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.tool }} in {{ $labels.service }} is flagged {{ $labels.kind }}"

  # Toolwatch cannot report its own death, so keep these.
  - name: toolwatch-health
    rules:
      - alert: ToolwatchDown
        expr: absent(toolwatch_backlog_traces)
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: No Toolwatch dashboard is up and reaching its database
      - alert: ToolwatchReplicaDown
        expr: up{job="toolwatch"} == 0 or toolwatch_database_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is down, or cannot reach the database"
      - alert: ToolwatchFallingBehind
        expr: max(toolwatch_backlog_age_seconds) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Traces wait {{ $value | humanizeDuration }} for analysis"
      - alert: ToolwatchRefusingTelemetry
        expr: sum by (reason) (max by (service, reason) (rate(toolwatch_refusals_total[5m]))) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Toolwatch keeps refusing telemetry: {{ $labels.reason }}"
      - alert: ToolwatchAlertsNotChecked
        expr: time() - max(toolwatch_alerts_checked_timestamp_seconds) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Toolwatch has stopped checking its alert rules
      - alert: ToolwatchNotificationsFailing
        expr: max(toolwatch_notifications_failing) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Toolwatch cannot deliver its alerts; its /alerts page says why
