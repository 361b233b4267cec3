"""Language models by role. Importing this package does not import LangChain."""

from cardmesh.models.failures import ModelRejected, classify
from cardmesh.models.model import Model
from cardmesh.models.roles import Models

__all__ = ["Model", "ModelRejected", "Models", "classify"]
