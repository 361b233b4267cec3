"""Small workers for testing the supervisor. Each records the calls that it gets."""

import asyncio
from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker

WEATHER = "what is the weather in Oslo"
TRAINS = "when is the next train to Oslo"
BOTH = f"{WEATHER}, and {TRAINS}"


class Number(BaseModel):
    value: int


class Place(BaseModel):
    city: str


class Forecast(BaseModel):
    degrees: Annotated[int, Mark("Temperature", unit="°C", key=True)]


class Departure(BaseModel):
    platform: Annotated[int, Mark("Platform", key=True)]


CITIES = {"city": ["Oslo", "Bergen", "奥斯陆"]}


def travel(calls):
    """Two workers with one skill each."""
    weather, trains = Worker("weather", "Forecasts"), Worker("trains", "Timetables")

    @weather.skill(examples=[WEATHER, "will it rain in Bergen", "奥斯陆天气怎么样"], names=CITIES)
    async def forecast(place: Place) -> Forecast:
        """The weather forecast for a city."""
        calls.append(f"weather {place.city}")
        return Forecast(degrees=17 if place.city != "Bergen" else 11)

    @trains.skill(
        examples=[TRAINS, "which platform does the Bergen train leave from"], names=CITIES
    )
    async def departure(place: Place) -> Departure:
        """The next train to a city."""
        calls.append(f"trains {place.city}")
        return Departure(platform=4)

    return weather, trains


class Gate:
    """Holds a skill in mid-task until the test opens it."""

    def __init__(self):
        self.entered = asyncio.Event()
        self.cancelled = asyncio.Event()
        self.open = asyncio.Event()

    async def hold(self):
        self.entered.set()
        try:
            await self.open.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise


def counter(calls, gate=None, **options):
    """`add_one`, and `slow`, which does the same behind the gate with the given options."""
    worker = Worker("counter", "Counts")

    @worker.skill
    async def add_one(number: Number, ctx: Context) -> Number:
        calls.append(ctx.task_id)
        return Number(value=number.value + 1)

    @worker.skill(**options)
    async def slow(number: Number, ctx: Context) -> Number:
        calls.append(ctx.task_id)
        if gate is not None:
            await gate.hold()
        return Number(value=number.value + 1)

    return worker
