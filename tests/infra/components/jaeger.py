"""Jaeger with in-memory storage. This build has no OTLP port, so spans go in as Zipkin JSON."""

from contextlib import contextmanager
from dataclasses import dataclass

from .process import HOST, ServerProcess, answers, free_ports
from .programs import program

# Any listener that is not given an address opens a fixed port on every interface.
LISTENERS = {
    "admin": "--admin.http.host-port",
    "zipkin": "--collector.zipkin.host-port",
    "query": "--query.http-server.host-port",
    "query_grpc": "--query.grpc-server.host-port",
    "collector_grpc": "--collector.grpc-server.host-port",
    "collector_http": "--collector.http-server.host-port",
    "agent_http": "--http-server.host-port",
    "agent_binary": "--processor.jaeger-binary.server-host-port",
    "agent_compact": "--processor.jaeger-compact.server-host-port",
    "agent_zipkin": "--processor.zipkin-compact.server-host-port",
}


@dataclass(frozen=True)
class Jaeger:
    zipkin_url: str  # The endpoint for a Zipkin JSON exporter.
    query_url: str  # A trace reads back at {query_url}/api/traces/{id}.


@contextmanager
def serve_jaeger(folder):
    """Yield a running Jaeger. Its log goes in `folder`."""
    ports = free_ports(len(LISTENERS))
    address = {name: f"{HOST}:{port}" for name, port in zip(LISTENERS, ports, strict=True)}
    with ServerProcess(
        [
            program("jaeger-all-in-one"),
            *(f"{flag}={address[name]}" for name, flag in LISTENERS.items()),
            f"--reporter.grpc.host-port={address['collector_grpc']}",
        ],
        ready=lambda: answers(f"http://{address['admin']}/"),
        log=folder / "jaeger.log",
        # Jaeger traces itself, by default to a fixed port that is not this server's.
        env={"JAEGER_DISABLED": "true"},
    ):
        yield Jaeger(f"http://{address['zipkin']}/api/v2/spans", f"http://{address['query']}")
