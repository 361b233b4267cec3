"""Correct reports on invented results: lists, tables and prose, in English and Chinese."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh.schema.facts import Fact, facts_of
from cardmesh.schema.marks import Mark


def _mark(en: str, zh: str, unit: str = "", zh_unit: str = "") -> Mark:
    return Mark({"en": en, "zh": zh}, unit={"en": unit, "zh": zh_unit or unit} if unit else None)


class Site(BaseModel):
    site: Annotated[str, _mark("Site", "试点")]
    harvest: Annotated[float, _mark("Yield", "亩产", "kg/mu", "公斤/亩")]
    gain: Annotated[float, _mark("Gain over control", "比对照增产", "%")]
    height: Annotated[float, _mark("Plant height", "株高", "cm", "厘米")]


class Trial(BaseModel):
    name: Annotated[str, _mark("Name", "名称")]
    parents: Annotated[str, _mark("Parents", "亲本")]
    days: Annotated[int, _mark("Growth period", "生育期", "days", "天")]
    oil: Annotated[float, _mark("Oil content", "含油量", "%")]
    weight: Annotated[float, _mark("1000-seed weight", "千粒重", "g", "克")]
    mean: Annotated[float, _mark("Mean yield", "平均亩产", "kg/mu", "公斤/亩")]
    sites: Annotated[list[Site], _mark("Trial sites", "试验点")]
    passed: Annotated[bool, _mark("Passed review", "通过审定")]
    advice: Annotated[str, _mark("Advice", "建议")]


class Product(BaseModel):
    name: Annotated[str, _mark("Product", "商品")]
    revenue: Annotated[float, _mark("Revenue", "销售额", "GBP", "英镑")]
    quantity: Annotated[int, _mark("Quantity", "销量", "units", "件")]
    change: Annotated[float, _mark("Change", "环比", "%")]


class Week(BaseModel):
    start: Annotated[str, _mark("From", "开始")]
    end: Annotated[str, _mark("To", "结束")]
    revenue: Annotated[float, _mark("Revenue", "销售额", "GBP", "英镑")]
    previous: Annotated[float, _mark("Previous revenue", "上期销售额", "GBP", "英镑")]
    change: Annotated[float, _mark("Revenue change", "销售额变化", "%")]
    orders: Annotated[int, _mark("Orders", "订单数")]
    customers: Annotated[int, _mark("Customers", "客户数")]
    anomalies: Annotated[int, _mark("Anomalies", "异常数")]
    products: Annotated[list[Product], _mark("Top products", "热销商品")]


class Stage(BaseModel):
    week: Annotated[int, _mark("Week", "周")]
    distance: Annotated[float, _mark("Distance", "跑量", "km", "公里")]
    longest: Annotated[float, _mark("Long run", "长距离", "km", "公里")]
    sessions: Annotated[int, _mark("Sessions", "训练次数")]


class Plan(BaseModel):
    vdot: Annotated[float, _mark("VDOT", "VDOT")]
    pulse: Annotated[int, _mark("Average heart rate", "平均心率", "bpm")]
    easy: Annotated[int, _mark("Easy pace", "轻松跑配速", "s/km", "秒/公里")]
    race: Annotated[str, _mark("Race day", "比赛日")]
    weeks: Annotated[list[Stage], _mark("Weeks", "周计划")]


def _rows(model: type[BaseModel], *rows: tuple) -> list[dict]:
    return [dict(zip(model.model_fields, row, strict=True)) for row in rows]


def _trial(places: str, advice: str) -> dict:
    figures = [(214.6, 8.3, 172.5), (198.2, -2.4, 165.0), (226.9, 11.7, 180.4)]
    sites = _rows(
        Site, *((place, *row) for place, row in zip(places.split(), figures, strict=True))
    )
    row = ("秦油2026", "陕油28 × 华油杂62R", 232, 45.8, 3.92, 213.2, sites, True, advice)
    return _rows(Trial, row)[0]


def _week(*names: str) -> dict:
    figures = [(18420.5, 1530, 24.1), (9310.25, 2875, -6.8), (7045.0, 412, 3.5)]
    products = _rows(Product, *((name, *row) for name, row in zip(names, figures, strict=True)))
    row = ("2026-03-02", "2026-03-08", 284310.75, 323080.4, -12.0, 642, 518, 3, products)
    return _rows(Week, row)[0]


_STAGES = _rows(
    Stage, (1, 32.0, 12.0, 4), (2, 35.5, 14.0, 4), (3, 39.0, 16.5, 5), (4, 28.0, 10.0, 3)
)
_PLAN = _rows(Plan, (44.7, 148, 330, "2026-04-19", _STAGES))[0]

_RESULTS: dict[str, tuple[type[BaseModel], dict, str]] = {
    "trial en": (
        Trial,
        _trial("Yangling Hanzhong Ankang", "Sow 7 to 10 days earlier in cold areas."),
        """## 秦油2026

