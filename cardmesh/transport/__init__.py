"""gRPC between services: channels, servers, TLS, and the storage client."""
