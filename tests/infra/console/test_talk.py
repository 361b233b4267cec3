"""Conversations."""

import asyncio
import json
import re
import sys
from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import yaml
from playwright.async_api import expect
from pptx import Presentation

from cardmesh.cli.local import shipped
from tests.mesh import clean_environment

from .pages import (
    PHONE,
    button,
    choose,
    fits_the_screen,
    hold_the_plan,
    in_shared_loop,
    labelled,
    say,
    state,
    values,
)

pytestmark = in_shared_loop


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


async def test_a_sales_review_is_approved_traced_to_its_source_and_downloaded(new_page, tmp_path):
    async with up("sales", tmp_path) as url:
        page = await new_page(url)
        await hold_the_plan(page)
        await labelled(page, "Count dates from").fill("2026-03-31")
        await say(
            page,
            "Sum up East China's sales and stock by week for the last three months,"
            " find abnormal swings, and make slides",
        )
        await expect(page.locator(".planned").first).to_contain_text("East China")
        await page.screenshot(path=tmp_path / "approval.png")
        await button(page, "Approve").click()
        await expect(state(page)).to_have_text("Succeeded")

        async with page.expect_download() as download:
            await page.get_by_role("button", name="Download").click()
        deck = await download.value
        assert deck.suggested_filename.endswith(".pptx")
        assert len(Presentation(await deck.path()).slides) > 3
        await page.screenshot(path=tmp_path / "thread.png")

        await page.get_by_text("Give feedback").click()
        await labelled(page, "Feedback").fill("fewer tables")
        await button(page, "Save").click()
        await expect(page.get_by_text("fewer tables")).to_be_visible()

        await page.get_by_role("link", name="Inspect").click()
        await expect(page.locator(".task[data-state=succeeded]")).to_have_count(5)
        await expect(page.locator(".edge")).to_have_count(5)
        trace = page.get_by_role("link", name="Trace")
        await expect(trace).to_have_attribute("href", re.compile(r"^/traces/[0-9a-f]{32}$"))
        figure = page.locator(".cite").filter(has_text=re.compile(r"^\d[\d,]{6,}$")).first
        await figure.click()
        source = page.get_by_role("dialog", name="Source")
        shown = float((await figure.inner_text()).replace(",", ""))
        assert round(float(await source.locator(".value").first.inner_text())) == shown
        await page.screenshot(path=tmp_path / "console.png")
        await source.get_by_role("button").first.click()
        await expect(page.get_by_role("dialog", name="Task")).to_contain_text("East China")


async def test_an_agents_calls_approval_and_findings_are_in_its_thread(visit, office, tmp_path):
    page = await visit()
    await choose(page, "help")
    await say(page, "Refund most of A7")
    assert await values(page.locator(".wait")) == {"order": "A7", "amount": "40"}
    await page.locator(".call summary").first.click()
    await expect(page.locator(".call").first).to_contain_text("42.5")
    await button(page, "Edit").click()
    await labelled(page, "amount").fill("30.5")
    await page.screenshot(path=tmp_path / "editing.png")
    await button(page, "Approve with edits").click()
    await expect(page.locator(".prose mark")).to_have_text("977")
    await expect(page.locator(".findings li")).to_have_count(1)
    assert office.ran == [("refund", {"order": "A7", "amount": 30.5})]
    await page.locator(".cite").first.click()
    await expect(page.locator(".source .value")).to_have_text("42.5")


async def test_a_streamed_answer_outlives_the_gateway_and_the_supervisor(visit, office):
    page = await visit()
    await choose(page, "diary")
    await say(page, "slowly tell a story")
    text, offline = page.locator(".prose"), page.get_by_text("Reconnecting")
    await expect(page.locator(".call")).to_contain_text("look_up")
    for service in (office.gateway, office.mesh.supervisor):
        await expect(text).to_have_text("Once upon")
        service.kill()
        await expect(offline).to_be_visible()
        await service.crash_and_restart()
        await expect(offline).to_be_hidden()
    await expect(text).to_have_text("Once upon")
    office.release.set()
    await expect(state(page)).to_have_text("Succeeded")
    await expect(text).to_have_text("Once upon a time.")


