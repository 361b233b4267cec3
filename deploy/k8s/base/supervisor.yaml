# Written by `cardmesh k8s`. Change it with an overlay, or write it again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: supervisor-mesh
  labels:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
data:
  mesh.yaml: |
    database: ${CARDMESH_DATABASE_URL}
    supervisor:
      advertise: dns:///supervisor:7400
      require_keys: ${CARDMESH_REQUIRE_KEYS:-true}
    reporter:
      address: dns:///reporter:7402
    workers:
      field_investigator:
        address: dns:///field-investigator:7401
      dus_examiner:
        address: dns:///dus-examiner:7401
      checklist_clerk:
        address: dns:///checklist-clerk:7401
    teams:
      variety:
        description:
          en: Drafts the application dossier for a new crop variety.
          zh: 起草农作物新品种的申报材料。
        examples:
        - en: Draft the application dossier for the rapeseed variety 秦油2026
          zh: 为油菜品种秦油2026起草申报材料
        strategy: loop
        instructions: A dossier or an application needs the profile, the DUS verdict and the checklist,
          which can be called together. A request for one part needs only that part. For a variety's name
          alone, give its profile. For a question across varieties, or to learn their names, list them.
          A follow-up keeps the variety, or the parts, that it does not change.
        files:
          varieties:
            description:
              en: Trial records, with a row for each variety and its traits and DUS results
              zh: 品种试验记录，每个品种一行，含性状和 DUS 测试结果
            suffixes:
            - .csv
            - .tsv
            - .txt
            - .xlsx
            - .xls
            - .ods
            - .json
            - .jsonl
          rules:
            description:
              en: The office's rules, with the application form and the attachments that it asks for
              zh: 受理机关的申报规则，含申请表和所需附件
            suffixes:
            - .yaml
            - .yml
            - .json
        title:
          en: Variety application dossier
          zh: 品种申报材料
        voice:
          en: Plain. A dossier is the formal application itself, with marked blanks for what the records
            lack. Promise no outcome. If the records or rules are samples, say so once, in a few words.
          zh: 平实。申报材料是正式的申请文本，记录中没有的内容留空待补。不承诺申报结果。若记录或规则是示例，用一句话说明即可。
        greeting:
          en: 'Hello! Give a crop variety''s name and say what you need: its characteristics, its DUS
            verdict, the documents to submit, or the whole application dossier.'
          zh: 您好！请写明品种名称和需要的内容：特征特性、DUS 测试结论、申报材料清单，或整套申报材料。
        sections:
        - id: characteristics
          title:
            en: Characteristics
            zh: 品种特征特性
          workers:
          - field_investigator
        - id: dus
          title:
            en: DUS verdict
            zh: DUS 测试结论
          workers:
          - dus_examiner
        - id: documents
          title:
            en: Documents and cultivation
            zh: 申报材料与栽培要点
          workers:
          - checklist_clerk
        demo:
        - Draft the application dossier for the rapeseed variety 秦油2026
---
apiVersion: v1
kind: Service
metadata:
  name: supervisor
  labels:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
  ports:
  - name: grpc
    port: 7400
    appProtocol: grpc
  - name: metrics
    port: 9464
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: supervisor
  labels:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: supervisor
      app.kubernetes.io/component: supervisor
      app.kubernetes.io/part-of: cardmesh
  minReadySeconds: 50
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: supervisor
        app.kubernetes.io/component: supervisor
        app.kubernetes.io/part-of: cardmesh
      annotations:
        cardmesh/mesh-digest: sha256:16ef3fabaca29190aec2187af29e3384fc8504a6ad72d9cba69f7a93d405f08b
        prometheus.io/scrape: 'true'
        prometheus.io/port: '9464'
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 380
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
            app.kubernetes.io/name: supervisor
            app.kubernetes.io/component: supervisor
            app.kubernetes.io/part-of: cardmesh
      containers:
      - name: supervisor
        image: cardmesh:dev
        command:
        - cardmesh
        args:
        - supervisor
        - --alone
        - --mesh=/app/mesh.yaml
        - --listen=0.0.0.0:7400
        env:
        - name: CARDMESH_HEALTH_LISTEN
          value: 0.0.0.0:7409
        - name: CARDMESH_METRICS_LISTEN
          value: 0.0.0.0:9464
        - name: CARDMESH_DRAIN_SECONDS
          value: '300'
        - name: CARDMESH_LOG_FORMAT
          value: json
        - name: CARDMESH_DATABASE_URL
          valueFrom:
            secretKeyRef:
              name: cardmesh
              key: CARDMESH_DATABASE_URL
              optional: false
        envFrom:
        - configMapRef:
            name: cardmesh-settings
        - secretRef:
            name: cardmesh-model
            optional: true
        ports:
        - name: grpc
          containerPort: 7400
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
            cpu: 500m
            memory: 256Mi
          limits:
            memory: 1Gi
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
          name: supervisor-mesh
      - name: tls
        secret:
          secretName: supervisor-tls
          optional: true
      - name: tmp
        emptyDir:
          sizeLimit: 2Gi
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: supervisor
  labels:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: supervisor
  minReplicas: 2
  maxReplicas: 3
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
  name: supervisor
  labels:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: supervisor
      app.kubernetes.io/component: supervisor
      app.kubernetes.io/part-of: cardmesh
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: supervisor
  labels:
    app.kubernetes.io/name: supervisor
    app.kubernetes.io/component: supervisor
    app.kubernetes.io/part-of: cardmesh
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: supervisor
      app.kubernetes.io/component: supervisor
      app.kubernetes.io/part-of: cardmesh
  policyTypes:
  - Ingress
  - Egress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: reporter
          app.kubernetes.io/part-of: cardmesh
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: worker
          app.kubernetes.io/part-of: cardmesh
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: gateway
          app.kubernetes.io/part-of: cardmesh
    - podSelector:
        matchLabels:
          cardmesh/client: 'true'
    - namespaceSelector:
        matchLabels:
          cardmesh/client: 'true'
    ports:
    - port: 7400
  egress:
  - to:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: reporter
          app.kubernetes.io/part-of: cardmesh
    ports:
    - port: 7402
  - to:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: worker
          app.kubernetes.io/part-of: cardmesh
    ports:
    - port: 7401
  - to:
    - namespaceSelector: {}
    - ipBlock:
        cidr: 0.0.0.0/0
        except:
        - 169.254.0.0/16
    ports:
    - port: 5432
