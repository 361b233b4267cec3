# One PostgreSQL for trying things out. It has no password, and admits only supervisor pods.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - postgres.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: supervisor}
      spec:
        template:
          spec:
            containers:
              - name: supervisor
                env:
                  - name: CARDMESH_DATABASE_URL
                    value: postgresql://cardmesh@postgres:5432/cardmesh
                    valueFrom: null
