# Written by `cardmesh k8s`. Change it with an overlay, or write it again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: reporter-mesh
  labels:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
data:
  mesh.yaml: |
    workers:
      field_investigator:
        address: unused
    teams:
      variety: {}
---
apiVersion: v1
kind: Service
metadata:
  name: reporter
  labels:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
  ports:
  - name: grpc
    port: 7402
    appProtocol: grpc
  - name: metrics
    port: 9464
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reporter
  labels:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: reporter
      app.kubernetes.io/component: reporter
      app.kubernetes.io/part-of: cardmesh
  minReadySeconds: 50
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reporter
        app.kubernetes.io/component: reporter
        app.kubernetes.io/part-of: cardmesh
      annotations:
        cardmesh/mesh-digest: sha256:810dcfbee2fe2bbe20158a7038a2712288314426a4ca33e8835f5729b0c4177e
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
            app.kubernetes.io/name: reporter
            app.kubernetes.io/component: reporter
            app.kubernetes.io/part-of: cardmesh
      containers:
      - name: reporter
        image: cardmesh:dev
        command:
        - cardmesh
        args:
        - reporter
        - --mesh=/app/mesh.yaml
        - --listen=0.0.0.0:7402
        env:
        - name: CARDMESH_HEALTH_LISTEN
          value: 0.0.0.0:7409
        - name: CARDMESH_METRICS_LISTEN
          value: 0.0.0.0:9464
        - name: CARDMESH_DRAIN_SECONDS
          value: '300'
        - name: CARDMESH_LOG_FORMAT
          value: json
        envFrom:
        - configMapRef:
            name: cardmesh-settings
        - secretRef:
            name: cardmesh-model
            optional: true
        ports:
        - name: grpc
          containerPort: 7402
        - name: metrics
          containerPort: 9464
        - name: health
          containerPort: 7409
        lifecycle:
          preStop:
            exec:
              command:
              - sleep
              - '50'
        startupProbe:
          timeoutSeconds: 5
          grpc:
            port: 7409
          periodSeconds: 2
          failureThreshold: 60
        readinessProbe:
          timeoutSeconds: 5
          grpc:
            port: 7409
          periodSeconds: 5
        livenessProbe:
          timeoutSeconds: 5
          grpc:
            port: 7409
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
          name: reporter-mesh
      - name: tls
        secret:
          secretName: reporter-tls
          optional: true
      - name: tmp
        emptyDir:
          sizeLimit: 2Gi
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: reporter
  labels:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: reporter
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
  name: reporter
  labels:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: reporter
      app.kubernetes.io/component: reporter
      app.kubernetes.io/part-of: cardmesh
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: reporter
  labels:
    app.kubernetes.io/name: reporter
    app.kubernetes.io/component: reporter
    app.kubernetes.io/part-of: cardmesh
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: reporter
      app.kubernetes.io/component: reporter
      app.kubernetes.io/part-of: cardmesh
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: supervisor
          app.kubernetes.io/part-of: cardmesh
    ports:
    - port: 7402
  egress:
  - to:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: supervisor
          app.kubernetes.io/part-of: cardmesh
    ports:
    - port: 7400
