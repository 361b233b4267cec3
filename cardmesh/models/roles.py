"""Which model plays which role."""

import sys

from cardmesh.config import MeshFile, ModelSettings, Role, model_from_environment
from cardmesh.models.model import Model


class Models:
    """Reads the mesh file live, so that a changed key reaches runs that have already started."""

    def __init__(self, mesh: MeshFile | None) -> None:
        self._mesh = mesh
        self._made: list[tuple[ModelSettings, Model]] = []
        self.get("default")  # A mistake in the environment should stop the service at its start.

    def get(self, role: Role, team: str = "", own: ModelSettings | None = None) -> Model | None:
        """The first that is set: `own`, the team's role or default, the mesh's role or default."""
        settings = self._mesh.settings if self._mesh else None
        of_mesh = settings.models if settings else {}
        of_team = settings.teams[team].models if settings and team in settings.teams else {}
        chosen = (
            own
            or of_team.get(role)
            or of_team.get("default")
            or (of_mesh.get(role) if role != "default" else None)
            or model_from_environment(of_mesh.get("default"))
        )
        if chosen is None:
            return None
        for made_from, model in self._made:
            if made_from == chosen:
                return model
        self._made.append((chosen, Model(chosen)))
        return self._made[-1][1]

    def warm(self, *roles: Role) -> None:
        """Imports the providers of these roles now, since that takes seconds."""
        for team in self._mesh.settings.teams if self._mesh else [""]:
            for role in roles:
                if model := self.get(role, team):
                    model.warm()


def meter_langchain() -> None:
    """Has LangChain report its calls, if this process has imported it."""
    if "langchain_core.callbacks" in sys.modules:
        import cardmesh.models.callbacks  # noqa: F401
