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


def review(goal="Weekly sales", *, deck=False, **options):
    """The data of each task, and with `deck` the presentation too."""
    sales = succeeded(fetch(goal, **options)).data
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


def upload(**files):
    """Files by name, each from its lines."""
    return {name: "\n".join(lines).encode() for name, lines in files.items()}
