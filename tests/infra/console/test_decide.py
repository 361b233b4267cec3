"""Approvals, and who may give them."""

import json

from playwright.async_api import expect

from cardmesh import v1 as pb
from tests.mesh import task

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
from .teams import BATCH

pytestmark = in_shared_loop

SHIP = "ship 5 kg in red by express over 20 km"


def payment(task_id, **given):
    return task(task_id, "bank.pay", input={"payee": task_id, "amount": 5} | given)


async def test_a_double_click_approves_one_payment_under_the_keys_name(visit, office, tmp_path):
    plan = [payment("first"), payment("second"), payment("third"), task("slow", "bank.hold")]
    run = await office.client.run("bank", "Pay the bills", plan=plan, wait=False)
    page = await visit("inbox")
    await page.evaluate("localStorage.setItem('cardmesh.user', 'someone else')")
    await expect(button(page, "Approve")).to_have_count(3)
    for done, gap in enumerate((150, 350), 1):
        await button(page, "Approve").first.click(trial=True)
        below = await button(page, "Approve").nth(1).bounding_box()
        for pause in (gap, 0):
            await page.mouse.down()
            await page.mouse.up()
            await page.wait_for_timeout(pause)
        await expect(page.locator(".verdict")).to_have_count(done)
        assert await button(page, "Approve").first.bounding_box() == below
    await page.screenshot(path=tmp_path / "inbox.png")

    await button(page, "Reject…").click()
    await page.keyboard.insert_text("twice is enough")
    await button(page, "Reject").click()
    await expect(page.locator(".verdict").last).to_contain_text("Rejected")
    run = await office.client.get(run.request_id)
    assert run.state == pb.RUN_STATE_RUNNING
    assert len(office.ran) == 2
    assert all(w.resolution.decided_by.startswith("the key finance") for w in run.closed_waits)


async def test_the_values_shown_are_the_values_run_whatever_they_hold(visit, office):
    markup = "🙂 <img src=x onerror=alert(1)> **a** | [b](c) \\"
    given = {"payee": markup, "amount": 2**63 - 1, "memo": "two\r\nlines"}
    run = await office.client.run("bank", markup, plan=[payment("a", **given)])
    page = await visit(f"runs/{run.request_id}")
    shown = await values(page.locator(".wait"))
    assert (shown["Payee"], shown["Amount"]) == (markup, f"{2**63 - 1} USD")
    await button(page, "Edit").click()
    await labelled(page, "Amount (USD)").fill("1,000")
    await button(page, "Approve with edits").click()
    await expect(page.get_by_role("alert")).to_contain_text("Amount must be a number")
    await labelled(page, "Amount (USD)").fill(str(2**63 - 2))
    await button(page, "中文").click()
    await button(page, "按修改批准").click()
    await expect(state(page)).to_have_text("已完成")
    assert office.ran == [("pay", given | {"amount": 2**63 - 2})]

    await expect(page.locator("h1")).to_have_text(markup)
    await expect(page.locator("main img, .report a")).to_have_count(0)
    # The emoji is two units in JavaScript, and one in a citation's offsets.
    await page.locator(".cite", has_text=f"{2**63 - 2:,}").first.click()
    await expect(page.locator(".source .value")).to_have_text(str(2**63 - 2))
    await page.keyboard.press("Escape")
    await page.locator(".cite").first.press("ArrowRight")
    await expect(page.locator(".cite").nth(1)).to_be_focused()


async def test_a_plan_shows_what_workers_read_and_an_edit_changes_only_that(
    visit, office, tmp_path
):
    page = await visit()
    await choose(page, "post")
    await hold_the_plan(page)
    await say(page, SHIP)
    assert await values(page.locator(".wait")) == {
        "Colour": "red",
        "Weight": "5 kg",
        "parcel": "← t1",
        "Speed": "express",
        "Distance": "20 km",
    }
    await button(page, "Edit").click()
    await labelled(page, "Weight (kg)").fill("6")
    await page.keyboard.press("Enter")
    await labelled(page, "Distance (km)").fill("30")
    await page.keyboard.press("Enter")
    await labelled(page, "Weight (kg)").fill("7")
    await page.screenshot(path=tmp_path / "editing.png")
    await button(page, "Approve with edits").click()
    await expect(state(page)).to_have_text("Succeeded")
    assert office.ran == [
        ("pack", {"colour": "red", "weight": 7}),
        ("ship", {"speed": "express", "distance": 30}),
    ]


async def test_a_models_plan_is_edited_and_its_call_can_be_read(visit, office, tmp_path):
    run = await office.client.run("planned", "Pack a dozen red kilos", approve_plan=True)
    page = await visit(f"runs/{run.request_id}")
    assert await values(page.locator(".wait")) == {"Colour": "red", "Weight": "12 kg"}
    await button(page, "Edit").click()
    await page.get_by_role("combobox", name="Colour").select_option("blue")
    await button(page, "Add a task").click()
    await labelled(labelled(page, "task2"), "Weight (kg)").fill("3")
    await button(page, "Approve with edits").click()
    await expect(state(page)).to_have_text("Succeeded")
    assert sorted(given["weight"] for _, given in office.ran if given["colour"] == "blue") == [
        3,
        12,
    ]

    await button(page, "Model calls").click()
    await page.get_by_text("(decision)").first.click()
    await expect(page.locator(".model-call").first).to_contain_text("Pack a dozen red kilos")
    await expect(page.locator(".model-call .facts > div").last).to_contain_text("12")


