"""The long-lived parts of a supervisor, which every run shares."""

from collections import OrderedDict

from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.models import Models
from cardmesh.models.embeddings import embeddings_for
from cardmesh.transport import rpc

from .engine.bus import Bus
from .engine.heartbeat import Lease
from .jobs.directory import Directory
from .run.graph import Graph
from .run.roster import Roster
from .store import RunRow, Store
from .store.tokens import Grant

_KEPT_ROSTERS = 64


class Wiring:
    def __init__(self, mesh: MeshFile, store: Store, channels: rpc.Channels, address: str) -> None:
        self.mesh = mesh
        self.store = store
        self.bus = Bus()
        self.lease = Lease(store, mesh.settings.supervisor.lease_seconds)
        self.directory = Directory(mesh, channels)
        self.models = Models(mesh)
        self._address = address
        self._rosters: OrderedDict[str, Roster] = OrderedDict()

    async def load(self, row: RunRow) -> Graph:
        return Graph(row.run_id, row.tenant, await self.store.runs.events(row.run_id))

    async def roster_of(self, graph: Graph) -> Roster:
        """The team as it was when the run began."""
        digest = graph.created.team_digest
        if digest not in self._rosters:
            roster = Roster.restore(await self.store.runs.roster(digest))
            roster.embeddings = embeddings_for(self.mesh.settings.embeddings)
            self._rosters[digest] = roster
            if len(self._rosters) > _KEPT_ROSTERS:
                self._rosters.popitem(last=False)
        return self._rosters[digest]

    def storage_for(self, graph: Graph, worker: str = "") -> pb.StorageAccess:
        grant = Grant(graph.tenant, graph.run_id, graph.created.user, worker)
        address = self.mesh.settings.supervisor.advertise or self._address
        return pb.StorageAccess(address=address, token=grant.sign(self.store.database.secret))
