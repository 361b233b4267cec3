"""Filling a skill's input: by code, by a model, by asking, and from the conversation."""

import json
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from cardmesh import Mark, Worker
from cardmesh import v1 as pb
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


def test_complete_input_costs_no_model_call():
    with ScriptedModel() as model:
        worker = LocalWorker(kitchen(names=NAMES), model=model)
        outcome = worker.call(input={"food": "rice", "grams": 1}, goal="200 g of bread")
    assert outcome.data == {"food": "rice", "grams": 1}


def test_with_no_model_code_reads_the_words():
    worker = LocalWorker(kitchen(names=NAMES))
    assert worker.call(goal="200 g of Brown Rice").data == {"food": "brown rice", "grams": 200}
    assert worker.call(goal="两百克米饭").data == {"food": "米饭", "grams": 200}


def test_given_input_outranks_the_words():
    outcome = LocalWorker(kitchen(names=NAMES)).call(input={"grams": 5}, goal="200 g of rice")
    assert outcome.data["grams"] == 5
    assert json.loads(outcome.card.filled_json) == {"food": "rice"}


@pytest.mark.parametrize(
    ("goal", "grams"),
    [("half of my 200 g of rice", 100), ("0.2 kg de riz", 200), ("ご飯を二百グラム食べた", 200)],
)
def test_the_model_reads_the_request_before_code_does_and_is_believed(goal, grams):
    with ScriptedModel({"food": "rice", "grams": grams}) as model:
        outcome = LocalWorker(kitchen(names=NAMES), model=model).call(goal=goal, today="2026-03-02")
    assert outcome.data == {"food": "rice", "grams": grams}
    assert outcome.card.metrics.input_tokens == model.input_tokens
    assert not outcome.card.HasField("reading")
    assert all(told in str(model.requests) for told in ("Monday, 2026-03-02", "brown rice", "In g"))


def test_what_the_model_finds_missing_is_asked_for_in_the_users_language():
    reply = {"food": "rice", "grams": None, "question_for_user": "何グラムですか？"}
    with ScriptedModel(reply) as model:
        outcome = LocalWorker(kitchen(), model=model).call(goal="3日にご飯を食べた")
    assert (outcome.card.question.field, outcome.card.question.text) == (
        "grams",
        "何グラムですか？",
    )


def test_a_value_that_breaks_the_schema_goes_back_to_the_model():
    with ScriptedModel({"food": "rice", "grams": -5}, {"food": "rice", "grams": 5}) as model:
        assert LocalWorker(kitchen(), model=model).call(goal="a little rice").data["grams"] == 5
    assert "grams: -5 is less than" in model.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("reply", ["I would rather not.", "", Reply("down", status=503)])
def test_code_reads_the_words_when_the_model_is_of_no_use(reply):
    with ScriptedModel(then=reply) as model:
        outcome = LocalWorker(kitchen(names=NAMES), model=model).call(goal="I ate 200 g of rice")
    assert outcome.data == {"food": "rice", "grams": 200}
    assert outcome.card.HasField("reading")


def test_an_answer_that_says_more_than_its_value_is_read_by_the_model():
    with ScriptedModel({"grams": None}, {"grams": 300}) as model:
        worker = LocalWorker(kitchen(), model=model)
        outcome = worker.call(input={"food": "rice"}, goal="rice", answers=["twice 150 g"])
    assert outcome.data["grams"] == 300


@pytest.mark.parametrize(
    "answer",
    ["one moment please", "which one?", "give me 5 minutes", "2 secs", "等一下", "not order 7"],
)
def test_with_no_model_a_number_among_other_words_answers_no_question(answer):
    class Order(BaseModel):
        order_id: int

    worker = Worker("shop")

    @worker.skill
    def refund(order: Order) -> Order:
        return order

    local = LocalWorker(worker)
    assert local.call(goal="refund it", answers=[answer]).card.question.field == "order_id"
    for plain in ("1", "one", "it is order 1, thanks"):
        assert local.call(goal="refund it", answers=[plain]).data == {"order_id": 1}


def test_an_answer_may_correct_a_value_that_was_not_asked_about():
    asking = {"input": {"food": "rice"}, "goal": "some rice", "answers": ["50 g, and it was bread"]}
    corrected = {"food": "bread", "grams": 50}
    assert LocalWorker(kitchen(names=NAMES)).call(**asking).data == corrected
    with ScriptedModel({"grams": None}, corrected) as model:
        assert LocalWorker(kitchen(), model=model).call(**asking).data == corrected


def test_a_skills_own_reader_fills_only_what_is_open():
    worker = LocalWorker(kitchen(reader=lambda given: {"food": "rice", "grams": 500}))
    assert worker.call(input={"grams": 5}, goal="500 g").data == {"food": "rice", "grams": 5}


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


def test_a_verbatim_value_that_the_user_never_gave_goes_back_to_the_model():
    class Booking(BaseModel):
        code: Annotated[str, Mark(verbatim=True)]

    worker = Worker("desk")

    @worker.skill
    def look_up(booking: Booking) -> Booking:
        return booking

    with ScriptedModel({"code": "ZZ9"}, {"code": "QX7"}) as model:
        assert LocalWorker(worker, model=model).call(goal="It is QX7").data == {"code": "QX7"}
    assert "the user's own words" in model.requests[1]["messages"][-1]["content"]
