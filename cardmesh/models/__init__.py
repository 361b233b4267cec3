"""Language models by role. Importing this package does not import LangChain."""

from cardmesh.models.model import Model, ModelRejected, classify
from cardmesh.models.roles import Models

__all__ = ["Model", "ModelRejected", "Models", "classify"]
