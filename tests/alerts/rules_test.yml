# For `promtool test rules`: two replicas report the same totals, and one of them goes away.
rule_files:
  - ../../deploy/prometheus/rules.yml

tests:
  - interval: 1m
    input_series:
      - series: toolwatch_calls_total{instance="a",service="shop",tool="track",outcome="ok"}
        values: 0+60x90
      - series: toolwatch_calls_total{instance="b",service="shop",tool="track",outcome="ok"}
        values: 0+60x70
      - series: toolwatch_calls_total{instance="a",service="shop",tool="track",outcome="invalid"}
        values: 0+60x90
      - series: toolwatch_calls_total{instance="b",service="shop",tool="track",outcome="invalid"}
        values: 0+60x70
      - series: toolwatch_calls_total{instance="a",service="shop",tool="rare",outcome="error"}
        values: 0x60 0+1x6 6x25
      - series: toolwatch_calls_total{instance="b",service="shop",tool="rare",outcome="error"}
        values: 0x60 0+1x6 6x3
      - series: toolwatch_flags_total{instance="a",service="shop",tool="track",kind="ignored_argument"}
        values: 1x10 5x80
      - series: toolwatch_flags_total{instance="b",service="shop",tool="track",kind="ignored_argument"}
        values: 1x10 5x60
      - series: toolwatch_flags_total{instance="a",service="shop",tool="track",kind="duplicate"}
        values: 0+1x90
      - series: toolwatch_backlog_traces{instance="a"}
        values: 0x90
    promql_expr_test:
      - expr: sum(service_tool_outcome:toolwatch_calls:rate5m{tool="track"})
        eval_time: 65m
        exp_samples: [{ labels: "{}", value: 2 }]
      - expr: sum(service_tool_outcome:toolwatch_calls:rate5m{tool="track"})
        eval_time: 85m
        exp_samples: [{ labels: "{}", value: 2 }]
    alert_rule_test:
      - alertname: ToolMishandlesArguments
        eval_time: 69m
        exp_alerts:
          - exp_labels: { severity: warning, service: shop, tool: track, kind: ignored_argument }
            exp_annotations: { summary: track in shop is flagged ignored_argument }
      - alertname: ToolErrorBudgetBurn
        eval_time: 69m
        exp_alerts:
          - exp_labels: { severity: critical, service: shop, tool: track }
            exp_annotations: { summary: "track in shop: 50% of calls fail" }
      - alertname: ToolwatchDown
        eval_time: 85m
        exp_alerts: []
      - alertname: ToolwatchDown
        eval_time: 100m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: No Toolwatch dashboard is up and reaching its database }
