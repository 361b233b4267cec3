"""Finding a run, and looking into it."""

from datetime import date, timedelta

from playwright.async_api import expect

from cardmesh import v1 as pb
from tests.mesh import task

from .pages import button, choose, fits_the_screen, in_shared_loop, labelled, state, values

pytestmark = in_shared_loop

GIVEN = {"payee": "the printer", "amount": 5}


async def test_runs_are_found_by_a_filter_that_is_in_the_link(visit, office):
    fine, fails = task("q", "bank.quote", input=GIVEN), task("e", "bank.enclose")
    asks = [task("p", "bank.pay", input=GIVEN), task("h", "bank.hold")]
    await office.client.run("bank", "Asks and runs on", plan=asks, wait=False)
    await office.client.run("bank", "Half fails", plan=[fine, fails], user="u1")
    await office.client.run("bank", "All is well", plan=[fine], request_id="invoice-17")
    page = await visit("inbox")
    await expect(page.locator(".wait")).to_have_count(1)
    await page.keyboard.press("/")
    found = page.locator(".results .goal")
    await expect(labelled(page, "Search")).to_be_focused()
    await page.keyboard.type("invoice-1")
    await expect(found).to_have_text(["All is well"])
    await labelled(page, "Search").fill("")
    for wanted, goal in (("waiting", "Asks and runs on"), ("failed", "Half fails")):
        await page.get_by_role("combobox", name="State").select_option(wanted)
        await expect(found).to_have_text([goal])

    await labelled(page, "Search").fill("FAILS half")
    await page.get_by_role("combobox", name="Team").select_option("bank")
    await labelled(page, "User").fill("u1")
    await labelled(page, "To").fill(str(date.today()))
    await page.reload()
    await expect(labelled(page, "User")).to_have_value("u1")
    await expect(found).to_have_text(["Half fails"])
    await labelled(page, "To").fill(str(date.today() - timedelta(2)))
    await expect(page.get_by_text("No run was found")).to_be_visible()


async def test_retrying_twice_makes_one_new_run_and_a_run_can_be_cancelled(visit, office):
    plan = [task("a", "bank.enclose"), task("b", "bank.hold", depends_on=["a"])]
    run = await office.client.run("bank", "Send it", plan=plan)
    page = await visit(f"runs/{run.request_id}")
    for _ in range(2):
        await page.goto(f"{office.gateway.url}/#/runs/{run.request_id}")
        await page.reload()
        await page.get_by_text("Change values or files first").click()
        letter = {"name": "letter.txt", "mimeType": "text/plain", "buffer": "见字如面".encode()}
        await page.locator("input[type=file]").set_input_files(letter)
        await button(page, "Retry").dblclick(delay=100)
        await expect(page.locator(".task[data-state=succeeded]")).to_be_visible()
    await button(page, "Cancel run").click()
    await expect(state(page)).to_have_text("Cancelled")
    assert len((await office.client.call(pb.ListRunsRequest())).runs) == 2
    assert office.ran == [("enclose", "见字如面")]


async def test_a_fixed_plan_takes_a_form_and_its_map_and_repeat_are_folded(visit, office, tmp_path):
    page = await visit()
    await choose(page, "batch")
    await expect(button(page, "Send")).to_be_enabled()
    await labelled(page, "Batch size").fill("6")
    await page.keyboard.press("Enter")
    await page.keyboard.type("0")
    await button(page, "Send").click()
    assert await values(page.locator(".said")) == {"size": "60"}
    await expect(state(page)).to_have_text("Degraded")
    await page.screenshot(path=tmp_path / "thread.png")
    await button(page, "Send").dblclick(delay=200)
    await expect(page.locator(".turn")).to_have_count(2)
    await page.get_by_role("link", name="Inspect").first.click()
    await expect(page.locator(".task")).to_have_count(5)
    await expect(page.locator(".task.folded .about .muted")).to_have_text(["× 60", "× 2"])
    await expect(page.locator(".task[data-key=never]")).to_contain_text("Not needed")

    await button(page, "Timeline").click()
    await page.get_by_text("Items × 60").click()
    await expect(page.locator(".timeline .parts .moment")).to_have_count(50)
    await page.screenshot(path=tmp_path / "timeline.png")
    await button(page, "Show more").click()
    await expect(page.locator(".timeline .parts .moment")).to_have_count(60)

    await page.locator(".task[data-key=each]").click()
    await button(page, "Failed 1").click()
    await expect(page.locator(".part")).to_have_count(1)
    await page.screenshot(path=tmp_path / "parts.png")
    await page.locator(".part").click()
    await expect(page.get_by_role("dialog", name="Task")).to_contain_text("seven is too hard")
    await page.keyboard.press("Escape")
    await page.set_viewport_size({"width": 375, "height": 740})
    assert await fits_the_screen(page)
    assert len((await office.client.call(pb.ListRunsRequest())).runs) == 2
