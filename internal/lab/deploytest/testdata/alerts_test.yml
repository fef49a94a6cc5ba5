rule_files: [../../../../configs/alerts.yml]
evaluation_interval: 10s

tests:
  - name: a lone survivor
    interval: 10s
    input_series:
      - {series: 'up{job="skiff", instance="a"}', values: 1+0x130}
      - {series: 'up{job="skiff", instance="b"}', values: 0+0x130}
      - {series: 'skiff_raft_role{job="skiff", instance="a", role="leader"}', values: 0+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffNoLeader"}', value: 1}
          - {labels: '{alertname="SkiffNodeDown", instance="b"}', value: 1}

  - name: no survivor
    interval: 10s
    input_series:
      - {series: 'up{job="skiff", instance="a"}', values: 0+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffAllNodesDown"}', value: 1}
          - {labels: '{alertname="SkiffNodeDown", instance="a"}', value: 1}

  - name: one node is stuck, and one only scraped a moment earlier
    interval: 10s
    input_series:
      - {series: 'skiff_raft_applied_index{job="skiff", instance="a"}', values: 900+1000x130}
      - {series: 'skiff_raft_applied_index{job="skiff", instance="b"}', values: 0+1000x130}
      - {series: 'skiff_raft_applied_index{job="skiff", instance="c"}', values: 5+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffNodeLagging", instance="c"}', value: 1}

  - name: one slow node
    interval: 10s
    input_series:
      - {series: 'skiff_http_request_duration_seconds_bucket{job="skiff", instance="a", route="redirect", le="0.1"}', values: 0+100x130}
      - {series: 'skiff_http_request_duration_seconds_bucket{job="skiff", instance="a", route="redirect", le="1"}', values: 0+100x130}
      - {series: 'skiff_http_request_duration_seconds_bucket{job="skiff", instance="a", route="redirect", le="+Inf"}', values: 0+100x130}
      - {series: 'skiff_http_request_duration_seconds_bucket{job="skiff", instance="b", route="redirect", le="0.1"}', values: 0+90x130}
      - {series: 'skiff_http_request_duration_seconds_bucket{job="skiff", instance="b", route="redirect", le="1"}', values: 0+100x130}
      - {series: 'skiff_http_request_duration_seconds_bucket{job="skiff", instance="b", route="redirect", le="+Inf"}', values: 0+100x130}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffSlowRequests", instance="b"}', value: 1}

  - name: disks
    interval: 10s
    input_series:
      - {series: 'skiff_database_wal_bytes{job="skiff", instance="a"}', values: 6e7+0x130}
      - {series: 'skiff_database_wal_bytes{job="skiff", instance="b"}', values: 6e8+1e6x130}
      - {series: 'skiff_disk_low{job="skiff", instance="b"}', values: 1+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffWALGrowing", instance="b"}', value: 1}
          - {labels: '{alertname="SkiffDiskLow", instance="b"}', value: 1}

  - name: damage
    interval: 10s
    input_series:
      - {series: 'skiff_damage_findings{job="skiff", instance="a"}', values: 0+0x24 3+0x12 0+0x10}
      - {series: 'skiff_files_set_aside{job="skiff", instance="a"}', values: 0+0x36 1+0x10}
      - {series: 'skiff_damage_findings{job="skiff", instance="b"}', values: 2+0x48}
      - {series: 'skiff_replicas_disputed{job="skiff", instance="c"}', values: 1+0x48}
      - {series: 'skiff_diverged{job="skiff", instance="d"}', values: 1+0x48}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="SkiffFilesSetAside", instance="a"}', value: 1}
          - {labels: '{alertname="SkiffDamaged", instance="b"}', value: 1}
          - {labels: '{alertname="SkiffDamaged", instance="c"}', value: 1}
          - {labels: '{alertname="SkiffDiverged", instance="d"}', value: 1}

  - name: clocks
    interval: 10s
    input_series:
      - {series: 'skiff_clock_offset_seconds{job="skiff", instance="a"}', values: 0+0x30}
      - {series: 'skiff_clock_offset_seconds{job="skiff", instance="b"}', values: -60+0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="SkiffClockWrong", instance="b"}', value: 1}

  - name: a node is only compared with those of its shard
    interval: 10s
    input_series:
      - {series: 'skiff_shard_info{job="skiff", instance="a", shard="main"}', values: 1+0x130}
      - {series: 'skiff_shard_info{job="skiff", instance="c", shard="two"}', values: 1+0x130}
      - {series: 'skiff_shard_info{job="skiff", instance="d", shard="two"}', values: 1+0x130}
      - {series: 'skiff_raft_applied_index{job="skiff", instance="a"}', values: 90000+1000x130}
      # This node of main was cut off before it heard of shards.
      - {series: 'skiff_raft_applied_index{job="skiff", instance="b"}', values: 80000+0x130}
      - {series: 'skiff_raft_applied_index{job="skiff", instance="c"}', values: 0+10x130}
      - {series: 'skiff_raft_applied_index{job="skiff", instance="d"}', values: 5+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffNodeLagging", instance="b"}', value: 1}
          - {labels: '{alertname="SkiffNodeLagging", instance="d"}', value: 1}

  - name: one shard is down, and one has no leader
    interval: 10s
    input_series:
      - {series: 'skiff_shard_info{job="skiff", instance="a", shard="main"}', values: 1+0x130}
      - {series: 'skiff_raft_role{job="skiff", instance="a", role="leader"}', values: 0+0x130}
      - {series: 'skiff_shard_reachable{job="skiff", instance="a", shard="main"}', values: 1+0x130}
      - {series: 'skiff_shard_reachable{job="skiff", instance="a", shard="two"}', values: 0+0x130}
      - {series: 'skiff_shard_has_leader{job="skiff", instance="a", shard="main"}', values: 0+0x130}
      - {series: 'skiff_shard_has_leader{job="skiff", instance="a", shard="two"}', values: 0+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffShardNoLeader", shard="main"}', value: 1}
          - {labels: '{alertname="SkiffShardDown", shard="two"}', value: 1}

  - name: one node is cut off from a shard that is well
    interval: 10s
    input_series:
      - {series: 'skiff_shard_reachable{job="skiff", instance="a", shard="two"}', values: 0+0x130}
      - {series: 'skiff_shard_reachable{job="skiff", instance="b", shard="two"}', values: 1+0x130}
      - {series: 'skiff_shard_has_leader{job="skiff", instance="a", shard="two"}', values: 0+0x130}
      - {series: 'skiff_shard_has_leader{job="skiff", instance="b", shard="two"}', values: 1+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffShardUnreachable", instance="a", shard="two"}', value: 1}

  - name: a move has stalled
    interval: 10s
    input_series:
      - {series: 'skiff_shard_info{job="skiff", instance="a", shard="main"}', values: 1+0x130}
      - {series: 'skiff_raft_role{job="skiff", instance="a", role="leader"}', values: 1+0x130}
      - {series: 'skiff_rebalance_slots_left{job="skiff", instance="a"}', values: 1365+0x130}
      - {series: 'skiff_move_steps_total{job="skiff", instance="a"}', values: 0+5x30 150+0x100}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffMoveStalled"}', value: 1}

  - name: a long move between other shards gets on
    interval: 10s
    input_series:
      - {series: 'skiff_shard_info{job="skiff", instance="a", shard="main"}', values: 1+0x130}
      - {series: 'skiff_raft_role{job="skiff", instance="a", role="leader"}', values: 1+0x130}
      - {series: 'skiff_rebalance_slots_left{job="skiff", instance="a"}', values: 1365+0x130}
      - {series: 'skiff_move_steps_total{job="skiff", instance="a"}', values: 2+0x130}
      - {series: 'skiff_move_steps_total{job="skiff", instance="b"}', values: 0+5x130}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: a follower has missed the end of a move
    interval: 10s
    input_series:
      - {series: 'skiff_shard_info{job="skiff", instance="a", shard="main"}', values: 1+0x130}
      - {series: 'skiff_raft_role{job="skiff", instance="a", role="leader"}', values: 1+0x130}
      - {series: 'skiff_rebalance_slots_left{job="skiff", instance="a"}', values: 0+0x130}
      - {series: 'skiff_shard_info{job="skiff", instance="b", shard="main"}', values: 1+0x130}
      - {series: 'skiff_raft_role{job="skiff", instance="b", role="leader"}', values: 0+0x130}
      - {series: 'skiff_rebalance_slots_left{job="skiff", instance="b"}', values: 1365+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []

  - name: one catalogue is stuck, and one only scraped a moment earlier
    interval: 10s
    input_series:
      - {series: 'skiff_catalogue_version{job="skiff", instance="a"}', values: 1+1x130}
      - {series: 'skiff_catalogue_version{job="skiff", instance="b"}', values: 0+1x130}
      - {series: 'skiff_catalogue_version{job="skiff", instance="c"}', values: 5+0x130}
    promql_expr_test:
      - expr: count by (alertname, instance, shard) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="SkiffCatalogueLagging", instance="c"}', value: 1}

  - name: certificates, backups and webhooks are well
    interval: 1m
    input_series:
      - {series: 'skiff_certificate_remaining_seconds{job="skiff", instance="a"}', values: 1296000-60x60}
      - {series: 'skiff_certificates{job="skiff", instance="a", state="failed"}', values: 1+0x5 0+0x55}
      - {series: 'skiff_backup_age_seconds{job="skiff", instance="a"}', values: 86000+60x60}
      - {series: 'skiff_backup_interval_seconds{job="skiff", instance="a"}', values: 86400+0x60}
      - {series: 'skiff_webhook_tries_total{job="skiff", instance="a", result="retrying"}', values: 0+1x5 5+0x55}
      - {series: 'skiff_webhook_events_dropped{job="skiff", instance="a"}', values: 9+0x40 0+0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: []

  - name: none of them is
    interval: 1m
    input_series:
      - {series: 'skiff_certificate_remaining_seconds{job="skiff", instance="a"}', values: 600000-60x60}
      - {series: 'skiff_certificates{job="skiff", instance="a", state="failed"}', values: 1+0x60}
      - {series: 'skiff_backup_age_seconds{job="skiff", instance="a"}', values: 130000+60x60}
      - {series: 'skiff_backup_interval_seconds{job="skiff", instance="a"}', values: 86400+0x60}
      - {series: 'skiff_webhook_tries_total{job="skiff", instance="a", result="retrying"}', values: 0+1x60}
      - {series: 'skiff_webhook_events_dropped{job="skiff", instance="a"}', values: 0+0x40 9+0x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="SkiffCertificateEnding"}', value: 1}
          - {labels: '{alertname="SkiffCertificateMissing"}', value: 1}
          - {labels: '{alertname="SkiffBackupOld"}', value: 1}
          - {labels: '{alertname="SkiffWebhookFailing"}', value: 1}
          - {labels: '{alertname="SkiffWebhookDropping"}', value: 1}
