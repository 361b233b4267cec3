"""The shipped teams' own reports, in both languages, under seeded corruptions.

python -m benchmarks.grounding.teams [SEED]
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cardmesh import Client, payloads
from cardmesh import v1 as pb
from cardmesh.facts import Fact, facts_of
from tests.mesh import Service, clean_environment

from .corruptions import Tally, evaluate

TODAY = "2026-03-31"
REQUESTS = {
    "variety": (
        "Draft the application dossier for the rapeseed variety 秦油2026",
        "起草油菜品种秦油2026的申报材料",
    ),
    "sales": (
        "Sum up East China's sales and stock by week for the last three months, and find anomalies",
        "把华东区最近三个月的销售和库存按周汇总，找出异常波动的品类",
    ),
    "coach": (
        "my outer knee hurts; look at my last 30 days and tell me how to train next week",
        "我膝盖外侧疼，看看我最近30天的跑步记录，告诉我下周怎么练",
    ),
    "concierge": (
        "Cast my BaZi chart. I was born on 17 May 1990 at 14:30, female.",
        "帮我排八字，1990年5月17日14:30出生，女",
        "Score my PHQ-9: 1, 2, 1, 2, 1, 0, 1, 2, 0",
        "我的 PHQ-9 答案是 1,2,1,2,1,0,1,2,0，帮我算分",
    ),
}
_FIGURES_IN_A_SECTION = 10
_INPUTS = {"coach": {"sample_runs": True}}


class Report(NamedTuple):
    request: str
    text: str
    facts: list[Fact]


def reports_of(team: str, folder: Path) -> Iterator[Report]:
    """What the team answers to its requests, through a real mesh with no model."""
    file = Path(__file__).parents[2] / "services" / "workers" / team / "mesh.yaml"
    env = clean_environment(CARDMESH_HOME=str(folder / "home"), CARDMESH_DRAIN_SECONDS="0")
    mesh = Service(["supervisor", "-f", file], folder / f"{team}.log", env).start()
    try:
        with Client(mesh.wait_until_ready().address, api_key="", ca="") as client:
            runs = [
                client.run(team, request, input=_INPUTS.get(team, {}), today=TODAY)
                for request in REQUESTS[team]
            ]
            [described] = client.call(pb.ListTeamsRequest()).teams
            for run in runs:
                if run.state != pb.RUN_STATE_SUCCEEDED:
                    raise RuntimeError(f"{run.goal!r} did not succeed: {run.error} {run.waits}")
                yield Report(run.goal, run.report.markdown, [*_facts(client, described, run)])
    finally:
        mesh.process.terminate()
        mesh.process.wait()


def _facts(client: Client, team: pb.Team, run: pb.Run) -> Iterator[Fact]:
    schemas = {(w.name, s.name): s.output_schema_json for w in team.workers for s in w.skills}
    for task in run.tasks:
        schema = payloads.load_object(schemas[task.assignee, task.skill])
        yield from facts_of(client.data(task), schema, task_id=task.task_id, language=run.language)


def tally_of(report: Report, seed: int = 0) -> Tally:
    """Takes the report a section at a time, as the reporter checks it."""
    sections = re.split(r"(?m)^(?=## )", report.text)
    tallies = (
        evaluate(text, report.facts, seed=seed, given=report.request, most=_FIGURES_IN_A_SECTION)
        for text in sections
    )
    return sum(tallies, Tally())


def measure(folder: Path, seed: int = 0) -> dict[str, Tally]:
    return {
        team: sum((tally_of(report, seed) for report in reports_of(team, folder)), Tally())
        for team in REQUESTS
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tallies = measure(Path(folder), int(sys.argv[1]) if len(sys.argv) > 1 else 0)
    for name, tally in (*tallies.items(), ("all", whole := sum(tallies.values(), Tally()))):
        print(
            f"{name}: caught {tally.caught:.1%} of {tally.corrupted.total()}, "
            f"flagged {tally.false_alarms:.1%} of {tally.restated.total()}"
        )
    for variant in (*whole.missed, *whole.flagged):
        print(f"  {variant.kind}: {variant.change}")


if __name__ == "__main__":
    main()
