# Jaeger with its traces in memory. Send to it with OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger:4317.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - jaeger.yaml
configMapGenerator:
  - name: jaeger
    files: [config.yaml]
