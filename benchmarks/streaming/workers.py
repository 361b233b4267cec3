from pydantic import BaseModel

from benchmarks.streaming.agent import build
from cardmesh import Worker

shop = Worker("shop", "Knows prices")
shop.agent(build)

store = Worker("store", "Counts stock")


class Stock(BaseModel):
    bolts: int


@store.skill
def count() -> Stock:
    """Counts the bolts."""
    return Stock(bolts=120)
