"""Testing a running worker, in any language, against the contract in worker.proto."""

from cardmesh.cli.conformance.checks import CheckResult, check_worker

__all__ = ["CheckResult", "check_worker"]
