"""Who is in the mesh right now: where each service is, and what each worker says it can do."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

import grpc

from cardmesh import v1 as pb
from cardmesh.config import REPORTER, MeshFile, suggest
from cardmesh.errors import CardmeshError, Invalid, Retry, clip
from cardmesh.matcher.skills import candidates_of
from cardmesh.models.embeddings import embeddings_for
from cardmesh.schema import payloads
from cardmesh.schema.dialects import check_schema
from cardmesh.transport import rpc
from cardmesh.transport.errors import error_from
from cardmesh.v1.worker_pb2_grpc import WorkerServiceStub

from ..run.children import as_worker
from ..run.plans import checked_fixed_plan
from ..run.roster import Roster

log = logging.getLogger(__name__)

_FRESH_SECONDS = 2
_DESCRIBE_SECONDS = 3
_CONNECT_SECONDS = 3
_PROBE_SECONDS = 0.25
_STARTUP_SECONDS = 60


class Unreachable(Retry):
    """A service could not be reached, so nothing was sent to it."""

    reason = "WORKER_UNREACHABLE"


@dataclass
class _Known:
    address: str | None
    entry: object = None
    """The worker's entry in the mesh file, which is a new object after any edit of the file."""
    described: pb.WorkerInfo | None = None
    info: pb.WorkerInfo | None = None
    """What it described, less the skills that cannot be used."""
    unusable: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    asked_at: float = float("-inf")
    asking: asyncio.Task[None] | None = field(default=None, repr=False)
    doubted: bool = True
    """Whether a run must wait for the answer to `asking`."""


class Directory:
    def __init__(self, mesh: MeshFile, channels: rpc.Channels) -> None:
        self._mesh = mesh
        self._channels = channels
        self._known: dict[str, _Known] = {}
        self._rosters: dict[str, Roster] = {}
        self._teams: dict[str, tuple[Roster, _Known]] = {}
        self._probing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def roster(self, team: str, *, afresh: bool = False) -> Roster:
        """The team as it stands. A worker that is down keeps its last description."""
        settings = self._mesh.settings
        if team not in settings.teams:
            message = f"there is no team {team!r}; {suggest(team, settings.teams)}"
            raise CardmeshError(message, reason="UNKNOWN_TEAM")
        entries = {name: settings.workers[name] for name in settings.members(team)}
        known = {
            name: await self._as_worker(name, entry.team, afresh)
            if entry.team
            else self._look_up(name, entry, afresh)
            for name, entry in entries.items()
        }
        if asking := [each.asking for each in known.values() if each.asking and each.doubted]:
            await asyncio.wait(asking)
        workers = [each.info for each in known.values() if each.info]
        absent = {name: each.problem for name, each in known.items() if not each.info}
        last = self._rosters.get(team)
        if (
            last is None
            or last.settings is not settings.teams[team]
            or last.absent != absent
            or [id(worker) for worker in last.workers.values()] != [id(w) for w in workers]
        ):
            last = self._rosters[team] = Roster(team, settings.teams[team], workers, absent)
            last.unusable = {k: v for each in known.values() for k, v in each.unusable.items()}
            last.embeddings = embeddings_for(settings.embeddings)
        return last

    async def _as_worker(self, name: str, team: str, afresh: bool) -> _Known:
        roster = await self.roster(team, afresh=afresh)
        if not roster.skills:
            return _Known(None, problem=next(iter(roster.absent.values()), f"{team} has no skills"))
        if name not in self._teams or self._teams[name][0] is not roster:
            known = _Known(None, info=as_worker(name, roster))
            try:
                await asyncio.to_thread(checked_fixed_plan, roster)
            except Invalid as error:
                known.info = pb.WorkerInfo(name=name)
                known.unusable = {
                    f"{name}.{team}": f"the plan of the team {team} is not valid: {error}"
                }
            except CardmeshError as error:  # One of its workers is absent.
                known = _Known(None, problem=str(error))
            self._teams[name] = roster, known
        return self._teams[name][1]

    async def connect(self, service: str, within: float = _CONNECT_SECONDS) -> grpc.aio.Channel:
        """A channel that has reached the service. Raises Unreachable."""
        if (address := await self._address_once_started(service)) is None:
            raise Unreachable(_no_address(service))
        channel = self._channels.to(address)
        if channel.get_state(try_to_connect=True) != grpc.ChannelConnectivity.READY:
            try:
                await asyncio.wait_for(channel.channel_ready(), min(within, _CONNECT_SECONDS))
            except TimeoutError:
                raise Unreachable(_unreachable(service, address)) from None
        return channel

    async def until_reachable(self, service: str) -> None:
        """However many tasks wait for a service, one of them at a time tries it."""
        async with self._probing[service]:
            while True:
                with suppress(Unreachable):
                    await self.connect(service)
                    return
                await asyncio.sleep(_PROBE_SECONDS)

    async def _address_once_started(self, service: str) -> str | None:
        if address := self._mesh.address_of(service, self._mesh.recent):
            return address
        give_up = time.monotonic() + _STARTUP_SECONDS
        while self._mesh.is_starting(service) and time.monotonic() < give_up:
            await asyncio.sleep(0.02)
        return self._mesh.address_of(service)

    def _look_up(self, name: str, entry: object, afresh: bool) -> _Known:
        address = self._mesh.address_of(name, self._mesh.recent)
        known = self._known.setdefault(name, _Known(address, entry))
        if is_changed := known.address != address or known.entry is not entry:
            # It may be another worker now, so an answer that is on its way no longer counts.
            known = self._known[name] = replace(known, entry=entry, asking=None, doubted=True)
        age = time.monotonic() - known.asked_at
        stale = afresh or age > _FRESH_SECONDS
        known.doubted |= stale or not known.info
        # A description is renewed before it is stale, so that steady traffic never waits for one.
        if known.asking is None and (known.doubted or age > _FRESH_SECONDS / 2):
            # Only a worker that may be starting is waited for; one known to be down fails at once.
            patient = is_changed or not (known.info or known.problem)
            known.address = address
            known.asking = asyncio.create_task(self._describe(name, known, patient))
        return known

    async def _describe(self, name: str, known: _Known, patient: bool) -> None:
        try:
            if known.address is None and known.info is None:
                known.address = await self._address_once_started(name)
            if known.address is None:
                known.problem = _no_address(name)
                return
            stub = WorkerServiceStub(self._channels.to(known.address))
            response = await stub.Describe(
                pb.DescribeRequest(), timeout=_DESCRIBE_SECONDS, wait_for_ready=patient
            )
            response.worker.name = name
            if response.worker != known.described:
                known.info, known.unusable = await asyncio.to_thread(_usable, response.worker)
                known.described = response.worker
        except grpc.aio.AioRpcError as failure:
            error = error_from(failure, f"the worker {name} at {known.address}")
            known.problem = _unreachable(name, known.address) if error.retryable else str(error)
        except CardmeshError as error:
            known.problem = str(error)
            log.warning("%s", error)
        finally:
            known.asked_at, known.asking, known.doubted = time.monotonic(), None, False


