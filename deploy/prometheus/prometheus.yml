# An example. Scrape each replica by its own address, not through a load balancer.
global:
  scrape_interval: 30s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: toolwatch
    # Once sign-in is on: toolwatch tokens create prometheus --role viewer > toolwatch.token
    # authorization:
    #   credentials_file: toolwatch.token
    static_configs:
      - targets:
          - 127.0.0.1:8050 # the dashboard
