"""Teams of AI agents as ordinary backend services.

The public interface is the names exported here and by `cardmesh.tables`, `cardmesh.readers` and
`cardmesh.testing`, and all of `cardmesh.v1`. Every other module is private, and may change in any
release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cardmesh.checker import Finding as Finding
    from cardmesh.checker import check as check
    from cardmesh.client import AsyncClient as AsyncClient
    from cardmesh.client import Client as Client
    from cardmesh.errors import Ask as Ask
    from cardmesh.errors import CardmeshError as CardmeshError
    from cardmesh.errors import Decline as Decline
    from cardmesh.errors import Fail as Fail
    from cardmesh.errors import Invalid as Invalid
    from cardmesh.errors import ModelUnavailable as ModelUnavailable
    from cardmesh.errors import Retry as Retry
    from cardmesh.plans import Plan as Plan
    from cardmesh.schema.example import Example as Example
    from cardmesh.schema.marks import Mark as Mark
    from cardmesh.schema.marks import Period as Period
    from cardmesh.text.language import localize as localize
    from cardmesh.worker.context import Context as Context
    from cardmesh.worker.context import File as File
    from cardmesh.worker.definition import Worker as Worker

# Imported on first use, so that each process pays only for what it needs.
_HOMES = {
    "Ask": "errors",
    "AsyncClient": "client",
    "CardmeshError": "errors",
    "Client": "client",
    "Context": "worker.context",
    "Decline": "errors",
    "Example": "schema.example",
    "Fail": "errors",
    "File": "worker.context",
    "Finding": "checker",
    "Invalid": "errors",
    "Mark": "schema.marks",
    "ModelUnavailable": "errors",
    "Period": "schema.marks",
    "Plan": "plans",
    "Retry": "errors",
    "Worker": "worker.definition",
    "check": "checker",
    "localize": "text.language",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'cardmesh' has no attribute {name!r}")
        return getattr(import_module(f"cardmesh.{_HOMES[name]}"), name)
