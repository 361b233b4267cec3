"""What a person should know about a local mesh's model before it answers."""

import os

from cardmesh.config import MeshFile, model_from_environment

NO_MODEL = (
    "No model is set, so the matcher plans and a template writes the report."
    " To use one, set CARDMESH_MODEL, as in CARDMESH_MODEL=ollama:qwen3.5:9b."
)


def model_notice(mesh: MeshFile, running_with: str, team: str = "") -> str:
    """`running_with` is the CARDMESH_MODEL that the mesh was started with. May be empty."""
    settings = mesh.settings
    model_from_environment(settings.models.get("default"))  # Refuses a mistake in the variables.
    wanted = os.environ.get("CARDMESH_MODEL", "").strip()
    if wanted and wanted != running_with:
        return f"This mesh was already running without {wanted}; restart it to use that model."
    teams = [settings.teams[team]] if team in settings.teams else list(settings.teams.values())
    has_one = (
        running_with
        or settings.models
        or any(each.models for each in teams)
        or any(worker.model for worker in settings.workers.values())
    )
    return "" if has_one or all(each.plan for each in teams) else NO_MODEL
