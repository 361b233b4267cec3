workers:
  flights: {module: "workers.py:flights"}
  hotels: {module: "workers.py:hotels"}
  weather: {module: "workers.py:weather"}
teams:
  trips: {strategy: router}
