groups:
  - name: skiff
    rules:
      # This is 1 for each node, with its shard as a label. Nodes only name theirs once the cluster has added a shard.
      - record: instance:skiff_shard:info
        expr: >
          group by (job, instance, shard) (
            skiff_shard_info{job="skiff"}
            or on (job, instance) label_replace(skiff_raft_applied_index{job="skiff"}, "shard", "main", "", ""))

      - alert: SkiffNoLeader
        # With several shards, SkiffShardNoLeader says which of them it is.
        expr: >
          sum by (job) (skiff_raft_role{job="skiff", role="leader"}) == 0
          unless on (job) skiff_shard_info{job="skiff"}
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Skiff has no leader, and refuses writes.
          description: Start a majority of the voters. `skiff cluster status` shows who is missing.

      - alert: SkiffNodeDown
        expr: up{job="skiff"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is down."
          description: Start it again, and it catches up by itself.

      - alert: SkiffAllNodesDown
        expr: sum by (job) (up{job="skiff"}) == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: No Skiff node answers.
          description: Any one node that starts serves its links again.

      - alert: SkiffNodeLagging
        # Nodes are scraped at different moments, so each is compared with where the others were a while ago. Each shard
        # has its own log, so those are the others of its shard.
        expr: >
          skiff_raft_applied_index{job="skiff"} < on (job, instance) (
            instance:skiff_shard:info{job="skiff"} * on (job, shard) group_left max by (job, shard) (
              skiff_raft_applied_index{job="skiff"} offset 30s
                * on (job, instance) group_left (shard) instance:skiff_shard:info{job="skiff"}))
          or skiff_ready{job="skiff"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is behind the cluster."
          description: It may be cut off, halted by a disk error, or on a slow disk. Its log says which.

      - alert: SkiffSlowRequests
        expr: >
          histogram_quantile(0.99, sum by (job, instance, le)
            (rate(skiff_http_request_duration_seconds_bucket{job="skiff", route=~"redirect|plain_lookup"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred lookups on {{ $labels.instance }} takes over 100 ms."
          description: Look at its processor, its disk and the cache's hit ratio.

      - alert: SkiffWALGrowing
        expr: skiff_database_wal_bytes{job="skiff"} > 512 * 1024 * 1024
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The write-ahead log of {{ $labels.instance }} is not being cut back."
          description: A long backup or verify holds it for a while. Otherwise the disk can't keep up.

      - alert: SkiffDiskLow
        expr: skiff_disk_low{job="skiff"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is below its reserve of free space."
          description: Replicas fill their disks together, and new links are then refused. Add space.

      - alert: SkiffDamaged
        # A node heals within minutes if it can.
        expr: skiff_damage_findings{job="skiff"} > 0 or skiff_replicas_disputed{job="skiff"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has found damaged data, and it has not healed."
          description: "`skiff cluster status` says what is damaged. Start the nodes that are down, and empty no data folder."

      - alert: SkiffFilesSetAside
        expr: skiff_files_set_aside{job="skiff"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has replaced a damaged file."
          description: Check its disk. Then delete the files named *.damaged-* in its data folder.

      - alert: SkiffDiverged
        expr: skiff_diverged{job="skiff"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} holds writes that its leader has lost."
          description: Other nodes were put back to older data. `skiff cluster status` gives the choices.

      - alert: SkiffClockWrong
        expr: skiff_clock_offset_seconds{job="skiff"} != 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} disagrees with the other nodes'."
          description: The node goes by their time meanwhile. Set its clock right, and keep it so with NTP.

  # These rules have nothing to read until their feature is set up.
  - name: skiff-outside
    rules:
      - alert: SkiffCertificateEnding
        # A certificate is renewed with a third of its life left, which is more than this for any of 30 days or longer.
        expr: min by (job) (skiff_certificate_remaining_seconds{job="skiff"}) < 7 * 24 * 3600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A certificate ends within a week.
          description: The Domains page says why it has not been renewed. One from --tls-cert is yours to replace.

      - alert: SkiffCertificateMissing
        expr: max by (job) (skiff_certificates{job="skiff", state="failed"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A domain has no valid certificate, and its orders fail.
          description: The Domains page says why. Often its name does not lead to the nodes yet.

      - alert: SkiffBackupOld
        expr: >
          min by (job) (skiff_backup_age_seconds{job="skiff"})
            > 1.5 * max by (job) (skiff_backup_interval_seconds{job="skiff"})
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: The last good backup is overdue, or there is none.
          description: The Cluster page and `skiff cluster status` say why the last try has failed.

      - alert: SkiffWebhookFailing
        expr: sum by (job) (rate(skiff_webhook_tries_total{job="skiff", result="retrying"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A webhook's deliveries have been failing for half an hour.
          description: Its events wait for three days. `skiff webhook list` shows which it is.

      - alert: SkiffWebhookDropping
        expr: max by (job) (delta(skiff_webhook_events_dropped{job="skiff"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Events for a webhook have been dropped.
          description: Its backlog is full, or they were too old. `skiff webhook list` shows which it is.

  # These rules have nothing to read until the cluster has added a shard.
  - name: skiff-shards
    rules:
      - alert: SkiffShardDown
        expr: max by (job, shard) (skiff_shard_reachable{job="skiff"}) == 0
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "No node of shard {{ $labels.shard }} answers, and its links get 503."
          description: Any one of its nodes that starts serves them again.

      - alert: SkiffShardNoLeader
        expr: >
          max by (job, shard) (skiff_shard_has_leader{job="skiff"}) == 0
          and max by (job, shard) (skiff_shard_reachable{job="skiff"}) == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Shard {{ $labels.shard }} has no leader, and refuses writes."
          description: Start a majority of its voters. `skiff cluster status` shows who is missing.

      - alert: SkiffShardUnreachable
        # A node that is cut off from a shard stays ready, so the balancer goes on sending it requests.
        expr: >
          skiff_shard_reachable{job="skiff"} == 0
          and on (job, shard) skiff_shard_reachable{job="skiff"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can't reach shard {{ $labels.shard }}, and answers 503 for its links."
          description: The shard is up. Look at the network between their peer ports.

      - alert: SkiffMoveStalled
        # A node that is cut off keeps an old count of the slots that are left, so it is that of main's leader.
        expr: >
          max by (job) (
            skiff_rebalance_slots_left{job="skiff"}
            and on (job, instance) skiff_shard_info{job="skiff", shard="main"}
            and on (job, instance) skiff_raft_role{job="skiff", role="leader"} == 1) > 0
          unless on (job) rate(skiff_move_steps_total{job="skiff"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A rebalance has made no step for 10 minutes.
          description: It goes on by itself once the cause is mended. `skiff cluster status` shows that cause.

      - alert: SkiffCatalogueLagging
        expr: >
          skiff_catalogue_version{job="skiff"}
            < on (job) group_left max by (job) (skiff_catalogue_version{job="skiff"} offset 30s)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has an old copy of the users, keys and domains."
          description: It may still take a revoked key. Its shard needs a leader that can reach the shard main.
