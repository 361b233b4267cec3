"""An OTLP receiver on loopback, for both of the protocol's transports."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as otlp_grpc


@dataclass
class Span:
    service: str
    name: str
    trace_id: str
    span_id: str
    parent_id: str
    failed: bool
    attributes: dict
    text: str
    """Everything that was sent of the span, for searching."""


class Collector:
    """`env` sends a process's spans here. `protocol` is "grpc" or "http/protobuf"."""

    def __init__(self, protocol):
        self.spans = []
        self._protocol = protocol
        self._arrived = threading.Condition()

    def __enter__(self):
        port = self._serve_grpc() if self._protocol == "grpc" else self._serve_http()
        self.env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
            "OTEL_EXPORTER_OTLP_PROTOCOL": self._protocol,
        }
        return self

    def __exit__(self, *_):
        self._stop()

    def wait_for(self, condition):
        """The spans, once they meet the condition."""
        with self._arrived:
            met = self._arrived.wait_for(lambda: condition(self.spans), 60)
            assert met, [(span.service, span.name) for span in self.spans]
            return list(self.spans)

    def Export(self, request, context=None):
        with self._arrived:
            self.spans += _spans_in(request)
            self._arrived.notify_all()
        return otlp.ExportTraceServiceResponse()

    def _serve_grpc(self):
        server = grpc.server(ThreadPoolExecutor(4))
        otlp_grpc.add_TraceServiceServicer_to_server(self, server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        self._stop = lambda: server.stop(None).wait()
        return port

    def _serve_http(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.collector = self
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self._stop = lambda: (server.shutdown(), server.server_close())
        return server.server_port


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/v1/traces":
            return self.send_error(404)
        self.server.collector.Export(otlp.ExportTraceServiceRequest.FromString(body))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        """Keeps test output quiet."""


def _spans_in(request):
    return [
        Span(
            service=_values(batch.resource.attributes)["service.name"],
            name=span.name,
            trace_id=span.trace_id.hex(),
            span_id=span.span_id.hex(),
            parent_id=span.parent_span_id.hex(),
            failed=span.status.code == span.status.STATUS_CODE_ERROR,
            attributes=_values(span.attributes),
            text=span.SerializeToString().decode(errors="ignore"),
        )
        for batch in request.resource_spans
        for scope in batch.scope_spans
        for span in scope.spans
    ]


def _values(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def absent_parents(spans):
    """The parents that are not among the spans. A root's parent is ""."""
    return {span.parent_id for span in spans} - {span.span_id for span in spans}
