"""The messages of the `cardmesh.v1` contracts. The gRPC stubs are in the `*_pb2_grpc` modules."""

# ruff: noqa: F403
from cardmesh.v1.cards_pb2 import *
from cardmesh.v1.report_pb2 import *
from cardmesh.v1.reporter_pb2 import *
from cardmesh.v1.run_pb2 import *
from cardmesh.v1.storage_pb2 import *
from cardmesh.v1.supervisor_pb2 import *
from cardmesh.v1.worker_pb2 import *
