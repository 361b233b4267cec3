apiVersion: 1
providers:
  - name: cardmesh
    type: file
    options:
      path: /var/lib/grafana/dashboards
