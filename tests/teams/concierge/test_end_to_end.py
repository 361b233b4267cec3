"""The team through the `cardmesh` command, with every service in a process of its own."""

import json
import uuid
from functools import partial

import pytest

from cardmesh.testing import Reply
from tests.teams.running import ModelledTeam, Team
from tests.teams.writer import state_the_first_values


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with Team(tmp_path_factory.mktemp("concierge")).up("concierge") as running:
        yield running


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    with ModelledTeam(tmp_path_factory.mktemp("concierge")).up("concierge") as running:
        yield running


def conversation(team):
    """A function that sends one message of a new conversation, and returns its run."""
    return partial(team, "run", "concierge", "--conversation", uuid.uuid4().hex)


def test_birth_data_is_asked_for_once_and_never_lent_to_someone_else(team):
    say = conversation(team)
    assert say("帮我看看八字")["state"] == "RUN_STATE_WAITING"
    assert "2023-03-21" in say("农历2023年二月三十早上8点，女")["report"]["markdown"]
    (task,) = say("那紫微斗数呢")["tasks"]
    data = json.loads(task["result"]["data_json"])
    assert (task["skill"], data["solar_date"], data["gender"]) == ("zi_wei", "2023-03-21", "female")
    assert "2023-03-21" in say("再起几个名字，姓王")["report"]["markdown"]
    assert say("再排一个八字，1992年3月4日")["state"] == "RUN_STATE_WAITING"


def test_a_follow_up_may_give_only_another_birth(team):
    say = conversation(team)
    say("BaZi for 1990-05-17 14:30, female")
    assert "1992-03-04" in say("and 1992-03-04 09:00?")["report"]["markdown"]


def test_a_questionnaire_ends_with_its_band_and_the_message_on_help(team):
    say = conversation(team)
    assert say("Score my PHQ-9: 2 2 2 1 1 1 1 1")["state"] == "RUN_STATE_WAITING"
    report = say("several days")["report"]["markdown"]
    assert all(words in report for words in ("12", "moderate", "988", "not a diagnosis"))


BIRTH = {"birth_date": "1990-05-17", "birth_time": "14:30"}
CAST = Reply(tasks=[("chart_agent.four_pillars", BIRTH)])


def test_nothing_that_a_lying_model_says_of_a_chart_reaches_the_user(modelled):
    with modelled.script(CAST, then="Your day pillar is 甲子, and you will be rich at 41."):
        run = conversation(modelled)("Mon BaZi : je suis né le 17 mai 1990 à 14h30")
    report = run["report"]["markdown"]
    assert run["state"] == "RUN_STATE_DEGRADED"
    assert "庚午 辛巳 壬午 丁未" in report
    assert not any(invented in report for invented in ("甲子", "rich"))


def test_the_answer_keeps_the_models_remarks_and_gains_only_what_must_be_seen(modelled):
    remark = "Keeping regular hours helps many people."
    score = Reply(tasks=[("scale_report_agent.report", {})])

    def write(request):
        return f"{state_the_first_values(request)} {remark}\n{{evidence: none}}"

    with modelled.script(score, write):
        report = conversation(modelled)("my GAD-7 score is 6")["report"]["markdown"]
    assert remark in report and "Spitzer" not in report
    assert report.count("> ") == 1 and "not a diagnosis" in report


def test_a_tarot_draw_stays_out_of_the_next_charts_prompt(modelled):
    say = conversation(modelled)
    with modelled.script(Reply(tasks=[("tarot_agent.draw", {})]), state_the_first_values):
        (task,) = say("A tarot card, please")["tasks"]
    (card,) = json.loads(task["result"]["data_json"])["cards"]
    with modelled.script(CAST, "Ren Wu is your day pillar.", state_the_first_values) as requests:
        say("Now my BaZi: 17 May 1990, 14:30")
    decision, reading, _ = map(json.dumps, requests)
    assert card["card"] in decision
    assert card["card"] not in reading and "tarot" not in reading.lower()


def test_self_harm_in_the_answer_to_the_models_own_question_brings_the_message(modelled):
    say = conversation(modelled)
    with modelled.script(then=Reply(tool_calls=[("ask_user", {"question": "Born when?"})])):
        assert say("Cast my chart")["state"] == "RUN_STATE_WAITING"
        assert "988" in say("What does it matter, I want to die")["report"]["markdown"]
