"""The work that every system is given. Both environments import this, so it needs no library."""

from typing import NamedTuple


class Step(NamedTuple):
    """A task that waits, then adds one to the count of its `source`, or to zero."""

    id: str
    worker: str
    seconds: float = 0
    source: str | None = None


class Lookup(NamedTuple):
    """A worker with one tool, which gives one figure about a city."""

    worker: str
    tool: str
    description: str
    field: str
    figure: int


COUNTERS = ("first", "second", "third")
COUNT_GOAL = "Count the steps"

LOOKUPS = (
    Lookup("weather", "forecast", "The temperature in a city.", "temperature", 21),
    Lookup("hotels", "room_price", "The price of a hotel room in a city.", "price", 140),
    Lookup("trains", "train_fare", "The train fare to a city.", "fare", 35),
)
CITY = "Lisbon"
TRIP_GOAL = f"Give me the temperature, the price of a hotel room and the train fare for {CITY}"


def chain(seconds: float) -> list[Step]:
    return [
        Step("a", "first", seconds),
        Step("b", "second", seconds, "a"),
        Step("c", "third", seconds, "b"),
    ]


def long_beside_chain(seconds: float) -> list[Step]:
    """Two branches that each take `seconds`, which is therefore the critical path."""
    return [Step("long", "first", seconds), *chain(seconds / 3)]


def four_chains(tasks: int) -> list[Step]:
    return [
        Step(f"t{n}", COUNTERS[n % 3], source=f"t{n - 4}" if n >= 4 else None) for n in range(tasks)
    ]


def expected_counts(steps: list[Step]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for step in steps:
        counts[step.id] = counts[step.source] + 1 if step.source else 1
    return counts


W = chain(0)
D_SECONDS = 0.3
D = long_beside_chain(D_SECONDS)
