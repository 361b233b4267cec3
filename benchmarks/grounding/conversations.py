"""How the checker does on an agent's real replies, and on the same replies with a price changed.

python -m benchmarks.grounding.conversations DATA_FOLDER
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cardmesh import Finding, check

_PRICE = re.compile(r"(?<=\$)\d[\d,]*\d|(?<=\$)\d")


class Case(NamedTuple):
    reply: str
    data: dict[str, Any]
    """The policy, the user's words and the tool results, up to the reply."""


class Score(NamedTuple):
    replies: int
    flagged: float
    prices: int
    caught: float


def read_cases(data_folder: Path) -> list[Case]:
    """The replies that follow a tool result."""
    folder = data_folder / "conversations"
    policy = (folder / "airline_policy.md").read_text(encoding="utf-8")
    rows = map(json.loads, (folder / "airline.jsonl").read_bytes().splitlines())
    return [case for row in rows for case in _cases(row["messages"], policy)]


def _cases(messages: list[dict[str, Any]], policy: str) -> Iterator[Case]:
    for at, message in enumerate(messages):
        is_reply = message["role"] == "assistant" and message["content"]
        if is_reply and messages[at - 1]["role"] == "tool":
            said = {
                role: [each["content"] for each in messages[:at] if each["role"] == role]
                for role in ("user", "tool")
            }
            yield Case(message["content"], {"policy": policy, **said})


def faults(text: str, data: Any) -> list[Finding]:
    """The findings that would have a writer's sentence sent back."""
    return [each for each in check(text, data) if each.is_fault]


def changed_prices(case: Case, chance: random.Random, most: int) -> Iterator[tuple[str, int]]:
    """The reply with one price changed by 5% to 50%, and where that price starts."""
    prices = list(_PRICE.finditer(case.reply))
    for price in chance.sample(prices, min(most, len(prices))):
        value = int(price[0].replace(",", ""))
        step = max(1, round(value * chance.uniform(0.05, 0.5)))
        wrong = value + (step if value <= step else chance.choice([-step, step]))
        yield f"{case.reply[: price.start()]}{wrong}{case.reply[price.end() :]}", price.start()


def score(cases: list[Case], prices_per_reply: int = 3) -> Score:
    chance = random.Random(0)
    flagged = sum(bool(faults(*case)) for case in cases)
    caught = [
        any(each.start <= at < each.end for each in faults(text, case.data))
        for case in cases
        for text, at in changed_prices(case, chance, prices_per_reply)
    ]
    return Score(len(cases), flagged / len(cases), len(caught), sum(caught) / len(caught))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    replies, flagged, prices, caught = score(read_cases(parser.parse_args().data_folder), 20)
    print(f"{flagged:.1%} of {replies} replies flagged; {caught:.1%} of {prices} prices caught")


if __name__ == "__main__":
    main()
