"""A container's health check: `python -m cardmesh.deploy.probe` exits 0 if the service serves."""

import os
import sys
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

COMMAND = ["python", "-P", "-m", "cardmesh.deploy.probe"]


def is_serving(address: str) -> bool:
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        stub: Any = health_pb2_grpc.HealthStub(channel)
        try:
            reply = stub.Check(health_pb2.HealthCheckRequest(), timeout=3)
        except grpc.RpcError:
            return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)


if __name__ == "__main__":
    listen = os.environ["CARDMESH_HEALTH_LISTEN"]
    sys.exit(0 if is_serving(listen.replace("0.0.0.0:", "127.0.0.1:")) else 1)
