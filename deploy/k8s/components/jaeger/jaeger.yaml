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
          image: docker.io/jaegertracing/jaeger:2.20.0
          args: [--config=/etc/jaeger/config.yaml]
          ports:
            - {name: otlp, containerPort: 4317}
            - {name: ui, containerPort: 16686}
          readinessProbe:
            httpGet: {path: /, port: ui}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/jaeger, readOnly: true}
      volumes:
        - {name: config, configMap: {name: jaeger}}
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
