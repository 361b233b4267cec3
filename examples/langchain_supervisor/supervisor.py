"""Before: one process, in which a supervisor agent calls the three agents as its tools."""

import sys

from langchain.agents import create_agent
from specialists import flight_agent, hotel_agent, model, weather_agent


def ask(agent, request: str) -> str:
    state = agent.invoke({"messages": [{"role": "user", "content": request}]})
    return state["structured_response"].model_dump_json()


def flights(request: str) -> str:
    """Finds the cheapest flight to a city."""
    return ask(flight_agent, request)


def hotels(request: str) -> str:
    """Finds the cheapest hotel in a city."""
    return ask(hotel_agent, request)


def weather(request: str) -> str:
    """Gives the weather forecast for a city."""
    return ask(weather_agent, request)


supervisor = create_agent(
    model, [flights, hotels, weather], system_prompt="Plan trips by asking your specialists."
)

if __name__ == "__main__":
    state = supervisor.invoke({"messages": [{"role": "user", "content": sys.argv[1]}]})
    print(state["messages"][-1].text)
