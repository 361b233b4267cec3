"""How long a pod is given to stop."""

from pathlib import Path

import pytest

from .rendering import containers

SLOW_WORKER = '''
import os
from cardmesh import Worker

print("loading", end="")
worker = Worker("billing", os.environ["BANK"])

@worker.skill(timeout=int(os.environ["LIMIT"]))
def settle() -> str:
    """Settles the books."""
    return "done"
'''
MESH = """
workers:
  billing: {module: "billing.py:worker", env: {BANK: "${BANK}", LIMIT: "${LIMIT:-1800}"}}
  mailer: {module: "not_installed:worker"}
teams:
  office: {}
"""
ADAPTED = """
workers:
  search: {mcp: {command: [search], tools: {crawl: {timeout: TIMEOUT}, find: }}}
  quick: {a2a: {url: "https://agent.example.com"}}
teams:
  desk: {workers: [quick, search], task_timeout_seconds: 40.5}
  night: {workers: [search], task_timeout_seconds: "${NIGHT:-600}"}
"""


def drains(objects):
    """By service. Each must be over before the kubelet kills the pod."""
    found = {}
    for name, container in containers(objects).items():
        env = {each["name"]: each.get("value") for each in container["env"]}
        found[name] = int(env["CARDMESH_DRAIN_SECONDS"])
        pause = int(container["lifecycle"]["preStop"]["exec"]["command"][-1])
        pod = objects["Deployment", name]["spec"]["template"]["spec"]
        assert pod["terminationGracePeriodSeconds"] > pause + found[name]
    return found


def test_a_skills_timeout_is_read_from_its_code_or_else_the_user_is_told(render_importing):
    Path("billing.py").write_text(SLOW_WORKER)
    objects = render_importing(MESH)
    slow, usual = ["supervisor", "gateway", "billing"], ["reporter", "mailer"]
    assert drains(objects) == dict.fromkeys(slow, 1800) | dict.fromkeys(usual, 300)
    assert "workers.mailer cannot be imported here" in objects.said
    assert "not_installed" in objects.said and "workers.billing" not in objects.said


@pytest.mark.parametrize(
    ("timeout", "seconds"), [("900", 900), ("5", 600), ("999999", 86400), ('"${CRAWL}"', 600)]
)
def test_a_worker_gets_the_longest_timeout_of_its_own_skills_and_teams(render, timeout, seconds):
    objects = render(ADAPTED.replace("TIMEOUT", timeout))
    found = drains(objects)
    assert (found["search"], found["supervisor"], found["quick"]) == (seconds, seconds, 41)
    assert ("crawl.timeout is known only in the cluster" in objects.said) == ("$" in timeout)
