"""The team through the `cardmesh` command."""

import json
import re
import uuid
from functools import partial

import pytest

from cardmesh.testing import Reply
from tests.teams.running import ModelledTeam, Team
from tests.teams.writer import state_the_first_values


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Team(tmp_path_factory.mktemp("variety")).up("variety") as running:
        yield running


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    with ModelledTeam(tmp_path_factory.mktemp("variety")).up("variety") as running:
        yield running


def test_the_demo_prints_the_whole_dossier_with_no_model(team):
    run = team("demo", "variety")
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


def test_a_hello_is_greeted_with_no_model(team):
    run = team("run", "variety", "Hello")
    assert run["state"] == "RUN_STATE_SUCCEEDED" and "DUS" in run["report"]["markdown"]


def test_a_follow_up_keeps_the_variety_or_the_part_with_no_model(team):
    say = partial(team, "run", "variety", "--conversation", uuid.uuid4().hex)
    for goal, skill, variety in [
        ("How tall is 秦油2026?", "profile", "秦油2026"),
        ("Did it pass DUS?", "examine", "秦油2026"),
        ("and 秦油2027?", "examine", "秦油2027"),
        ("How tall is it?", "profile", "秦油2027"),
    ]:
        (task,) = say(goal)["tasks"]
        assert (task["skill"], json.loads(task["result"]["data_json"])["variety"]) == (
            skill,
            variety,
        )


def agent(answer):
    """A model that looks its variety up and then responds, for whichever worker asks."""

    def line(request):
        tool, response = (each["function"]["name"] for each in request["tools"])
        said = [each["content"] for each in request["messages"] if each["role"] == "user"]
        given = json.loads(re.findall(r"Input: (.*)", "\n".join(said))[-1])
        if (last := request["messages"][-1])["role"] != "tool":
            return Reply(tool_calls=[(tool, given)])
        found = json.loads(last["content"])
        verdict = {key: found[key] for key in found.keys() & {"overall"}}
        return Reply(
            tool_calls=[(response, {**given, **verdict, "answer": answer.format(**found)})]
        )

    return line


def test_three_agents_draft_the_dossier_and_the_writers_invention_is_kept_out(modelled):
    steps = ["field_investigator.profile", "dus_examiner.examine", "checklist_clerk.checklist"]
    decision = Reply(tasks=[(step, {"variety": "秦油2026"}) for step in steps])

    def write(request):
        return f"{state_the_first_values(request)} It stands 999 cm tall."

    with modelled.script(decision, *[agent("This part is in order.")] * 6, "DONE", then=write):
        run = modelled("demo", "variety")
    assert (run["state"], run["report"]["maker"]) == ("RUN_STATE_SUCCEEDED", "MAKER_MODEL")
    calls = [call["name"] for task in run["tasks"] for call in task["result"]["tool_calls"]]
    assert calls == ["profile", "examine", "checklist"]
    assert "168 cm" in run["report"]["markdown"] and "999" not in run["report"]["markdown"]


def test_one_agents_answer_is_the_whole_report_and_it_remembers_its_last_turn(modelled):
    say = partial(modelled, "run", "variety", "--conversation", uuid.uuid4().hex)
    for goal, name, answer, report in [
        ("How tall is 秦油2026?", "秦油2026", "It is {height_cm} cm tall.", "It is 168 cm tall."),
        ("And 2027?", "秦油2027", "{height_cm} cm, where 秦油2026 is 168 cm.", "175 cm, where"),
    ]:
        decision = Reply(tasks=[("field_investigator.profile", {"variety": name})])
        with modelled.script(decision, *[agent(answer)] * 2, "DONE") as requests:
            markdown = say(goal)["report"]["markdown"]
        assert markdown.startswith(report) and "\n" not in markdown.strip()
    assert '"height_cm": 168' in "".join(each["content"] or "" for each in requests[1]["messages"])


def test_one_part_is_answered_from_the_users_file_in_chinese(team):
    rows = "品种试验汇总\n品种名称;特异性;一致性;稳定性;变异系数\n中试7号;通过;不通过;通过;9,5%\n"
    (team.folder / "品种.csv").write_bytes(rows.encode("gbk"))
    run = team("run", "variety", "中试7号的DUS过了吗", "--file", "varieties=品种.csv")
    report = run["report"]["markdown"]
    assert [task["skill"] for task in run["tasks"]] == ["examine"]
    assert "总体结论：**未通过**" in report and "9.5%" in report and "示例" not in report
