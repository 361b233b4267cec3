"""Asking a run's strategy for its next move, with all that it may want to know."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from cardmesh import v1 as pb
from cardmesh.errors import Retry
from cardmesh.matcher import Candidate, Match, Matcher, Selection
from cardmesh.models import Models
from cardmesh.models.meter import Meter

from ..observability import spans
from ..planning import Precedent, Situation, next_decision
from ..run.graph import Graph
from ..run.messages import Decide
from ..run.roster import Roster, TeamSkill
from ..store.prompts import Prompts
from ..store.runs import RunStore
from .context import RunContext
from .report import Reporter

log = logging.getLogger(__name__)

_SEARCHED_RUNS = 100
_READ_RUNS = 8
_PRECEDENTS = 2


@dataclass(frozen=True)
class Decider:
    models: Models
    runs: RunStore
    reporter: Reporter
    prompts: Prompts

    async def decide(self, run: RunContext, meter: Meter) -> pb.Decision:
        graph, roster = run.graph, run.roster
        situation = Situation(
            graph=graph,
            roster=roster,
            history=run.history,
            model=lambda role: self.models.get(role, roster.name),
            matches=lambda: _match(roster, graph.request),
            search=lambda text: _search(roster, text),
            data=lambda task: run.data_of(task.result),
            conflicts=lambda: self.reporter.conflicts(run),
            precedents=lambda: _precedents(self.runs, graph, roster),
        )
        meter.recorded = [] if graph.created.record_prompts else None
        started = time.perf_counter()
        with spans.deciding(graph) as span, meter.running():
            decision = await next_decision(situation)
            spans.describe(span, decision)
        with suppress(Retry):  # The record is only for debugging.
            if meter.recorded and (row := await self.runs.unfinished(graph.run_id)):
                await self.prompts.add(row, meter.calls_of(Decide.key))
        decision.usage.CopyFrom(meter.usage)
        decision.usage.latency_ms = (time.perf_counter() - started) * 1000
        return decision


async def _match(roster: Roster, request: str) -> tuple[Selection, list[Match]]:
    def match() -> tuple[Selection, list[Match]]:
        if roster.embeddings is not None:
            try:
                matcher = roster.matcher_by_meaning
                return matcher.select(request), matcher.rank(request)
            except Exception as error:  # Whatever the provider raises, wording still works.
                log.warning("Matching by wording alone, because the embeddings failed: %s", error)
        return roster.matcher.select(request), roster.matcher.rank(request)

    return await asyncio.to_thread(match)


async def _search(roster: Roster, text: str) -> list[TeamSkill]:
    selection, ranking = await _match(roster, text)
    words = set(re.findall(r"[\w.-]*\w", text))
    named = [s for s in roster.choices if words & {s.key, roster.tool_names[s.key]}]
    keys = [f"{m.candidate.worker}.{m.candidate.skill}" for m in (*selection.matches, *ranking)]
    return list(dict.fromkeys([*named, *(roster.skills[key] for key in keys)]))


async def _precedents(runs: RunStore, graph: Graph, roster: Roster) -> list[Precedent]:
    """The plans of the tenant's successful runs whose requests were most like this one."""
    if roster.takes_sensitive:
        return []  # They are other users' words.
    earlier = await runs.successes(graph.tenant, roster.name, _SEARCHED_RUNS)
    by_goal = {goal: run_id for run_id, goal in reversed(earlier)}
    if not by_goal:
        return []
    candidates = [Candidate(run_id, "", examples=(goal,)) for goal, run_id in by_goal.items()]
    ranked = await asyncio.to_thread(lambda: Matcher(candidates).rank(graph.request))
    found = []
    for match in (match for match in ranked[:_READ_RUNS] if match.score > 0):
        run_id = match.candidate.worker
        other = Graph(run_id, graph.tenant, await runs.events(run_id))
        plan = [task.plan for task in other.standing()]
        if plan and all(f"{task.assignee}.{task.skill}" in roster.skills for task in plan):
            found.append(Precedent(other.request, plan))
        if len(found) == _PRECEDENTS:
            break
    return found
