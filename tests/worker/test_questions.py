"""How a worker words its questions and its summary."""

from typing import Annotated, Literal

import pytest
from pydantic import create_model

from cardmesh import Mark, Worker
from cardmesh.testing import LocalWorker


def needing(name, kind):
    model = create_model("Given", **{name: (kind, ...)})
    worker = Worker("desk")

    @worker.skill
    def echo(given: model) -> model:
        return given

    return LocalWorker(worker)


@pytest.mark.parametrize(
    ("name", "kind", "goal", "question"),
    [
        ("grams", float, "rice", "How many grams?"),
        ("grams", float, "米饭", "请问是多少克？"),
        ("grams", float, "2 kg of rice", "The value is needed in grams. How many grams?"),
        ("grams", float, "2公斤米饭", "数值需要以克为单位。请问是多少克？"),
        ("weight_kg", float, "go", "What is the weight, in kg?"),
        ("num_guests", int, "go", "How many guests?"),
        ("bookId", int, "go", "What is the book id?"),
        ("address", str, "go", "What is the address?"),
        ("tags", list[str], "go", "What are the tags?"),
        ("urgent", bool, "go", "Yes or no: urgent?"),
    ],
)
def test_the_default_question_reads_naturally(name, kind, goal, question):
    assert needing(name, kind).call(goal=goal).card.question.text == question


def test_an_unreadable_answer_is_said_to_be_so_without_being_quoted():
    question = needing("grams", float).call(goal="2 kg", answers=["lots"]).card.question
    assert question.text == "That answer was not understood. How many grams?"


@pytest.mark.parametrize(
    ("ask", "more"), [("Lunch or dinner?", ""), ("Was it lunch?", " For example: lunch, dinner.")]
)
def test_choices_are_listed_unless_the_question_names_them(ask, more):
    worker = needing("sitting", Annotated[Literal["lunch", "dinner"], Mark(ask=ask)])
    question = worker.call(goal="log it").card.question
    assert (question.text, question.choices) == (ask + more, ["lunch", "dinner"])


@pytest.mark.parametrize("name", ["order_number", "orderNumber"])
def test_a_summary_labels_a_field_as_a_report_does(name):
    assert needing(name, int).call(input={name: 7}).card.summary == "Order number: 7"
