# Publishes the gateway. Use it only where the supervisor requires keys, as in production.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ingress.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: gateway}
      spec:
        template:
          spec:
            containers:
              - name: gateway
                env:
                  - {name: CARDMESH_INGRESS_HOST, value: replaced below}
# The gateway answers only to the host names that it knows.
replacements:
  - source: {kind: Ingress, name: gateway, fieldPath: spec.rules.0.host}
    targets:
      - select: {kind: Deployment, name: gateway}
        fieldPaths: ["spec.template.spec.containers.0.env.[name=CARDMESH_INGRESS_HOST].value"]
