"""What runs have spent."""

import sqlalchemy as sa

from cardmesh import v1 as pb

from .database import Database
from .tables import runs

_SUMS = ("model_calls", "input_tokens", "output_tokens")


async def usage_by_team(
    database: Database, tenant: str | None, request: pb.GetUsageRequest, user: str = ""
) -> list[pb.TeamUsage]:
    """One tenant's totals, or with None every tenant's. With a `user`, only theirs."""
    query = sa.select(
        runs.c.tenant,
        runs.c.team,
        sa.func.count().label("runs"),
        *(sa.cast(sa.func.sum(runs.c[name]), sa.BigInteger).label(name) for name in _SUMS),
        sa.func.sum(runs.c.cost_usd).label("cost_usd"),
        (sa.func.count() - sa.func.count(runs.c.cost_usd)).label("unpriced_runs"),
    ).group_by(runs.c.tenant, runs.c.team)
    if tenant is not None:
        query = query.where(runs.c.tenant == tenant)
    if user:
        query = query.where(runs.c.user_id == user)
    if request.HasField("created_after"):
        query = query.where(runs.c.created_at >= request.created_after.ToMicroseconds())
    if request.HasField("created_before"):
        query = query.where(runs.c.created_at < request.created_before.ToMicroseconds())
    rows = await database.run(lambda connection: connection.execute(query).all())
    totals = [pb.TeamUsage(**row._asdict()) for row in rows]
    return sorted(totals, key=lambda each: (each.tenant, each.team))
