"""chart_agent: casts birth charts by code, lets a model interpret them, and helps with names."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from cardmesh import Context, Worker

from . import naming
from .alerts import help_for
from .birth import Birth, Chart, year_pillar
from .birth_words import Values, read_birth, settled
from .pillars import FourPillars, cast_pillars
from .readings import check_pillars, check_zi_wei
from .ziwei import ZiWeiBirth, ZiWeiChart, cast_zi_wei

B = TypeVar("B", bound=Birth)
C = TypeVar("C", bound=Chart)

_PROMPT = (Path(__file__).parent / "prompts" / "reading.md").read_text("utf-8")
_QUESTION_LENGTH = 2000
# With no model, "and 1992-03-04?" goes back to the last skill only if that skill has `names`.
_CALENDARS = {"calendar": ["solar", "lunar"]}

worker = Worker(
    "chart_agent", "Casts Chinese birth charts: BaZi (八字) and Zi Wei Dou Shu (紫微斗数)"
)


async def _cast(cast: Callable[[B, str], tuple[C, dict[str, Any]]], birth: B, ctx: Context) -> C:
    birth = settled(birth, ctx, exact=isinstance(birth, ZiWeiBirth))
    chart, full = cast(birth, ctx.language)
    chart.help = help_for(ctx)
    notes = [*chart.notes, chart.notice]
    about = {"birth": birth.model_dump(), "solar_date": str(chart.solar_date), "notes": notes}
    await ctx.save("chart.json", json.dumps(about | full, ensure_ascii=False, indent=2).encode())
    return chart


async def _interpreted(chart: C, art: str, ctx: Context) -> C:
    # Someone who speaks of dying is not told their fortune.
    if ctx.model is not None and not chart.help:
        system = _PROMPT.format(art=art, today=ctx.today, pillar=year_pillar(ctx.today.year))
        prompt = f"The chart:\n{chart.digest}\n\nThe request: {ctx.goal[:_QUESTION_LENGTH]}"
        reading = await ctx.model.ask(prompt, system=system, feedback=ctx.feedback)
        chart.reading = " ".join(reading.split())
    return chart


def _read_for_pillars(given: Values, earlier: Values, ctx: Context) -> Values:
    return read_birth(given, earlier, ctx, exact=False)


def _read_for_zi_wei(given: Values, earlier: Values, ctx: Context) -> Values:
    return read_birth(given, earlier, ctx, exact=True)


async def _pillars_alone(birth: Birth, ctx: Context) -> FourPillars:
    return await _cast(cast_pillars, birth, ctx)


async def _zi_wei_alone(birth: ZiWeiBirth, ctx: Context) -> ZiWeiChart:
    return await _cast(cast_zi_wei, birth, ctx)


@worker.skill(
    names=_CALENDARS,
    reader=_read_for_pillars,
    validator=check_pillars,
    fallback=_pillars_alone,
    examples=[
        "Can you cast my BaZi chart?",
        "what are my four pillars of destiny",
        "BaZi for 1984-11-02 at 06:15, male",
        "I was born on 3 March 1995 at 9pm, female. Read my chart",
        "work out my eight characters from my lunar birthday",
        "what is my day master",
        "which of the five elements am I missing",
        "give me a Chinese astrology birth chart reading",
        "tell my fortune from my date of birth",
        "what's my Chinese zodiac animal",
        "show my luck pillars",
        "now do the ba zi too",
        "redo it so that the day changes at 23:00",
        "帮我排个八字",
        "算一下我的生辰八字",
        "1988年7月9日早上6点出生，男，看看四柱",
        "农历1993年腊月初八午时生，女，排盘",
        "我五行缺什么",
        "我的日主是什么",
        "帮我算算命，看看运势",
        "看看我的大运",
        "我的生肖属什么",
        "再批一下八字",
        "按23点换日重新排",
    ],
)
async def four_pillars(birth: Birth, ctx: Context) -> FourPillars:
    """Casts a BaZi chart (four pillars, 八字) from a birth date. Asks for what is missing."""
    return await _interpreted(await _pillars_alone(birth, ctx), "BaZi", ctx)


@worker.skill(
    names=_CALENDARS,
    reader=_read_for_zi_wei,
    validator=check_zi_wei,
    fallback=_zi_wei_alone,
    examples=[
        "Can you cast my Zi Wei Dou Shu chart?",
        "ziwei doushu reading please",
        "Zi Wei chart for 1984-11-02 at 06:15, male",
        "I was born on 3 March 1995 at 9pm, female. Show my Zi Wei palaces",
        "purple star astrology",
        "which stars are in my life palace",
        "what does my career palace say",
        "show my twelve palaces",
        "what's in my spouse palace and wealth palace",
        "now do the zi wei one too",
        "ZWDS natal chart",
        "帮我排紫微斗数命盘",
        "看看我的紫微盘",
        "1988年7月9日早上6点出生，男，紫微斗数",
        "农历1993年腊月初八午时生，女，排紫微",
        "我的命宫主星是什么",
        "夫妻宫和财帛宫有哪些星",
        "看看我的十二宫",
        "再排一下紫薇斗数",
        "我的官禄宫怎么样",
    ],
)
async def zi_wei(birth: ZiWeiBirth, ctx: Context) -> ZiWeiChart:
    """Casts a Zi Wei Dou Shu chart (紫微斗数) of twelve palaces. Asks for what is missing."""
    return await _interpreted(await _zi_wei_alone(birth, ctx), "Zi Wei Dou Shu", ctx)


worker.skill(
    examples=naming.SUGGEST_EXAMPLES, reader=naming.read_naming, fallback=naming.names_from_the_list
)(naming.suggest_names)
worker.skill(examples=naming.EXPLAIN_EXAMPLES, reader=naming.read_name)(naming.explain_name)
