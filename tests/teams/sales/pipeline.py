"""The sales team's five tasks run in this process, in the order that a plan gives them."""

import io
from types import SimpleNamespace

from pptx import Presentation

from cardmesh.services.workers.sales import analyst, data_fetcher, data_processor, deck_builder
from cardmesh.testing import LocalWorker

DEMO = "把华东区最近三个月的销售和库存按周汇总，找出异常波动的品类，做成 PPT"
TODAY = "2026-03-18"


def call(module, skill, input=None, **options):
    return LocalWorker(module.worker).call(skill, input, **{"today": TODAY, **options})


def fetch(goal="Weekly sales", input=None, skill="query_sales", **options):
    return call(data_fetcher, skill, input, goal=goal, **options)


def succeeded(outcome):
    assert outcome.status == "succeeded", outcome.card
    return outcome


def review(goal="Weekly sales", query=None, *, deck=False, **options):
    """The data of each task, and with `deck` the presentation too."""
    sales = succeeded(fetch(goal, query, **options)).data
    inventory = succeeded(fetch(goal, skill="query_inventory", **options)).data
    both = {"sales": sales, "inventory": inventory}
    weekly = succeeded(call(data_processor, "aggregate_weekly", both, goal=goal)).data
    analysis = succeeded(call(analyst, "find_anomalies", {"weekly": weekly}, goal=goal)).data
    results = SimpleNamespace(**both, weekly=weekly, analysis=analysis)
    if deck:
        findings = {"weekly": weekly, "analysis": analysis}
        [results.pptx] = succeeded(
            call(deck_builder, "build_deck", findings, goal=goal)
        ).files.values()
        results.deck = Presentation(io.BytesIO(results.pptx))
    return results


def figures(data):
    """The rows of a result's table, each as its cells."""
    return [tuple(row.values()) for row in data["table"]]


def upload(**files):
    """Files by name, each from its lines."""
    return {name: "\n".join(lines).encode() for name, lines in files.items()}


SHOP = upload(
    sales=[
        "Order No,Date,Region,City,Category,Quantity,Sales,Margin",
        "1,2026-01-10 09:00,North,Leeds,Tea,2,20,5",
        "1,2026-01-10 09:00,North,Leeds,Mugs,1,12,4",
        "2,2026-01-20 15:00,South,Bath,Rugs,1,150,60",
        "3,2026-02-03 09:30,North,York,Tea,3,30,7",
        "4,2026-02-14 16:00,South,Bath,Tea,5,50,#DIV/0!",
        "4,2026-02-14 16:00,South,Bath,Rugs,2,300,120",
        "5,2026-03-01 11:00,North,Leeds,Rugs,1,140,50",
        "6,2026-03-14 12:00,South,Bath,Mugs,10,120,40",
        "7,2026-03-14 13:00,North,York,Green tea,1,15,3",
    ]
)
