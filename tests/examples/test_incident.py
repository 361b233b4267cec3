"""The incident workflow, with its supervisor killed in the middle of a map."""

import json
import os
import re
import shutil
import signal

from tests.cli.conftest import Project
from tests.mesh import CHECKOUT

EXAMPLE = CHECKOUT / "examples/incident"
WITNESS = """
import pathlib, time

_rate = triage._skills["rate"].run._function

def _witnessed(alert):
    with open("rated", "a") as log:
        print(alert.text, file=log)
    while alert.text.startswith("Tax") and not pathlib.Path("go").exists():
        time.sleep(0.05)
    return _rate(alert)

triage._skills["rate"].run._function = _witnessed
"""


def test_the_manual_shows_the_examples_own_plan():
    page = (CHECKOUT / "docs/workflows.md").read_text("utf-8")
    assert re.search(r"```yaml\n(.*?)```", page, re.S)[1] in (EXAMPLE / "incident.yaml").read_text()


def test_it_pages_only_for_a_serious_alert_and_goes_on_after_a_kill(tmp_path):
    cardmesh = Project(tmp_path)
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    with (tmp_path / "responders.py").open("a") as source:
        source.write(WITNESS)

    def states():
        return {t["task_id"]: t["state"] for t in cardmesh.json("show", "fire")["tasks"]}

    try:
        cardmesh.up()
        assert "n4 -->|again| n4" in cardmesh("plan", "incident").stdout
        calm = cardmesh("run", "incident", "--input", "service=search")
        assert "page pager.page skipped" in calm.stderr
        assert "The next update is in an hour" in calm.stdout
        assert "rate[0]" not in calm.stderr

        (tmp_path / "rated").write_text("")
        cardmesh("run", "incident", "--input=service=checkout", "--request-id=fire", "--detach")
        cardmesh.until(lambda: [*states().values()].count("TASK_STATE_SUCCEEDED") == 3)
        [pid] = [pid for pid, line in cardmesh.services().items() if " supervisor " in line]
        os.kill(pid, signal.SIGKILL)
        cardmesh.until(lambda: (tmp_path / "rated").read_text().count("Tax") == 2)
        (tmp_path / "go").touch()
        watched = cardmesh("watch", "fire", "--open", "note", status=4).stderr
        assert ("note@2" in watched, "rate[0]" in watched) == (True, False)
        run = json.loads(cardmesh("resume", "fire", "--approve", "--json").stdout)

        assert run["state"] == "RUN_STATE_SUCCEEDED"
        assert len((tmp_path / "rated").read_text().splitlines()) == 4
        shown = cardmesh("show", "fire").stdout
        assert ("3 items" in shown, "rate[1]" in shown) == (True, False)
        assert "rate[1]" in cardmesh("show", "fire", "--open", "rate").stdout
        assert "editors.editors ×2" in cardmesh("trace", "fire").stdout
        assert "invoke_workflow editors" in cardmesh("trace", "fire", "--open", "note").stdout
    finally:
        cardmesh.close()
