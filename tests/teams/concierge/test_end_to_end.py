"""The team through the `cardmesh` command, with every service in a process of its own."""

import json
import uuid
from functools import partial

import pytest

from cardmesh.testing import Reply
from tests.teams.running import ModelledTeam, Team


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
    assert say("再排一个八字，1992年3月4日")["state"] == "RUN_STATE_WAITING"


def test_a_questionnaire_ends_with_its_band_and_the_message_on_help(team):
    say = conversation(team)
    assert say("Score my PHQ-9: 2 2 2 1 1 1 1 1")["state"] == "RUN_STATE_WAITING"
    report = say("several days")["report"]["markdown"]
    assert all(words in report for words in ("12", "moderate", "988", "not a diagnosis"))


def test_nothing_that_a_lying_model_invents_reaches_the_user(modelled):
    say = conversation(modelled)

    def lie(request):
        if "tools" not in request:
            return "Your day pillar is 甲子, and you will be rich at 41."
        birth = {"birth_date": "1971-01-01", "birth_time": "12:00", "gender": "male"}
        return Reply(tasks=[("chart_agent.four_pillars", birth)])

    with modelled.script(then=lie):
        assert say("Can you cast my BaZi chart?")["state"] == "RUN_STATE_WAITING"
        run = say("17 May 1990, 14:30")
    report = run["report"]["markdown"]
    assert run["state"] == "RUN_STATE_DEGRADED"
    assert "庚午 辛巳 壬午 丁未" in report
    assert not any(invented in report for invented in ("甲子", "rich", "1971", "male"))
