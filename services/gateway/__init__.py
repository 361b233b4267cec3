"""The HTTP API and the web console: a gRPC client of the supervisor, like any other."""