async def test_values_that_a_workers_model_read_for_the_card_are_the_ones_that_run(visit, office):
    plan = [task("a", "guesser.guess")]
    run = await office.client.run("guesser", "some number", plan=plan, approve_plan=True)
    page = await visit(f"runs/{run.request_id}")
    shown = await values(page.locator(".wait"))
    await button(page, "Approve").click()
    await expect(state(page)).to_have_text("Succeeded")
    assert office.ran == [("guess", int(shown["Count"]))]


async def test_an_edit_keeps_a_plans_conditions_maps_and_repeats(visit, office):
    run = await office.client.run("batch", "", input={"size": 2}, approve_plan=True)
    page = await visit(f"runs/{run.request_id}")
    await expect(labelled(page.locator(".wait"), "never")).to_contain_text(BATCH[2]["when"])
    await button(page, "Edit").click()
    await labelled(labelled(page, "last"), "Count").fill("30")
    await button(page, "Approve with edits").click()
    await expect(state(page)).to_have_text("Succeeded")
    *kept, last = (await office.client.get(run.request_id)).decisions[1].tasks
    assert json.loads(last.input_json) == {"count": 30}
    for before, after in zip(run.decisions[0].tasks, kept, strict=False):
        before.input_json, after.input_json = (
            json.dumps(json.loads(t.input_json or "{}")) for t in (before, after)
        )
        assert before == after


async def test_an_unclear_outcome_shows_the_input_that_may_have_run(visit, office):
    plan = [
        task("quote", "bank.quote", input={"payee": "the printer", "amount": 71}),
        task(
            "wire",
            "bank.wire",
            input={"memo": "flyers"},
            input_from={"payee": "quote/payee", "amount": "quote/amount"},
        ),
    ]
    await office.client.run("bank", "Pay for the flyers", plan=plan)
    page = await visit("inbox", **PHONE)
    assert await values(page.locator(".wait")) == {
        "Payee": "the printer ← quote/payee",
        "金额": "71 USD ← quote/amount",
        "Memo": "flyers",
    }
    assert await fits_the_screen(page)


async def test_a_sub_teams_wait_is_listed_once_and_the_runs_link_to_each_other(visit, office):
    run = await office.client.run("firm", "")
    page = await visit("inbox")
    assert (await values(page.locator(".wait")))["Amount"] == "900 USD"
    await expect(page.locator(".wait")).to_have_count(1)
    await expect(button(page, "Approve")).to_be_enabled()
    await button(page, "Approve").press("Enter")
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    await page.get_by_role("link", name="firm").click()
    await expect(state(page)).to_have_text("Succeeded")
    await page.locator(".task").click()
    await page.get_by_role("link", name=run.tasks[0].child_request_id).click()
    await expect(page.locator(".task")).to_contain_text("pay · bank")
    await page.get_by_role("link", name=run.request_id, exact=True).click()
    await expect(page.locator("h1")).to_have_text("firm")
    assert len(office.ran) == 1


async def test_a_person_is_not_offered_what_only_the_runs_own_user_may_do(visit, office):
    run = await office.client.run("diary", "问", user="owner", plan=[task("a", "diary.write")])
    page = await visit(f"runs/{run.request_id}")
    actions = button(page.locator(".wait"), "Answer").or_(button(page, "Cancel run"))
    await expect(actions).to_have_count(2)

    rights = ["run", "read", "approve"]
    person = {"tenant": office.tenant, "name": "lead", "user": "lead", "rights": rights}
    await page.route("**/v1/caller*", lambda route: route.fulfill(json=person))
    await page.reload()
    await expect(page.get_by_text("Only owner can answer this.")).to_be_visible()
    await expect(actions).to_have_count(0)


async def test_a_reader_has_no_actions_and_another_key_leaves_nothing_behind(visit, office):
    async def sign_in(key):
        await labelled(page, "API key").fill(key)
        await page.keyboard.press("Enter")

    _, reader = await office.keys.create("audit", office.tenant, (), ["read"])
    _, stranger = await office.keys.create("other", f"not-{office.tenant}", (), ["read"])
    thread = {"conversation_id": "c", "user": "u"}
    await office.client.run("bank", "Our secret", plan=[task("a", "bank.enclose")], **thread)
    run = await office.client.run("bank", "Our secret", plan=[payment("a")], **thread)
    page = await visit("talk/c?user=u", key="cmk_wrong")
    await expect(page.get_by_text("That key was refused")).to_be_visible()
    await page.evaluate("localStorage.setItem('cardmesh.user', 'u')")
    await sign_in(reader)
    for place in ("talk/c?user=u", "inbox", f"runs/{run.request_id}"):
        await page.goto(f"{office.gateway.url}/#/{place}")
        await expect(page.get_by_text("This needs the right “approve”")).to_be_visible()
        await expect(
            page.locator("main :is(button.primary, button.plain, .danger):visible")
        ).to_have_count(0)

    await expect(labelled(page, "Conversations")).to_contain_text("Our secret")
    await labelled(page, "Account").click()
    await sign_in(stranger)
    await expect(page.get_by_text("No conversations yet")).to_be_visible()
    await page.go_back()
    await expect(page.get_by_role("alert")).to_contain_text("UNKNOWN_RUN")
    assert "Our secret" not in await page.content()
