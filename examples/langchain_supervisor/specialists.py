"""Three LangChain agents over a made-up catalogue. This file knows nothing of cardmesh."""

import os

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain.chat_models import init_chat_model
from pydantic import BaseModel

model = init_chat_model(os.environ["AGENT_MODEL"])


class Flight(BaseModel):
    airline: str
    fare_eur: float


class Hotel(BaseModel):
    hotel: str
    night_eur: float


class Weather(BaseModel):
    sky: str
    high_celsius: float


def find_flights(city: str) -> dict[str, float]:
    """Fares to a city in euros, by airline."""
    return {"lisbon": {"Swift Air": 129.0, "Coastline": 164.0}}.get(city.lower(), {})


def find_hotels(city: str) -> dict[str, float]:
    """The price of a night in a city in euros, by hotel."""
    return {"lisbon": {"Harbour Inn": 88.0, "Old Town House": 140.0}}.get(city.lower(), {})


def forecast(city: str) -> dict[str, str | float]:
    """Tomorrow's weather in a city."""
    return {"lisbon": {"sky": "clear", "high_celsius": 23.0}}.get(city.lower(), {})


flight_agent = create_agent(
    model,
    [find_flights],
    system_prompt="Find the cheapest flight.",
    response_format=ToolStrategy(Flight),
)
hotel_agent = create_agent(
    model,
    [find_hotels],
    system_prompt="Find the cheapest hotel.",
    response_format=ToolStrategy(Hotel),
)
weather_agent = create_agent(
    model,
    [forecast],
    system_prompt="Give the weather forecast.",
    response_format=ToolStrategy(Weather),
)
