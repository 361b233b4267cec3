global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - /etc/prometheus/alerts.yml

scrape_configs:
  # The file lists each service's CARDMESH_METRICS_LISTEN: [{"targets": ["HOST:PORT", ...]}]
  - job_name: cardmesh
    file_sd_configs:
      - files: [/etc/prometheus/targets.json]
    # The label that the pods have in Kubernetes.
    relabel_configs:
      - {target_label: app_kubernetes_io_part_of, replacement: cardmesh}
