apiVersion: v1
kind: Service
metadata: {name: jaeger}
spec:
  selector: {app.kubernetes.io/name: jaeger}
  ports:
    - {name: otlp, port: 4317}
    - {name: ui, port: 16686}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: jaeger}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jaeger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jaeger}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jaeger
          image: docker.io/jaegertracing/all-in-one:1.62.0
          env:
            - {name: COLLECTOR_OTLP_GRPC_HOST_PORT, value: "0.0.0.0:4317"}
            - {name: MEMORY_MAX_TRACES, value: "5000"}
          ports:
            - {name: otlp, containerPort: 4317}
            - {name: ui, containerPort: 16686}
            - {name: admin, containerPort: 14269}
          readinessProbe:
            httpGet: {path: /, port: admin}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# The UI is reached with `kubectl port-forward`, which no policy covers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: jaeger}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: jaeger}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: cardmesh}
      ports: [{port: 4317}]
