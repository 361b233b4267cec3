"""The console in real Chromium. All tests share a mesh, a browser and so an event loop.

Each test has a tenant of its own. Screenshots are left in its tmp_path.
"""

import asyncio
import uuid
from contextlib import AsyncExitStack

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from cardmesh import AsyncClient
from cardmesh import v1 as pb
from cardmesh.config import MeshFile
from cardmesh.services.supervisor.api.access import ALL_RIGHTS
from cardmesh.services.supervisor.store import Database
from cardmesh.services.supervisor.store.keys import Keys
from cardmesh.testing import ScriptedModel
from cardmesh.worker.server import serve
from tests.gateway.serving import gateway_for
from tests.infra.components.chromium import chromium
from tests.mesh import Mesh

from .teams import Office, script, teams

PATIENCE_MS = 60_000

shared = pytest_asyncio.fixture(scope="package", loop_scope="session")
own = pytest_asyncio.fixture(loop_scope="session")


@shared
async def browser():
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=chromium())


@shared
async def running(tmp_path_factory):
    """It takes keys, and requires none."""
    folder = tmp_path_factory.mktemp("console")
    async with AsyncExitStack() as stack:
        model = stack.enter_context(ScriptedModel(then=script))
        mesh = stack.enter_context(Mesh(folder, database=f"sqlite:///{folder}/mesh.db"))
        office, workers = Office(model), {"wages": {"team": "payroll"}}
        for worker in office.workers:
            served = serve(worker, "127.0.0.1:0", MeshFile(mesh.file))
            workers[worker.name] = {"address": await stack.enter_async_context(served)}
        mesh.configure(workers, teams(model))
        database = Database(mesh.settings["database"])
        stack.enter_context(database.open(exclusive=False))
        office.mesh, office.keys = mesh, Keys(database)
        office.gateway = stack.enter_context(gateway_for(mesh))
        async with AsyncClient(mesh.supervisor.address) as client:
            while len((await client.call(pb.ListTeamsRequest())).teams) < len(teams(model)):
                await asyncio.sleep(0.05)
        yield office


@own
async def office(running):
    """With `key`, for a new tenant, and a `client` that holds it."""
    running.ran.clear()
    running.release.clear()
    running.tenant = uuid.uuid4().hex[:8]
    _, running.key = await running.keys.create("finance", running.tenant, (), ALL_RIGHTS)
    async with AsyncClient(running.mesh.supervisor.address, running.key) as running.client:
        yield running
    running.release.set()


@own
async def new_page(browser, tmp_path):
    """Fails its test on a script error, a breach of the policy, or a request to another host."""
    faults, pages = [], []

    async def new(url, **options):
        options = {"viewport": {"width": 1400, "height": 960}, "locale": "en-US"} | options
        pages.append(page := await browser.new_page(**options))
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "://127.0.0.1:" in sent.url or faults.append(sent.url))
        await page.goto(url)
        return page

    yield new
    for number, page in enumerate(pages):
        await page.screenshot(path=tmp_path / f"last-{number}.png")
        await page.close()
    assert not faults


@pytest.fixture
def visit(office, new_page):
    """Opens an address of the console in a new browser, signed in with the test's key."""

    async def open_at(place="", key=office.key, **options):
        page = await new_page(f"{office.gateway.url}/healthz", **options)
        await page.evaluate("key => sessionStorage.setItem('cardmesh.key', key)", key)
        await page.goto(f"{office.gateway.url}/#/{place}")
        return page

    return open_at
