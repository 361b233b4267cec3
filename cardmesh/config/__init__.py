"""The mesh file: its keys, how it is read, and how a running service follows it."""

from cardmesh.config.loading import ConfigError, load_mesh, model_from_environment, suggest
from cardmesh.config.mesh import REPORTER, MeshFile, home
from cardmesh.config.settings import MeshSettings, ModelSettings, Role, TeamSettings

__all__ = [
    "REPORTER",
    "ConfigError",
    "MeshFile",
    "MeshSettings",
    "ModelSettings",
    "Role",
    "TeamSettings",
    "home",
    "load_mesh",
    "model_from_environment",
    "suggest",
]
