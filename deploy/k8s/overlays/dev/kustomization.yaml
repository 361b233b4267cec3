# Complete in one apply, with no secret: only network policies keep others out.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cardmesh-dev
resources:
  - namespace.yaml
  - ../../base
components:
  - ../../components/postgres
  - ../../components/jaeger
configMapGenerator:
  - name: cardmesh-settings
    behavior: replace
    literals:
      - CARDMESH_INSECURE=1
      - CARDMESH_REQUIRE_KEYS=false
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger:4317
patches:
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
  - target: {kind: Deployment, labelSelector: app.kubernetes.io/part-of=cardmesh}
    patch: |
      - {op: remove, path: /spec/minReadySeconds}