def _usable(worker: pb.WorkerInfo) -> tuple[pb.WorkerInfo, dict[str, str]]:
    """The worker with the skills that can be used, and why each "worker.skill" left out cannot."""
    kept = pb.WorkerInfo()
    kept.CopyFrom(worker)
    del kept.skills[:]
    unusable = {}
    for skill in worker.skills:
        key = f"{worker.name}.{skill.name}"
        if cause := _fault(key, skill):
            unusable[key] = clip(cause)
        else:
            kept.skills.append(skill)
            kept.skills[-1].ClearField("team")
    if unusable and not kept.skills:
        raise CardmeshError(clip("; ".join(unusable.values())))
    for cause in unusable.values():
        log.warning("%s", cause)
    return kept, unusable


def _fault(key: str, skill: pb.SkillInfo) -> str:
    for side, text in (("input", skill.input_schema_json), ("output", skill.output_schema_json)):
        try:
            check_schema(payloads.load_object(text))
        except ValueError as error:
            return f"the {side} schema of {key} cannot be used: {error}"
    try:
        candidates_of([pb.WorkerInfo(skills=[skill])])
    except (TypeError, AttributeError):
        return f"the input schema of {key} cannot be used: a mark's label is not text"
    return ""


def _title(service: str) -> str:
    return "the reporter" if service == REPORTER else f"the worker {service}"


def _unreachable(service: str, address: str | None) -> str:
    return f"{_title(service)} is unreachable at {address}; check that it is running there"


def _no_address(service: str) -> str:
    return f"{_title(service)} is not running; start it, or give its `address` in the mesh file"
