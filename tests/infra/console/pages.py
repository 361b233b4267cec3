"""Finding things on the console's pages, as a user would."""

import pytest

in_shared_loop = pytest.mark.asyncio(loop_scope="session")

PHONE = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark", "locale": "zh-CN"}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def labelled(within, label):
    return within.get_by_label(label, exact=True)


def state(page):
    """Of the run, or of a conversation's last."""
    return page.locator("header.run .badge, .turn:last-child .status .badge")


async def values(within):
    """The labelled values that are shown."""
    await within.locator(".values").first.wait_for()
    terms, shown = [
        await within.locator(f".values > div > {tag}").all_inner_texts() for tag in ("dt", "dd")
    ]
    return dict(zip(terms, shown, strict=True))


async def choose(page, team):
    await page.locator(".teams label").filter(has=page.get_by_text(team, exact=True)).click()


async def say(page, words):
    await page.locator(".composer > textarea").fill(words)
    await page.keyboard.press("Enter")


async def hold_the_plan(page):
    await page.get_by_text("More options").click()
    await labelled(page, "Let me approve the plan").check()


async def fits_the_screen(page):
    return await page.evaluate(
        "[document.body, document.querySelector('main')].every(e => e.scrollWidth <= innerWidth)"
    )
