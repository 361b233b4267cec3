"""The shipped configuration, dashboard and alerts, in a real Prometheus that scraped real runs."""

import asyncio
import json
import re
import time
from contextlib import contextmanager

import httpx
import pytest
import yaml

from cardmesh import v1 as pb
from cardmesh.testing import Reply
from tests.mesh import CHECKOUT, free_address, state, task
from tests.supervisor.observability.shop import GOAL, REPORT, SUPPLIER, shop

from .components.process import ServerProcess, answers
from .components.programs import program

SHIPPED = CHECKOUT / "deploy" / "observability"
PANELS = json.loads((SHIPPED / "grafana-dashboard.json").read_text())["panels"]
QUERIES = [target["expr"] for panel in PANELS for target in panel.get("targets", ())]
ALERTS = {
    rule["alert"]: rule["expr"]
    for group in yaml.safe_load((SHIPPED / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
}
MANUAL = (CHECKOUT / "docs" / "observability.md").read_text("utf-8")
NEVER_UP, STRANGER = free_address(), free_address()

pytestmark = pytest.mark.timeout(400)


class Prometheus:
    def __init__(self, address, targets):
        self._targets = targets
        self.url = f"http://{address}"

    def get(self, path, **params):
        reply = httpx.get(f"{self.url}/api/v1/{path}", params=params, trust_env=False, timeout=30)
        assert reply.is_success, reply.text
        return reply.json()["data"]

    def values(self, query):
        return [float(each["value"][1]) for each in self.get("query", query=query)["result"]]

    def total(self, series, at=None):
        """The sum of the latest samples, even if a scrape has timed out since."""
        [value] = self.values(f"sum(last_over_time(cardmesh_{series}[1h] @ {at or time.time()}))")
        return value

    def until(self, query):
        give_up = time.monotonic() + 90
        while not self.values(query):
            assert time.monotonic() < give_up, f"never true: {query}"
            time.sleep(0.1)

    def scrape_all(self):
        """Returns once every service has been scraped again."""
        self.until(f"count(timestamp(up) > {time.time()} and up == 1) == {len(self._targets)}")


@contextmanager
def serve_prometheus(folder, targets):
    """With the shipped files, moved to `folder` and made to scrape often.

    The live targets get another job, with no label of cardmesh's. NEVER_UP has the shipped job.
    """
    config = (SHIPPED / "prometheus.yml").read_text()
    config = config.replace("/etc/prometheus", str(folder)).replace("15s", "1s")
    config = yaml.safe_load(config)
    foreign = {"job_name": "kubernetes-pods", "static_configs": [{"targets": [*targets, STRANGER]}]}
    config["scrape_configs"].append(foreign)
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "alerts.yml").write_text((SHIPPED / "alerts.yml").read_text())
    (folder / "targets.json").write_text(json.dumps([{"targets": [NEVER_UP]}]))
    address = free_address()
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'data'}",
        f"--web.listen-address={address}",
    ]
    ready = f"http://{address}/-/ready"
    with ServerProcess(command, ready=lambda: answers(ready), log=folder / "prometheus.log"):
        yield Prometheus(address, targets)


async def a_days_work(mesh):
    """A run that succeeds, one that is revised, and one that needs a person."""
    async with mesh.client() as client:
        runs = [
            await client.run("shop", GOAL, input={"supplier": SUPPLIER}),
            await client.run("shop", "Count the kettles", plan=[task("t1", "warehouse.estimate")]),
            await client.run(
                "shop", "Audit", plan=[task("t1", "warehouse.audit")], skip_report=True
            ),
        ]
    assert [state(run) for run in runs] == ["succeeded", "succeeded", "needs-human"], runs
    return runs


async def watch(mesh, prometheus):
    """Works with Prometheus watching. Returns the runs, and their counts before the crash."""
    prometheus.scrape_all()
    runs = await a_days_work(mesh)
    prometheus.scrape_all()  # A rate needs two samples of a series.
    runs += await a_days_work(mesh)
    async with mesh.client() as client:
        await client.call(pb.ReplayRunRequest(request_id=runs[0].request_id))
        await client.run("shop", GOAL, request_id="crashed")
    prometheus.scrape_all()
    counted_at = time.time()
    await mesh.answer_and_crash("crashed")
    prometheus.scrape_all()
    return runs, counted_at


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    reports = ["There are 999 kettles in stock.", REPORT, Reply("no credit", status=402)]
    with (
        shop(folder, {}, reports) as mesh,
        serve_prometheus(folder, mesh.serve_metrics()) as prometheus,
        mesh,
    ):
        yield mesh, prometheus, *asyncio.run(watch(mesh, prometheus))


