# Jaeger 2 takes OTLP and keeps the last 5,000 traces in memory. Compose mounts this file too.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317"}
exporters:
  jaeger_storage_exporter: {trace_storage: recent}
extensions:
  jaeger_storage:
    backends:
      recent:
        memory: {max_traces: 5000}
  jaeger_query:
    storage: {traces: recent}
    http: {endpoint: "0.0.0.0:16686"}
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
