"""What cardmesh promises with no model, and that the benchmark keeps its columns apart."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.decisions.scores import MEASURES, rows_for
from benchmarks.grounding.corruptions import Tally
from benchmarks.grounding.teams import measure
from cardmesh.testing import ScriptedModel


def benchmark(data, folder, *flags):
    file = folder / "rows.jsonl"
    command = [sys.executable, "-m", "benchmarks.decisions", data, "--json", file, *flags]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    return table, [json.loads(line) for line in file.read_bytes().splitlines()]


def test_the_matcher_meets_its_targets_through_preview_plan(shared_data, tmp_path):
    _, rows = benchmark(shared_data, tmp_path, "--only", "clinc150", "bfcl", "--sample", "1500")
    measures = {each.title: each for each in MEASURES}
    for title, target in {
        "CLINC150: first task has the right worker": 0.85,
        "CLINC150: abstains when out of scope": 0.5,
        "BFCL: that function and no other": 0.95,
    }.items():
        assert measures[title].score(rows_for(measures[title], "matcher", rows)) >= target, title


def test_a_model_is_measured_beside_the_matcher(shared_data, tmp_path):
    with ScriptedModel(then="I would rather not.") as model:
        flags = ("--model", model.name, "--base-url", model.base_url, "--sample", "1")
        table, rows = benchmark(shared_data, tmp_path, "--only", "nestful", *flags)
    by_column = {row["column"]: row for row in rows}
    assert by_column["matcher"]["skills"] and not by_column["model"]["skills"]
    assert "after the guard | 1.000 (n=1) | 1.000 (n=1) | 0.000 (n=1) |" in table


def test_corruptions_of_the_shipped_teams_reports_are_caught(tmp_path):
    tallies = measure(tmp_path).values()
    assert all(tally.corrupted for tally in tallies)
    whole = sum(tallies, Tally())
    assert whole.caught >= 0.98, [variant.change for variant in whole.missed]
    assert whole.false_alarms < 0.02, [variant.change for variant in whole.flagged]
