# Scrapes each node's --metrics-listen. The alerts and the Grafana dashboard expect the job's name.
# The nodes of all shards go into this one job. Give them no label named shard: their metrics have one.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: skiff
    static_configs:
      - targets: ["node1:9420", "node2:9420", "node3:9420"]
