"""After: the same agents, each a service. mesh.yaml takes the place of supervisor.py."""

from specialists import Flight, Hotel, Weather, flight_agent, hotel_agent, weather_agent

from cardmesh import Worker

flights = Worker("flights", "Finds the cheapest flight to a city")
flights.agent(flight_agent, output=Flight, examples=["find a flight to Rome"])

hotels = Worker("hotels", "Finds the cheapest hotel in a city")
hotels.agent(hotel_agent, output=Hotel, examples=["find a hotel in Rome"])

weather = Worker("weather", "Gives the weather forecast for a city")
weather.agent(weather_agent, output=Weather, examples=["what is the weather in Rome"])
