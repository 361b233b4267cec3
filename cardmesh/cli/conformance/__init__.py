"""Testing a running worker, in any language, against the contract in worker.proto."""

from cardmesh.cli.conformance.checks import Finding, check_worker

__all__ = ["Finding", "check_worker"]
