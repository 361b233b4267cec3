import asyncio

import pytest

from cardmesh import v1 as pb
from cardmesh.services.workers.concierge.tarot import worker
from cardmesh.testing import LocalWorker
from cardmesh.worker.runner import Runner


def draw(goal="", *answers, **given):
    return LocalWorker(worker).call("draw", given, goal=goal, answers=answers)


def test_draws_reach_all_78_cards_both_ways_up_and_repeat_none_in_a_spread():
    spreads = [draw(cards=13).data["cards"] for _ in range(120)]
    assert {len({card["card"] for card in spread}) for spread in spreads} == {13}
    cards = [card for spread in spreads for card in spread]
    assert len({card["card"] for card in cards}) == 78
    assert {card["way_up"] for card in cards} == {"upright", "reversed"}
    assert all(card["meaning"] for card in cards)


def test_another_attempt_at_a_task_draws_the_same_cards():
    def attempt(key):
        card = pb.TaskCard(skill="draw", idempotency_key=key, input_json='{"cards": 5}')
        return asyncio.run(Runner(worker).run(card, storage=None)).data_json

    assert attempt("a") == attempt("a") != attempt("b")


@pytest.mark.parametrize(
    ("goal", "positions"),
    [
        ("pull a card", ["1"]),
        ("draw me three tarot cards", ["Past", "Present", "Future"]),
        ("抽两张塔罗牌", ["1", "2"]),
    ],
)
def test_the_number_of_cards_is_read(goal, positions):
    assert [card["position"] for card in draw(goal).data["cards"]] == positions


def test_a_card_is_drawn_for_each_position_that_a_model_names():
    data = draw(positions=["Stay", "Go"]).data
    assert [card["position"] for card in data["cards"]] == ["Stay", "Go"]
    assert "entertainment" in data["notice"]


def test_too_many_cards_get_a_question():
    assert "1 to 13" in draw("draw 50 cards").card.question.text
    assert len(draw("draw 50 cards", "4").data["cards"]) == 4