秦油2026 comes from 陕油28 × 华油杂62R and passed review. Its growth period is 232 days, with an oil
content of 45.8% and a 1000-seed weight of 3.92 g. Across 3 sites, mean yield was 213.2 kg/mu.

At Yangling it yielded 214.6 kg/mu, 8.3% more than the control, and plants stood 172.5 cm tall.
Hanzhong gave 198.2 kg/mu, down 2.4%. The best result was 226.9 kg/mu at Ankang, where yield rose
by 11.7% and plant height reached 180.4 cm. In cold areas, sow 7-10 days earlier.""",
    ),
    "trial zh": (
        Trial,
        _trial("杨凌 汉中 安康", "寒冷地区提前7至10天播种。"),
        """## 一、品种概况

秦油2026由陕油28 × 华油杂62R选育而成，已通过审定。生育期232天，含油量45.8%，千粒重3.92克。

## 二、产量表现

3个试验点平均亩产213.2公斤/亩。杨凌亩产214.6公斤/亩，比对照增产8.3%，株高172.5厘米；汉中亩产198.2公斤/亩，\
比对照减产2.4%；安康表现最好，亩产达226.9公斤/亩，增产11.7%，株高180.4厘米。寒冷地区建议提前7-10天播种。""",
    ),
    "week en": (
        Week,
        _week("Paper Lantern", "Jumbo Bag", "Cake Stand 3 Tier"),
        """# Weekly Summary

From March 2 to March 8, 2026, revenue was £284,310.75, down 12% from £323,080.40 the week before.
That is a drop of £38,770. We took 642 orders from 518 customers, and found 3 anomalies.

1. **Paper Lantern** led with £18,420.50 from 1,530 units, up 24.1%.
2. **Jumbo Bag** sold 2,875 units for £9,310.25, which is 6.8% lower than last week.
3. **Cake Stand 3 Tier** brought in £7,045 (412 units, +3.5%).""",
    ),
    "week zh": (
        Week,
        _week("纸灯笼", "大号购物袋", "三层蛋糕架"),
        """# 周报

2026年3月2日至3月8日，销售额为284,310.75英镑，较上期的323,080.4英镑下降12%，减少约3.9万英镑。\
本周订单数642，客户数518，发现3项异常。

1. **纸灯笼**：销售额18,420.5英镑，销量1,530件，环比增长24.1%。
2. **大号购物袋**：售出2,875件，销售额9,310.25英镑，环比下降6.8%。
3. **三层蛋糕架**：销售额7,045英镑（412件，+3.5%）。""",
    ),
    "plan en": (
        Plan,
        _PLAN,
        """Your VDOT is 44.7 and your average heart rate was 148 bpm. Keep easy runs at 5:30/km.

Week 1 covers 32 km in 4 sessions, with a long run of 12 km. Week 2 builds to 35.5 km and a 14 km
long run. Week 3 is the biggest: 39 km over 5 sessions, including a long run of 16.5 km. Week 4
eases off to 28 km before the race on 19 April 2026. The total distance is 134.5 km.""",
    ),
    "plan zh": (
        Plan,
        _PLAN,
        """你的 VDOT 为 44.7，平均心率 148 bpm，轻松跑配速保持在5分30秒/公里。

第1周跑量32公里，训练4次，长距离12公里。第2周跑量增至35.5公里，长距离14公里。第3周跑量39公里，训练5次，\
长距离16.5公里。第4周跑量降到28公里，迎接4月19日的比赛。总跑量134.5公里。""",
    ),
}


def _as_list(facts: list[Fact], colon: str) -> str:
    lines, row = [], ""
    for fact in facts:
        parent = fact.pointer.rpartition("/")[0]
        indent = "  " if parent and parent == row else ""
        lines.append(f"{indent}- **{fact.label}**{colon}{fact.text} {fact.unit}".rstrip())
        row = parent
    return "\n".join(lines)


def _as_tables(facts: list[Fact]) -> str:
    rows: dict[str, list[Fact]] = {}
    for fact in facts:
        rows.setdefault(fact.pointer.rpartition("/")[0], []).append(fact)
    top, *listed = rows.values()
    lines = ["| | |", "|---|---|", *(f"| {f.label} | {f.text} {f.unit} |" for f in top), ""]
    lines.append(" | ".join(f"{f.label} ({f.unit})" if f.unit else f.label for f in listed[0]))
    lines.append("|".join("---" for _ in listed[0]))
    return "\n".join([*lines, *(" | ".join(fact.text for fact in row) for row in listed)])


def _reports() -> dict[str, tuple[str, list[Fact]]]:
    reports = {}
    for name, (model, data, prose) in _RESULTS.items():
        language = name[-2:]
        facts = facts_of(data, model.model_json_schema(), language=language)
        reports[f"{name} prose"] = prose, facts
        reports[f"{name} list"] = _as_list(facts, "：" if language == "zh" else ": "), facts
        reports[f"{name} table"] = _as_tables(facts), facts
    return reports


REPORTS = _reports()
"""The text and the facts of each report, by its name."""
