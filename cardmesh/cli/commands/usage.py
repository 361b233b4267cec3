"""`usage`: what runs have spent."""

import asyncio
from importlib import import_module

from rich.table import Table

from cardmesh import v1 as pb
from cardmesh.cli import options, terminal
from cardmesh.cli.connection import Target
from cardmesh.cli.local import catalog
from cardmesh.config import MeshFile
from cardmesh.errors import CardmeshError

_COUNTS = ("runs", "model_calls", "input_tokens", "output_tokens")
_TOTALS = (*_COUNTS, "cost_usd", "unpriced_runs")


def usage(
    since: options.Since = "",
    until: options.Until = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """Total tokens and cost by tenant and team.

    A supervisor shows the caller's tenant. With -f, the mesh's database shows every tenant.
    """
    request = pb.GetUsageRequest(**options.created_between(since, until))
    totals = _summed(_usage(Target(file, address), request))
    if as_json:
        names = ("tenant", "team", *_TOTALS)
        terminal.print_json({"teams": [{n: getattr(each, n) for n in names} for each in totals]})
    elif totals:
        terminal.draw(_table_of(totals))
    if not totals:
        terminal.note("No runs found.")


def _usage(target: Target, request: pb.GetUsageRequest) -> list[pb.TeamUsage]:
    if target.address:
        with target.open(None) as connection:
            return list(connection.client.call(request).teams)
    if target.file:
        return _stored(MeshFile(target.file), request)
    found = []
    for file in catalog.files_with_runs():
        try:
            found += _stored(MeshFile(file), request)
        except CardmeshError as error:
            terminal.warn(f"leaving out a mesh: {error}")
    return found


def _stored(mesh: MeshFile, request: pb.GetUsageRequest) -> list[pb.TeamUsage]:
    if not mesh.settings.database and not mesh.folder.exists():
        return []
    store = import_module("cardmesh.services.supervisor.store.usage")
    database = store.Database(mesh.database_url)
    with database.open(exclusive=False):
        return list(asyncio.run(store.usage_by_team(database, None, request)))


def _summed(found: list[pb.TeamUsage]) -> list[pb.TeamUsage]:
    totals: dict[tuple[str, str], pb.TeamUsage] = {}
    for each in found:
        blank = pb.TeamUsage(tenant=each.tenant, team=each.team)
        total = totals.setdefault((each.tenant, each.team), blank)
        for name in _TOTALS:
            setattr(total, name, getattr(total, name) + getattr(each, name))
    return [totals[key] for key in sorted(totals)]


def _table_of(totals: list[pb.TeamUsage]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in ("TENANT", "TEAM"):
        table.add_column(title, overflow="fold")
    for title in ("RUNS", "MODEL CALLS", "TOKENS IN", "TOKENS OUT", "COST"):
        table.add_column(title, justify="right", overflow="fold")
    for each in totals:
        counts = [f"{getattr(each, name):,}" for name in _COUNTS]
        table.add_row(*map(terminal.text, [each.tenant, each.team, *counts, _cost(each)]))
    return table


def _cost(total: pb.TeamUsage) -> str:
    if total.unpriced_runs == total.runs:
        return "unknown"
    known = f"${total.cost_usd:,.4f}"
    return f"{known} + {total.unpriced_runs:,} unpriced" if total.unpriced_runs else known