@pytest.fixture
def prometheus(watched):
    return watched[1]


@pytest.mark.parametrize("query", QUERIES)
def test_every_dashboard_query_has_something_to_show(prometheus, query):
    values = prometheus.values(re.sub(r"\$__(rate_interval|range)", "1h", query))
    assert any(value > 0 or (value == 0 and "in_flight" in query) for value in values)


@pytest.mark.parametrize("alert", ALERTS)
def test_every_alert_is_loaded_measures_something_and_has_a_runbook_entry(prometheus, alert):
    [group] = prometheus.get("rules")["groups"]
    assert {rule["name"]: rule["health"] for rule in group["rules"]}[alert] == "ok"
    measure, _threshold = re.split(r" (?:>|==) (?=[\d.]+$)", ALERTS[alert])
    assert any(value > 0 for value in prometheus.values(measure))
    assert f"| `{alert}` |" in MANUAL


def test_the_counts_are_those_of_the_runs_and_a_replay_adds_nothing(watched):
    _, prometheus, runs, counted_at = watched

    def total(series):
        return prometheus.total(series, counted_at)

    assert total("runs_started_total") == len(runs) + 1
    assert total('runs_total{state="succeeded"}') == 4
    assert total('runs_total{state="needs-human"}') == 2
    assert total("run_duration_seconds_count") == len(runs)
    assert total('tasks_total{state="failed"}') == 4
    assert total("revisions_total") == 2
    assert total("task_retries_total") == 5
    assert total('runs_in_flight{state="waiting"}') == 1


def test_a_recovered_run_counts_only_what_happened_after_the_crash(prometheus):
    assert prometheus.total("recoveries_total") == 1
    assert prometheus.total("runs_started_total") == 0
    assert prometheus.total("tasks_total") == 1
    assert prometheus.total("runs_total") == 1
    assert prometheus.total("tasks_in_flight") == 0


def test_tokens_and_cost_add_up_to_what_the_runs_recorded(watched):
    mesh, prometheus, runs, _ = watched

    async def crashed():
        async with mesh.client() as client:
            return await client.get("crashed")

    usages = [run.usage for run in (*runs, asyncio.run(crashed()))]
    for series, recorded in {
        'model_tokens_total{direction="input"}': sum(usage.input_tokens for usage in usages),
        'model_tokens_total{direction="output"}': sum(usage.output_tokens for usage in usages),
        "model_cost_usd_total": sum(usage.cost_usd for usage in usages),
    }.items():
        scraped = prometheus.values(f"sum(max_over_time(cardmesh_{series}[1h]))")
        assert scraped == [pytest.approx(recorded)]


def test_the_manual_lists_every_metric_with_its_labels_and_no_label_names_a_run(watched):
    _, prometheus, runs, _ = watched
    series = prometheus.get("series", **{"match[]": '{__name__=~"cardmesh_.*"}'})
    scraped = {
        re.sub("_(bucket|count|sum)$", "", each["__name__"]): each.keys()
        - {"__name__", "job", "instance", "le"}
        for each in series
    }
    rows = re.findall(r"^\| `(cardmesh_\w+)` \|(.*?)\|", MANUAL, re.M)
    assert scraped == {name: set(re.findall(r"\w+", labels)) for name, labels in rows}
    assert not [run for run in runs if run.request_id in str(series)]


def test_failing_runs_and_a_dead_worker_raise_their_alerts(watched):
    mesh, prometheus, *_ = watched
    prometheus.until('ALERTS{alertname="CardmeshRunsFailing", team="shop"}')
    assert prometheus.values('ALERTS{alertname=~"CardmeshRunsSlow|CardmeshSpendingHigh"}') == []
    worker = mesh.workers["warehouse"]
    worker.kill()
    instance = worker.env["CARDMESH_METRICS_LISTEN"]
    prometheus.until(f'ALERTS{{alertname="CardmeshServiceDown", instance="{instance}"}}')
    down = prometheus.get("query", query='ALERTS{alertname="CardmeshServiceDown"}')["result"]
    firing = {each["metric"]["instance"] for each in down}
    assert NEVER_UP in firing and STRANGER not in firing
