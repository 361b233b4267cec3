"""The shipped teams' own reports, in both languages, under seeded corruptions.

python -m benchmarks.grounding.teams [SET] [SEED]

The sets are in requests.yaml.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from cardmesh import Client
from cardmesh import v1 as pb
from cardmesh.schema import payloads
from cardmesh.schema.facts import Fact, facts_of
from tests.mesh import Service, clean_environment

from .corruptions import Tally, Variant, evaluate
from .sentences import evaluate_sentences

TODAY = "2026-03-31"
SETS = yaml.safe_load(Path(__file__).with_name("requests.yaml").read_text("utf-8"))
_FIGURES_IN_A_SECTION = 10
_INPUTS = {"coach": {"sample_runs": True}}


class Report(NamedTuple):
    request: str
    text: str
    facts: list[Fact]
    data: dict[str, Any]
    """The results by skill, as plain JSON with no schema."""


def reports_of(team: str, requests: Iterable[str], folder: Path) -> Iterator[Report]:
    """What the team answers to its requests, through a real mesh with no model."""
    file = Path(__file__).parents[2] / "services" / "workers" / team / "mesh.yaml"
    env = clean_environment(CARDMESH_HOME=str(folder / "home"), CARDMESH_DRAIN_SECONDS="0")
    mesh = Service(["supervisor", "-f", file], folder / f"{team}.log", env).start()
    try:
        with Client(mesh.wait_until_ready().address, api_key="", ca="") as client:
            runs = [
                client.run(team, request, input=_INPUTS.get(team, {}), today=TODAY)
                for request in requests
            ]
            [described] = client.call(pb.ListTeamsRequest()).teams
            for run in runs:
                if run.state != pb.RUN_STATE_SUCCEEDED and run.error.code != "NOT_COVERED":
                    raise RuntimeError(f"{run.goal!r} did not succeed: {run.error} {run.waits}")
                data = {task.skill: client.data(task) for task in run.tasks}
                # How the request was read is no claim about the results. Each key figure gets a
                # line, because in the middle of one its label would be taken for a name.
                text = "".join(
                    event.section_written.content.markdown.replace("**; ", "**\n\n")
                    for event in client.watch(run.request_id)
                    if event.section_written.id != "reading"
                )
                yield Report(run.goal, text, [*_facts(client, described, run)], data)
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


def _tally_or_false_alarm(report: Report, seed: int) -> Tally:
    """With no labels, the checker may doubt a report as it was written. That is one false alarm."""
    try:
        return tally_of(report, seed)
    except ValueError as error:
        variant = Variant(kind="as written", text=report.text, change=str(error))
        return Tally(restated=Counter([variant.kind]), flagged=[variant])


def measure(folder: Path, seed: int = 0) -> dict[str, Tally]:
    """Each team's core reports, checked against their marked facts."""
    return {
        team: sum((tally_of(each, seed) for each in reports_of(team, requests, folder)), Tally())
        for team, requests in SETS["core"].items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="core", choices=SETS)
    parser.add_argument("seed", nargs="?", default=0, type=int)
    asked = parser.parse_args()
    tallies: dict[str, Tally] = defaultdict(Tally)
    with tempfile.TemporaryDirectory() as folder:
        for team, requests in SETS[asked.set].items():
            for report in reports_of(team, requests, Path(folder)):
                plain = report._replace(request="", facts=facts_of(report.data))
                tallies["reports, marked facts"] += tally_of(report, asked.seed)
                tallies["reports, plain JSON"] += _tally_or_false_alarm(plain, asked.seed)
                sentences = requests[report.request]
                tallies["sentences, plain JSON"] += evaluate_sentences(sentences, report.data)
    for name, tally in tallies.items():
        if tally.corrupted:
            print(f"{name}: {tally}")


if __name__ == "__main__":
    main()
