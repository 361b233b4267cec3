"""What each shipped team's demo must come to under a real model."""

import json
import subprocess
import sys

from cardmesh import check

EXPECTED = {
    "variety": (
        "陕油28 × 华油杂62R",
        "232",
        "168",
        "320",
        "2.8",
        "20,000 to 25,000",
        "DUS test report",
    ),
    "sales": ("饮料", "家电", "生鲜", ".pptx"),
    "coach": ("made-up runner", "Monday", "Sunday"),
    "concierge": ("庚午", "辛巳", "壬午", "丁未"),
}


def run_demo(team, folder, env, *flags):
    done = subprocess.run(
        [sys.executable, "-m", "cardmesh", "demo", team, "--json", *flags],
        cwd=folder,
        env=env | {"CARDMESH_HOME": str(folder / "home")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        check=False,
    )
    return json.loads(done.stdout)


def check_demo(team, folder, env, *flags):
    run = run_demo(team, folder, env, *flags)
    report = run["report"]["markdown"]
    assert run["state"] in ("RUN_STATE_SUCCEEDED", "RUN_STATE_DEGRADED"), run["error"]
    assert run["usage"]["model_calls"] > 0, run["notices"]
    assert [words for words in EXPECTED[team] if words not in report] == []

    # Whatever no fact supports must at least hold no figure of the model's own.
    results = [task["result"]["data_json"] for task in run["tasks"]]
    for part in run["report"]["commentary"]:
        findings = check(report[part["start"] : part["end"]], [run["goal"], *results])
        assert [finding.text for finding in findings if finding.kind == "figure"] == []
    return run
