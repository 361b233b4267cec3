# Mutual TLS, API keys and an outside database. docs/deployment.md lists the Secrets to make.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cardmesh
resources:
  - namespace.yaml
  - ../../base
# To publish the console and the HTTP API, set the host in its ingress.yaml, and add:
# components: [../../components/ingress]
# Set these two to your own registry and collector.
images:
  - {name: cardmesh, newName: registry.example.com/cardmesh, newTag: 0.2.0}
configMapGenerator:
  - name: cardmesh-settings
    behavior: merge
    literals:
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://otel-collector.observability:4317
