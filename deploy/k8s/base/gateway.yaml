# Written by `cardmesh k8s`. Change it with an overlay, or write it again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gateway-mesh
  labels:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
data:
  mesh.yaml: |
    gateway:
      hosts:
      - ${CARDMESH_INGRESS_HOST:-localhost}
      - gateway
      - gateway.${CARDMESH_NAMESPACE:-default}
      - gateway.${CARDMESH_NAMESPACE:-default}.svc
      - gateway.${CARDMESH_NAMESPACE:-default}.svc.cluster.local
    supervisor:
      require_keys: ${CARDMESH_REQUIRE_KEYS:-true}
    workers:
      unused:
        address: unused
    teams:
      unused: {}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
  labels:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
spec:
  selector:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
  ports:
  - name: http
    port: 7480
    appProtocol: http
  - name: metrics
    port: 9464
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gateway
      app.kubernetes.io/component: gateway
      app.kubernetes.io/part-of: cardmesh
  minReadySeconds: 50
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gateway
        app.kubernetes.io/component: gateway
        app.kubernetes.io/part-of: cardmesh
      annotations:
        cardmesh/mesh-digest: sha256:ebc950113c513862f40458aa8b9a917e9f80e1b0b854b07043fcd9b2e944bdca
        prometheus.io/scrape: 'true'
        prometheus.io/port: '9464'
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 360
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: gateway
            app.kubernetes.io/component: gateway
            app.kubernetes.io/part-of: cardmesh
      containers:
      - name: gateway
        image: cardmesh:dev
        command:
        - cardmesh
        args:
        - gateway
        - --address=dns:///supervisor:7400
        - --mesh=/app/mesh.yaml
        - --listen=0.0.0.0:7480
        env:
        - name: CARDMESH_METRICS_LISTEN
          value: 0.0.0.0:9464
        - name: CARDMESH_DRAIN_SECONDS
          value: '300'
        - name: CARDMESH_LOG_FORMAT
          value: json
        - name: CARDMESH_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        envFrom:
        - configMapRef:
            name: cardmesh-settings
        ports:
        - name: http
          containerPort: 7480
        - name: metrics
          containerPort: 9464
        lifecycle:
          preStop:
            exec:
              command:
              - sleep
              - '50'
        startupProbe:
          timeoutSeconds: 5
          httpGet:
            path: /healthz
            port: 7480
          periodSeconds: 2
          failureThreshold: 60
        readinessProbe:
          timeoutSeconds: 5
          httpGet:
            path: /healthz
            port: 7480
          periodSeconds: 5
        livenessProbe:
          timeoutSeconds: 5
          httpGet:
            path: /healthz
            port: 7480
          periodSeconds: 10
          failureThreshold: 6
        resources:
          requests:
            cpu: 100m
            memory: 192Mi
          limits:
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: mesh
          mountPath: /app/mesh.yaml
          subPath: mesh.yaml
          readOnly: true
        - name: tls
          mountPath: /etc/cardmesh/tls
          readOnly: true
        - name: tmp
          mountPath: /tmp
      volumes:
      - name: mesh
        configMap:
          name: gateway-mesh
      - name: tls
        secret:
          secretName: supervisor-tls
          optional: true
          items:
          - key: ca.crt
            path: ca.crt
      - name: tmp
        emptyDir:
          sizeLimit: 2Gi
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
  labels:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: gateway
  minReplicas: 2
  maxReplicas: 6
  metrics:
  - type: Resource
    resource:
      name: cpu
      target:
        type: Utilization
        averageUtilization: 80
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
  labels:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gateway
      app.kubernetes.io/component: gateway
      app.kubernetes.io/part-of: cardmesh
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
  labels:
    app.kubernetes.io/name: gateway
    app.kubernetes.io/component: gateway
    app.kubernetes.io/part-of: cardmesh
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gateway
      app.kubernetes.io/component: gateway
      app.kubernetes.io/part-of: cardmesh
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          cardmesh/client: 'true'
    - namespaceSelector:
        matchLabels:
          cardmesh/client: 'true'
    ports:
    - port: 7480
  egress:
  - to:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: supervisor
          app.kubernetes.io/part-of: cardmesh
    ports:
    - port: 7400
