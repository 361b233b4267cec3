"""The console in real Chromium. Screenshots are left in each test's tmp_path."""

import asyncio
import json
import re
import sys
from contextlib import asynccontextmanager

import pytest
import yaml
from playwright.async_api import async_playwright, expect
from pptx import Presentation

from cardmesh import AsyncClient
from cardmesh.cli.local import shipped
from cardmesh.services.gateway.server import serve
from tests.gateway.serving import desk, gateway_for, new_key
from tests.mesh import Mesh, clean_environment, free_address, task

from .components.chromium import chromium

PATIENCE_MS = 90_000


@pytest.fixture
async def page(tmp_path):
    """Fails its test on a script error, a breach of the policy, or a request to another host."""
    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium())
        page = await browser.new_page(viewport={"width": 1400, "height": 960}, locale="en-US")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: "://127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
        await page.screenshot(path=tmp_path / "last.png")
        await browser.close()
    assert not faults


@asynccontextmanager
async def up(team, folder):
    """Runs `cardmesh up` for a shipped team, and yields the console's address as it prints it."""
    settings = yaml.safe_load(shipped.mesh_files()[team].read_bytes())
    settings["gateway"] = {"listen": "127.0.0.1:0", "trace_url": "/traces/{trace_id}"}
    (folder / "mesh.yaml").write_text(json.dumps(settings))
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "cardmesh", "up", "--listen", "127.0.0.1:0"),
        cwd=folder,
        env=clean_environment(CARDMESH_HOME=str(folder / "home"), CARDMESH_LOG_LEVEL="ERROR"),
        stderr=asyncio.subprocess.PIPE,
    )
    said = ""
    try:
        while not (found := re.search(r"The console is at (\S+)", said)):
            line = await process.stderr.readline()
            assert line, said
            said += line.decode()
        yield found[1]
    finally:
        process.terminate()
        await process.communicate()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def state(page):
    return page.locator("header.run .badge")


async def test_a_sales_run_is_approved_traced_to_its_source_and_downloaded(page, tmp_path):
    async with up("sales", tmp_path) as url:
        await page.goto(url)
        await expect(page.get_by_text("No runs yet")).to_be_visible()
        await page.get_by_label("Request", exact=True).fill(
            "Sum up East China's sales and stock by week for the last three months,"
            " find abnormal swings, and make slides"
        )
        await page.get_by_label("Let me approve the plan").check()
        await page.get_by_text("More options").click()
        await page.get_by_label("Count dates from").fill("2026-03-31")
        await button(page, "Send").click()

        await expect(page.locator(".task[data-state=pending]")).to_have_count(5)
        await expect(page.locator(".edge")).to_have_count(5)
        await page.screenshot(path=tmp_path / "approval.png")
        await button(page, "Approve").click()
        await expect(state(page)).to_have_text("Succeeded")
        await expect(page.locator(".task[data-state=succeeded]")).to_have_count(5)
        trace = page.get_by_role("link", name="Trace")
        await expect(trace).to_have_attribute("href", re.compile(r"^/traces/[0-9a-f]{32}$"))

        figure = page.get_by_role("listitem").filter(has_text="Total sales").get_by_role("button")
        await figure.first.click()
        source = page.get_by_role("dialog", name="Source")
        await expect(source).to_contain_text("/total_sales")
        shown = (await figure.first.inner_text()).replace(",", "")
        assert float(await source.locator(".value").inner_text()) == float(shown)
        await page.screenshot(path=tmp_path / "citation.png")
        await source.get_by_role("button").click()
        drawer = page.get_by_role("dialog", name="Task")
        await expect(drawer).to_contain_text('"region": "East China"')
        await page.keyboard.press("Escape")

        async with page.expect_download() as download:
            await page.get_by_role("button", name="Download").click()
        deck = await download.value
        assert deck.suggested_filename.endswith(".pptx")
        assert len(Presentation(await deck.path()).slides) > 3

        await page.get_by_text("Give feedback").click()
        await page.get_by_label("Feedback", exact=True).fill("fewer tables")
        await button(page, "Save").click()
        await expect(page.get_by_text("fewer tables")).to_be_visible()