async def test_two_browsers_with_no_key_have_their_own_records_and_days(visit):
    # These are 25 hours apart, so at least one of them is not on the server's date.
    for zone, word in (("Pacific/Kiritimati", "east"), ("Pacific/Pago_Pago", "west")):
        page = await visit(key="", timezone_id=zone)
        await expect(page.get_by_text("No conversations yet")).to_be_visible()
        await choose(page, "diary")
        await say(page, word)
        await expect(page.locator(".prose")).to_have_text(f"Noted: {word}")
        before = datetime.now(ZoneInfo(zone)).date()
        await say(page, "today is what day?")
        days = f"{before}|{datetime.now(ZoneInfo(zone)).date()}"
        await expect(page.locator(".prose").nth(1)).to_have_text(re.compile(days))

    await page.get_by_role("link", name="New conversation").click()
    await labelled(page, "Conversations").get_by_role("link", name="west").click()
    await expect(page.locator(".said")).to_have_text(["west", "today is what day?"])


async def test_a_request_and_its_file_survive_a_change_of_language_and_the_file_is_used(visit):
    page = await visit()
    await choose(page, "diary")
    await labelled(page, "Request").fill("read my file")
    export = {"name": "export.csv", "mimeType": "text/csv", "buffer": b"ten kilometres"}
    await page.locator("input[type=file]").set_input_files(export)
    await button(page, "中文").click()
    await expect(labelled(page, "请求")).to_have_value("read my file")
    await expect(page.get_by_text("帮您记日记")).to_be_visible()
    await expect(button(page, "问 记一笔")).to_be_visible()
    await button(page, "发送").click()
    await expect(page.locator(".prose")).to_have_text("ten kilometres")
    await expect(page.locator(".asked .file")).to_contain_text("export.csv")


async def test_a_question_is_answered_by_keyboard_in_chinese_on_a_dark_phone(visit, tmp_path):
    async def write(label, words):
        await expect(labelled(page, label)).to_be_focused()
        await page.keyboard.insert_text(words)
        await page.keyboard.press("Enter")

    page = await visit(**PHONE)
    await choose(page, "diary")
    await page.keyboard.press("Tab")
    await page.screenshot(path=tmp_path / "start.png")
    await write("请求", "问 记一笔")
    await write("您的回答", "周五")
    await expect(page.locator(".prose")).to_have_text("记在周五。")
    await expect(page.locator(".verdict")).to_contain_text("周五")
    await write("消息", "你好")
    await expect(page.locator(".prose").nth(1)).to_contain_text("你好")
    assert await fits_the_screen(page)


async def test_commentary_is_marked_and_nested_lists_and_tables_keep_their_shape(visit, office):
    """The text of this one report is put into the gateway's reply."""
    markdown = "𠮷 is 5\\*. Keep going.\n\n- a\n  - b\n\n| x\\|y | n |\n| --- | ---: |\n| z | 1 |\n"

    async def reword(route):
        body = await (await route.fetch()).json()
        body["run"]["report"] |= {"markdown": markdown, "commentary": [{"start": 10, "end": 21}]}
        await route.fulfill(json=body)

    await office.client.run("diary", "hello", request_id="canned")
    page = await visit("runs")
    await page.route(re.compile(r"/v1/runs/canned\?"), reword)
    await page.get_by_role("link", name="hello").click()
    await expect(page.locator(".prose p")).to_have_text("𠮷 is 5*. Keep going.")
    await expect(page.locator(".prose .commentary")).to_have_text("Keep going.")
    await expect(page.locator(".prose li li")).to_have_text("b")
    await expect(page.locator(".prose th")).to_have_text(["x|y", "n"])
