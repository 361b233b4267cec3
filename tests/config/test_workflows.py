"""Fixed plans, teams as workers and schedules in a mesh file, and the schemas for editors."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from cardmesh.config import ConfigError, editors, load_mesh
from tests.mesh import CHECKOUT

WORKERS = "workers: {w: {address: a}, x: {team: a}, y: {team: b}}\n"
TEAMS = WORKERS + "teams: {a: {workers: [w]}, b: {}}\n"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            WORKERS + "teams: {a: {workers: [y]}, b: {workers: [x]}}",
            "a cycle of teams, a -> b -> a",
        ),
        (WORKERS + "teams: {a: {}}", "workers.y.team: there is no team 'b'"),
        (WORKERS + "teams: {a: {workers: [w], plan: no.yaml}, b: {}}", "plan: no.yaml: cannot be"),
        (WORKERS + "teams: {a: {workers: [w], plan: [{task_id: t}]}, b: {}}", "task t: assignee"),
        ("workers: {x: {team: a, address: b}}\nteams: {a: {}}", "is no process"),
        (TEAMS + "schedules: {s: {cron: '0 0 30 2 *', team: a, goal: go}}", "no cron expression"),
        (TEAMS + "schedules: {s: {cron: '@daily', team: c, goal: go}}", "there is no team 'c'"),
        (TEAMS + "schedules: {s: {cron: '@daily', team: a}}", "schedules.s.goal: missing"),
        (TEAMS + "schedules: {s: {cron: '@daily', team: a, timezone: Oslo}}", "no IANA name"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, problem):
    (tmp_path / "mesh.yaml").write_text(text)
    with pytest.raises(ConfigError, match=problem):
        load_mesh(tmp_path / "mesh.yaml")


@pytest.mark.parametrize("kind", ["mesh", "plan"])
def test_the_published_schemas_are_current(kind):
    published = json.loads((CHECKOUT / f"schemas/{kind}.json").read_text("utf-8"))
    assert published == getattr(editors, f"{kind}_schema")(), f"run: cardmesh schema {kind}"


def test_the_schemas_take_what_people_write_and_catch_a_misspelt_key():
    mesh, plan = Draft7Validator(editors.mesh_schema()), Draft7Validator(editors.plan_schema())
    files = [*CHECKOUT.glob("services/**/mesh.yaml"), *CHECKOUT.glob("examples/*/mesh.yaml")]
    texts = [file.read_text("utf-8") for file in files]
    for page in CHECKOUT.glob("docs/*.md"):
        texts += re.findall(r"^```yaml\n(workers:.*?)^```", page.read_text("utf-8"), re.S | re.M)
    texts.append(TEAMS + "supervisor: {lease_seconds: '${LEASE}'}\nmodels: {default: 'a:b'}")
    for text in texts:
        mesh.validate({"teams": {}} | yaml.safe_load(text))
    assert not mesh.is_valid(yaml.safe_load(WORKERS + "teams: {a: {stratgy: loop}}"))
    plan.validate(yaml.safe_load((CHECKOUT / "examples/incident/incident.yaml").read_text()))
    assert not plan.is_valid([{"task_id": "a", "assignee": "w", "foreach": "b"}])