async def test_a_conversation_with_a_question_is_held_in_chinese_by_keyboard(page, tmp_path):
    async def say(label, words):
        await expect(page.get_by_label(label, exact=True)).to_be_focused()
        await page.keyboard.insert_text(words)
        await page.keyboard.press("Enter")

    async with up("concierge", tmp_path) as url:
        await page.emulate_media(color_scheme="dark")
        await page.goto(url)
        await button(page, "中文").press("Enter")
        await say("请求", "你好")
        await say("继续提问", "帮我排八字")
        await expect(page.locator(".question")).to_contain_text("出生")
        await expect(page.get_by_label("此前的对话")).to_contain_text("您好")
        await page.screenshot(path=tmp_path / "question.png")
        await say("您的回答", "1990年5月17日14点30分，女")
        await expect(state(page)).to_have_text("已完成")
        await expect(page.get_by_label("报告")).to_contain_text("庚午")

        first, second = (page.locator(".cite").nth(number) for number in (0, 1))
        await first.press("ArrowRight")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("dialog", name="来源")).to_contain_text("chart_agent")
        await page.keyboard.press("Escape")
        await expect(second).to_be_focused()


async def test_a_key_is_asked_for_and_then_serves_edits_files_retries_and_cancelling(
    page, tmp_path
):
    markup = "🙂 <img src=x onerror=alert(1)> **a** | [b](c) \\"
    with Mesh(tmp_path, supervisor={"require_keys": True}) as mesh, gateway_for(mesh) as gateway:
        key = new_key(mesh)
        async with mesh.team(desk()), AsyncClient(mesh.supervisor.address, key) as client:

            async def open_run(skill, **options):
                plan = [task("a", f"desk.{skill}")]
                run = await client.run("team", markup, plan=plan, **options)
                await page.goto(f"{gateway.url}/#/runs/{run.request_id}")

            await open_run("echo", approve_plan=True)
            await page.get_by_label("API key", exact=True).fill("wrong")
            await button(page, "Continue").click()
            await expect(page.get_by_text("That key was refused")).to_be_visible()
            await page.get_by_label("API key", exact=True).fill(key)
            await button(page, "Continue").click()

            await button(page, "Edit plan").click()
            await page.get_by_label("Input values").fill("{oops")
            await button(page, "Approve edited plan").click()
            await expect(page.get_by_role("alert")).to_contain_text("is not JSON")
            values = {"text": markup, "count": 2**63 - 1}
            await page.get_by_label("Input values").fill(json.dumps(values))
            await button(page, "Approve edited plan").click()
            # The emoji is two units in JavaScript, and one in a citation's offsets.
            await expect(page.locator(".cite")).to_have_text(
                [*markup.split("**"), f"{2**63 - 1:,}"]
            )
            await expect(page.locator("h1")).to_have_text(markup)
            await expect(page.locator("main img, .report a")).to_have_count(0)
            await page.locator(".cite").last.click()
            await expect(page.locator(".source .value")).to_have_text(str(2**63 - 1))

            await open_run("read")
            await page.get_by_text("Change values or files first").click()
            letter = {"name": "letter.txt", "mimeType": "text/plain", "buffer": "见字如面".encode()}
            await page.locator("input[type=file]").set_input_files(letter)
            await button(page, "Retry").click()
            await expect(page.get_by_label("Report")).to_contain_text("见字如面")

            await open_run("hold", wait=False)
            await expect(page.locator(".task[data-state=running]")).to_be_visible()
            gateway.kill()
            await expect(page.get_by_text("Reconnecting")).to_be_visible()
            await asyncio.to_thread(gateway.start().wait_until_ready)
            await button(page, "Cancel run").click()
            await expect(state(page)).to_have_text("Cancelled")

            await page.goto(f"{gateway.url}/#/runs/none")
            await expect(page.get_by_role("main").get_by_role("alert")).to_contain_text(
                "UNKNOWN_RUN"
            )


async def test_commentary_is_marked_and_nested_lists_and_tables_keep_their_shape(page):
    """Only a model writes commentary, so this one run comes from a canned reply."""
    markdown = "𠮷 is 5\\*. Keep going.\n\n- a\n  - b\n\n| x\\|y | n |\n| --- | ---: |\n| z | 1 |\n"
    report = {"markdown": markdown, "citations": [], "commentary": [{"start": 10, "end": 21}]}
    run = {"request_id": "canned", "goal": "go", "state": "RUN_STATE_SUCCEEDED", "user": ""}
    run |= {name: [] for name in ("tasks", "waits", "closed_waits", "decisions", "notices")}
    run |= {"create_time": "2026-03-31T00:00:00Z", "report": report | {"maker": "MAKER_MODEL"}}
    await page.route(re.compile("/v1/runs/canned"), lambda route: route.fulfill(json={"run": run}))
    async with serve(None, "127.0.0.1:0", free_address()) as address:
        await page.goto(f"http://{address}/#/runs/canned")
        await expect(page.locator(".prose p")).to_have_text("𠮷 is 5*. Keep going.")
    await expect(page.locator(".prose .commentary")).to_have_text("Keep going.")
    await expect(page.locator(".prose li li")).to_have_text("b")
    await expect(page.locator(".prose th")).to_have_text(["x|y", "n"])
