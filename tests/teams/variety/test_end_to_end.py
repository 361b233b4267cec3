"""The team through the `cardmesh` command."""

import pytest

from cardmesh.testing import Reply
from tests.teams.running import ModelledTeam, Team
from tests.teams.writer import state_the_first_values


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    with ModelledTeam(tmp_path_factory.mktemp("variety")).up("variety") as running:
        yield running


def test_the_demo_prints_the_whole_dossier_with_no_model(tmp_path):
    run = Team(tmp_path)("demo", "variety")
    report = run["report"]["markdown"]
    assert run["state"] == "RUN_STATE_SUCCEEDED"
    assert [task["skill"] for task in run["tasks"]] == ["profile", "examine", "checklist"]
    assert report.count("\n## ") == 3
    for text in (
        "232 days",
        "168 cm",
        "2.8%",
        "20,000 to 25,000",
        "sample data",
        "not the official",
    ):
        assert text in report


def test_a_model_takes_three_decisions_and_finishes_and_its_invention_is_kept_out(modelled):
    steps = ["field_investigator.profile", "dus_examiner.examine", "checklist_clerk.checklist"]
    moves = [*(Reply(tasks=[(step, {"variety": "秦油2026"})]) for step in steps), "DONE"]
    with modelled.script(*moves, then="It stands 999 cm tall."):
        run = modelled("demo", "variety")
    assert [decision["maker"] for decision in run["decisions"]] == ["MAKER_MODEL"] * 4
    assert "168 cm" in run["report"]["markdown"] and "999" not in run["report"]["markdown"]


def test_with_a_model_the_demo_takes_five_calls(modelled):
    steps = ["field_investigator.profile", "dus_examiner.examine", "checklist_clerk.checklist"]
    moves = [*(Reply(tasks=[(step, {"variety": "秦油2026"})]) for step in steps), "DONE"]
    with modelled.script(*moves, state_the_first_values):
        run = modelled("demo", "variety")
    assert (run["usage"]["model_calls"], run["report"]["maker"]) == (5, "MAKER_MODEL")
    assert run["notices"] == []


def test_one_part_is_answered_from_the_users_file_in_chinese(tmp_path):
    rows = "品种试验汇总\n品种名称;特异性;一致性;稳定性;变异系数\n中试7号;通过;不通过;通过;9,5%\n"
    (tmp_path / "品种.csv").write_bytes(rows.encode("gbk"))
    run = Team(tmp_path)("run", "variety", "中试7号的DUS过了吗", "--file", "varieties=品种.csv")
    report = run["report"]["markdown"]
    assert [task["skill"] for task in run["tasks"]] == ["examine"]
    assert "总体结论：**未通过**" in report and "9.5%" in report and "示例" not in report
