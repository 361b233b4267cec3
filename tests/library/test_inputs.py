"""Filling a skill's input: by code, by a model, by asking, and from the conversation."""

import json
from datetime import date
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from cardmesh import Mark, Worker
from cardmesh import v1 as pb
from cardmesh.proposals import supported
from cardmesh.testing import LocalWorker, Reply, ScriptedModel
from cardmesh.worker.runner import Runner


class Portion(BaseModel):
    food: Annotated[str, Mark({"en": "Food", "zh": "食物"})]
    grams: Annotated[float, Mark(unit="g"), Field(gt=0)]


def kitchen(**options):
    worker = Worker("kitchen")

    @worker.skill(**options)
    def echo(portion: Portion) -> Portion:
        return portion

    return worker


NAMES = {"food": ["rice", "brown rice", "bread", "米饭"]}


def test_complete_input_and_input_that_code_can_read_cost_no_model_call():
    with ScriptedModel() as model:
        worker = LocalWorker(kitchen(names=NAMES), model=model)
        assert worker.call(input={"food": "rice", "grams": 1}).status == "succeeded"
        assert worker.call(goal="200 g of Brown Rice").data == {"food": "brown rice", "grams": 200}
        assert worker.call(goal="两百克米饭").data == {"food": "米饭", "grams": 200}


def test_given_input_outranks_the_words():
    outcome = LocalWorker(kitchen(names=NAMES)).call(input={"grams": 5}, goal="200 g of rice")
    assert outcome.data["grams"] == 5
    assert json.loads(outcome.card.filled_json) == {"food": "rice"}


def test_the_model_fills_only_what_code_could_not():
    with ScriptedModel({"food": "quinoa", "grams": 999}) as model:
        outcome = LocalWorker(kitchen(), model=model).call(goal="I ate 200 g, it was quinoa")
    assert outcome.data == {"food": "quinoa", "grams": 200}
    assert outcome.card.metrics.input_tokens == model.input_tokens


def test_a_figure_that_the_model_invents_is_asked_for_instead():
    with ScriptedModel({"food": "quinoa", "grams": 150}) as model:
        outcome = LocalWorker(kitchen(), model=model).call(goal="I ate some quinoa")
    assert outcome.card.question.field == "grams"


@pytest.mark.parametrize("reply", ["I would rather not.", "", Reply("no credit", status=402)])
def test_a_useless_model_ends_in_a_question(reply):
    with ScriptedModel(then=reply) as model:
        outcome = LocalWorker(kitchen(), model=model).call(goal="I ate 200 g")
    assert outcome.card.question.field == "food"


def test_questions_are_in_the_users_language_and_answers_fill_the_input():
    worker = LocalWorker(kitchen(names=NAMES))
    assert worker.call(goal="我吃了200克").card.question.text.startswith("请问食物")
    outcome = worker.call(goal="how much energy?", answers=["bread", "200"])
    assert outcome.data == {"food": "bread", "grams": 200}


def test_an_unknown_name_is_asked_about_with_near_ones():
    worker = LocalWorker(kitchen(names={"food": lambda ctx: NAMES["food"]}))
    given = {"food": "braed", "grams": 1}
    assert worker.call(input=given).card.question.choices == ["bread"]
    assert worker.call(input=given, answers=["bread"]).data["food"] == "bread"


def test_a_bad_value_is_asked_again_if_it_was_read_and_refused_if_it_was_given():
    worker = LocalWorker(kitchen(names=NAMES))
    assert worker.call(goal="0 g of rice").card.question.field == "grams"
    assert worker.call(input={"food": "rice", "grams": 0}).card.error.code == "INVALID_INPUT"
    assert "no input called 'gram'" in worker.call(input={"gram": 1}).card.error.message


@pytest.mark.parametrize(
    ("goal", "follow_up", "expected"),
    [
        ("and 50 g?", True, {"food": "rice", "grams": 50}),
        ("and bread?", True, {"food": "bread", "grams": 200}),
        ("how much energy is that?", False, {"food": "rice", "grams": 200}),
        ("how much energy is in bread?", False, "grams"),
        ("and braed?", True, "food"),
    ],
)
async def test_earlier_values_fill_a_follow_up_but_not_a_new_subject(goal, follow_up, expected):
    earlier = json.dumps({"food": "rice", "grams": 200})
    card = pb.TaskCard(goal=goal, remembered_json=earlier, follow_up=follow_up)
    result = await Runner(kitchen(names=NAMES)).run(card, storage=None)
    assert (result.question.field or json.loads(result.data_json)) == expected


def test_code_keeps_only_proposals_that_the_words_bear_out():
    class Booking(BaseModel):
        day: date
        seats: int
        topic: str
        code: Annotated[str, Mark(verbatim=True)]

    proposed = {"day": "2026-01-09", "seats": 4, "topic": "budget", "code": "ZZ9", "extra": 1}
    words = "book 4 seats for tomorrow"
    kept = supported(proposed, Booking.model_json_schema(), words, "", date(2026, 1, 1))
    assert kept == {"day": "2026-01-02", "seats": 4, "topic": "budget"}
