# The sample team with the console, PostgreSQL, Jaeger, Prometheus and Grafana, for one machine.
# Nothing here has a password, so every port is published on loopback only.
name: cardmesh

x-environment: &environment
  CARDMESH_INSECURE: "1"
  CARDMESH_HEALTH_LISTEN: 0.0.0.0:7409
  CARDMESH_METRICS_LISTEN: 0.0.0.0:9464
  # The team's task_timeout_seconds. A service with nothing to finish stops at once.
  CARDMESH_DRAIN_SECONDS: "300"
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4317
  # Passed on if they are set.
  CARDMESH_MODEL:
  CARDMESH_MODEL_BASE_URL:
  OPENAI_API_KEY:

x-service: &service
  image: cardmesh:dev
  pull_policy: never
  environment: *environment
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped
  stop_grace_period: 310s
  healthcheck: &healthcheck
    test: [CMD, python, -P, -m, cardmesh.deploy.probe]
    interval: 5s
    timeout: 10s
    start_period: 2m

services:
  supervisor:
    <<: *service
    build: ../..
    command: [supervisor, --alone, --mesh=/app/mesh.yaml, "--listen=0.0.0.0:7400"]
    volumes: ["./generated/supervisor.yaml:/app/mesh.yaml:ro"]
    environment:
      <<: *environment
      CARDMESH_DATABASE_URL: postgresql://cardmesh@postgres:5432/cardmesh
      CARDMESH_REQUIRE_KEYS: "false"
    stop_grace_period: 330s
    networks: [default, database]
    ports: ["127.0.0.1:7400:7400"]
    depends_on:
      postgres: {condition: service_healthy}
      reporter: {condition: service_healthy}
      field-investigator: {condition: service_healthy}
      dus-examiner: {condition: service_healthy}
      checklist-clerk: {condition: service_healthy}

  gateway:
    <<: *service
    command:
      [gateway, "--address=dns:///supervisor:7400", --mesh=/app/mesh.yaml, "--listen=0.0.0.0:7480"]
    volumes: ["./generated/gateway.yaml:/app/mesh.yaml:ro"]
    environment:
      CARDMESH_INSECURE: "1"
      CARDMESH_METRICS_LISTEN: 0.0.0.0:9464
      CARDMESH_DRAIN_SECONDS: "300"
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - import httpx; httpx.get("http://127.0.0.1:7480/healthz", trust_env=False).raise_for_status()
    ports: ["127.0.0.1:7480:7480"]
    depends_on:
      supervisor: {condition: service_healthy}

  reporter:
    <<: *service
    command: [reporter, --mesh=/app/mesh.yaml, "--listen=0.0.0.0:7402"]
    volumes: ["./generated/reporter.yaml:/app/mesh.yaml:ro"]

  field-investigator:
    <<: *service
    command: [worker, field_investigator, --mesh=/app/mesh.yaml, "--listen=0.0.0.0:7401"]
    volumes: ["./generated/field-investigator.yaml:/app/mesh.yaml:ro"]

  dus-examiner:
    <<: *service
    command: [worker, dus_examiner, --mesh=/app/mesh.yaml, "--listen=0.0.0.0:7401"]
    volumes: ["./generated/dus-examiner.yaml:/app/mesh.yaml:ro"]

  checklist-clerk:
    <<: *service
    command: [worker, checklist_clerk, --mesh=/app/mesh.yaml, "--listen=0.0.0.0:7401"]
    volumes: ["./generated/checklist-clerk.yaml:/app/mesh.yaml:ro"]

  postgres:
    image: docker.io/library/postgres:17
    environment:
      POSTGRES_USER: cardmesh
      POSTGRES_HOST_AUTH_METHOD: trust
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=cardmesh]
      interval: 3s
      start_period: 1m

  jaeger:
    image: docker.io/jaegertracing/jaeger:2.20.0
    command: [--config=/etc/jaeger/config.yaml]
    volumes: ["../k8s/components/jaeger/config.yaml:/etc/jaeger/config.yaml:ro"]
    ports: ["127.0.0.1:16686:16686"]

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    volumes:
      - ../observability/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../observability/alerts.yml:/etc/prometheus/alerts.yml:ro
      - ./generated/targets.json:/etc/prometheus/targets.json:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    volumes:
      - ../observability/grafana-datasource.yml:/etc/grafana/provisioning/datasources/cardmesh.yml:ro
      - ../observability/grafana-provider.yml:/etc/grafana/provisioning/dashboards/cardmesh.yml:ro
      - ../observability/grafana-dashboard.json:/var/lib/grafana/dashboards/cardmesh.json:ro
    ports: ["127.0.0.1:3000:3000"]

networks:
  # Only the supervisor is on it.
  database: {internal: true}

volumes:
  database:
