"""tarot_agent: draws cards by code. Reading them is left to the model that writes the report."""

import csv
import random
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from cardmesh import Ask, Context, Mark, Worker, localize

from .alerts import Help, help_for
from .wording import ENTERTAINMENT, Notice, both, pick

_DECK = list(csv.DictReader(Path(__file__).with_name("tarot.csv").read_text("utf-8").splitlines()))
_MOST_CARDS = 13
_THREE_CARDS = (both("Past", "过去"), both("Present", "现在"), both("Future", "未来"))
_WAYS_UP = {"upright": both("upright", "正位"), "reversed": both("reversed", "逆位")}

worker = Worker("tarot_agent", "Draws tarot cards (塔罗牌)")


class Spread(BaseModel):
    cards: Annotated[
        int, Mark(both("Cards", "张数"), both("cards", "张"), words=["tarot cards"])
    ] = Field(
        1, description=f"How many to draw, up to {_MOST_CARDS}. Three is usual for a question."
    )
    positions: list[str] = Field(
        [],
        description="What each card stands for, in the user's language, if the question or a named"
        " spread calls for it. One card is drawn for each. Three default to past, present, future.",
    )


class Card(BaseModel):
    position: Annotated[str, Mark(both("Position", "位置"))]
    card: Annotated[str, Mark(both("Card", "牌"))]
    way_up: Annotated[str, Mark(both("Way up", "正逆位"), values=_WAYS_UP)]
    meaning: Annotated[str, Mark(both("Usual meaning", "牌义"))]


class Draw(BaseModel):
    drawn: Annotated[str, Mark(both("Cards drawn", "抽到的牌"), key=True)] = ""
    cards: Annotated[list[Card], Mark(both("The spread", "牌阵"))] = []
    help: Help = []
    notice: Notice = ""


@worker.skill(
    examples=[
        "give me a tarot reading",
        "draw 3 tarot cards for me",
        "pull one card from the deck",
        "what do the tarot cards say",
        "lay out a tarot spread",
        "shuffle the deck and draw again",
        "draw another card",
        "帮我抽三张塔罗牌",
        "用塔罗占卜一下",
        "抽一张牌",
        "来个塔罗牌阵",
        "重新洗牌，再抽一次",
    ]
)
def draw(spread: Spread, ctx: Context) -> Draw:
    """Draws tarot cards (塔罗牌) from a freshly shuffled deck, each with its usual meaning."""
    if messages := help_for(ctx):  # Someone who speaks of dying is not dealt Death or the Tower.
        ctx.read_by_code = False  # Nor are they told that their words were not understood.
        return Draw(help=messages)
    language, positions = ctx.language, [] if ctx.answers else spread.positions
    count = len(positions) or spread.cards
    if not 1 <= count <= _MOST_CARDS:
        question = both(
            f"I draw from 1 to {_MOST_CARDS} cards. How many?",
            f"一次可以抽 1 到 {_MOST_CARDS} 张牌，请问抽几张？",
        )
        raise Ask(localize(question, language), field="cards")
    if not positions:
        usual = [localize(each, language) for each in _THREE_CARDS]
        positions = usual if count == len(usual) else [str(n + 1) for n in range(count)]

    chance = random.Random(ctx.idempotency_key)  # Another attempt at the task draws the same.
    cards, shown = [], []
    for position, row in zip(positions, chance.sample(_DECK, count), strict=True):
        way_up = chance.choice(list(_WAYS_UP))
        name, meaning = (pick(language, row[key], row[f"{key}_zh"]) for key in ("name", way_up))
        cards.append(Card(position=position, card=name, way_up=way_up, meaning=meaning))
        shown.append(pick(language, f"{name} ({way_up})", f"{name}（{_WAYS_UP[way_up]['zh']}）"))
    return Draw(
        drawn=pick(language, ", ", "、").join(shown),
        cards=cards,
        notice=localize(ENTERTAINMENT, language),
    )
