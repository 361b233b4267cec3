"""Suggesting given names from a birth chart, and explaining one name."""

import asyncio
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from cardmesh import Ask, Context, Invalid, Mark, localize

from .alerts import Help, help_for
from .birth import UNKNOWN, Birth
from .birth_words import Values, is_read_by_model, read_birth, settled
from .characters import (
    ELEMENT_RADICALS,
    Character,
    describe,
    element_by_radical,
    is_listed,
    leading_surname,
)
from .pillars import FourPillars, cast_pillars, count_elements
from .symbols import ELEMENTS, named
from .wording import Notes, Notice, both, pick

_OF_ELEMENTS = both(
    "A name's five elements are for entertainment, and no basis for any decision.",
    "名字的五行之说仅供娱乐，不能作为任何决定的依据。",
)

SUGGEST_EXAMPLES = [
    "suggest names for my baby, surname Li, born 2024-11-02 at 06:15, female",
    "what should we name our son, going by his BaZi",
    "give me some Chinese given names that suit this birth chart",
    "help me choose a good name for my daughter",
    "now suggest some names",
    "more names please",
    "给宝宝起个名字，姓李，2024年7月9日早上6点出生，男",
    "根据八字取名",
    "帮孩子起名，推荐几个好名字",
    "再取几个名字",
]
EXPLAIN_EXAMPLES = [
    "what does the name 李明 mean",
    "explain my Chinese name",
    "what is the meaning of the characters in this name",
    "is 李明 a good name",
    "李明这个名字怎么样，好不好",
    "解释一下这个名字",
    "分析一下我的姓名",
    "我叫李明，名字有什么含义和寓意",
    "这个名字是什么意思",
]

_PROMPT = (Path(__file__).parent / "prompts" / "names.md").read_text("utf-8")
_HAN = r"[\u3400-\u9fff\U00020000-\U000323af]"
_SURNAME = rf"(?:姓氏?|(?i:surname|family name|last name))(?: is|[是为:：])? ?({_HAN}+|[A-Z][a-z]+)"
_LONGEST_NAME = 4
_NAMED = rf"(?:叫|名字|姓名)[是:：]? ?({_HAN}{{2,4}})(?!{_HAN})"
_QUOTED = rf'[“「"]({_HAN}+)[”」"]'
_LIST = {
    "木": ("柏舟 松年 楷文 茂行 荣轩 桐声", "芷宁 若兰 蕙心 筠心 芸舒 梓萱"),
    "火": ("明远 昭文 煜恒 景行 炳文 旭初", "晓宁 昕悦 晴岚 映雪 灿然 晨曦"),
    "土": ("峻宁 坤元 培文 嵩年 磊然 岳言", "岚心 碧云 培宁 岫云 砚秋 坤仪"),
    "金": ("铭远 钧平 锐思 锦程 铮然 鉴明", "钰宁 锦书 铃音 铭心 银笙 钰琪"),
    "水": ("泽远 浩然 润生 涵之 澄宇 霖安", "清妍 沐心 涵秋 雯悦 沁宁 澜依"),
}
"""Names for boys and for girls, by element, for when no model proposes any."""
_FROM_THE_LIST = both(
    "These come from a short built-in list, by element and gender. Other wishes need a model.",
    "以上名字按五行和性别取自内置的简短名单；其他要求需要模型才能考虑。",
)
_BY_RADICAL = both(
    "A character's element is taken from its radical. Other schools go by strokes or by meaning.",
    "字的五行按部首判定；另有流派按笔画或字义判定。",
)


class Naming(Birth):
    """Whom to name. Ask the user for a birth date or time that they have not given."""

    surname: str = ""
    element: Literal["木", "火", "土", "金", "水"] | None = Field(
        None, description="Only if the user asks for one. By default, the chart's scarcest."
    )
    wishes: str = Field("", description="All else that the user has asked of the names so far.")
    count: int = Field(5, ge=1, le=20)


class Idea(BaseModel):
    given_name: str
    reason: str


class Ideas(BaseModel):
    names: list[Idea]


class Suggestion(BaseModel):
    name: Annotated[str, Mark(both("Name", "姓名"))]
    pinyin: Annotated[str, Mark(both("Pinyin", "拼音"))]
    meaning: Annotated[str, Mark(both("Characters", "字义（英文）"))]
    reason: Annotated[str, Mark(both("Why", "寓意"))]


class Suggestions(BaseModel):
    names: Annotated[str, Mark(both("Names", "推荐名字"), key=True)]
    elements: Annotated[str, Mark(both("Element to add", "宜补五行"), key=True)]
    born: Annotated[str, Mark(both("Born", "出生时间"))]
    four_pillars: Annotated[str, Mark(both("Pillars", "八字"))]
    element_counts: Annotated[str, Mark(both("Five elements", "五行个数"))]
    suggestions: Annotated[list[Suggestion], Mark(both("The names", "名字详解"))]
    help: Help
    notes: Notes
    notice: Notice


class Name(BaseModel):
    name: Annotated[str, Mark(both("Name", "名字"), fresh=True)] = Field(
        description="In Chinese characters, with the surname if it is known."
    )


class Explanation(BaseModel):
    name: Annotated[str, Mark(both("Name", "姓名"), key=True)]
    pinyin: Annotated[str, Mark(both("Pinyin", "拼音"), key=True)]
    characters: Annotated[list[Character], Mark(both("The characters", "逐字解释"))]
    help: Help
    notes: Notes
    notice: Notice


def read_naming(given: Values, earlier: Values, ctx: Context) -> Values:
    values = read_birth(given, earlier, ctx, exact=False)
    for text in () if is_read_by_model(given, ctx) else [ctx.goal, *(a for _, a in ctx.answers)]:
        for word in re.findall(_SURNAME, text):
            if surname := word if word.isascii() else leading_surname(word):
                values["surname"] = surname
    return values


def read_name(given: Values, earlier: Values, ctx: Context) -> Values:
    """The name in the latest words. It is empty if they show none, and then the skill asks."""
    text = ctx.answers[-1][1] if ctx.answers else ctx.goal
    if len(runs := re.findall(f"{_HAN}+", text)) == 1 and (ctx.answers or ctx.language != "zh"):
        found = runs
    else:
        # Chinese has no spaces, so only a surname shows where a name starts.
        before = re.findall(f"({_HAN}+)这个名", text)
        found = [run[-size:] for run in before for size in (4, 3, 2)]
        found += re.findall(_NAMED, text)
        found = [name for name in found if 0 < len(leading_surname(name)) >= len(name) - 2]
        found += re.findall(_QUOTED, text)
    return {"name": next(iter(found), "")}


async def suggest_names(naming: Naming, ctx: Context) -> Suggestions:
    """Suggests Chinese given names (起名) that add the element which a birth chart lacks."""
    if ctx.model is None or help_for(ctx):
        return await asyncio.to_thread(names_from_the_list, naming, ctx)
    naming, chart, elements = _needs(naming, ctx)
    radicals = "".join(ELEMENT_RADICALS[element] for element in elements)
    system = _PROMPT.format(count=naming.count, elements=" or ".join(elements), radicals=radicals)
    lines = [
        f"The chart:\n{chart.digest}",
        naming.model_dump_json(include={"surname", "gender", "wishes"}),
        *(f"Earlier, the {each.role} said: {each.text}" for each in ctx.history[-6:]),
        f"The request: {ctx.goal}",
    ]
    ideas = await ctx.model.ask("\n\n".join(lines), Ideas, system=system, feedback=ctx.feedback)
    await asyncio.to_thread(_check, ideas.names, naming.count, elements)
    return await asyncio.to_thread(_suggestions, ideas.names, naming, chart, elements, ctx)


def names_from_the_list(naming: Naming, ctx: Context) -> Suggestions:
    naming, chart, elements = _needs(naming, ctx)
    sides = {"male": [0], "female": [1], None: [0, 1]}[naming.gender]
    lists = [_LIST[element][side].split() for element in elements for side in sides]
    names = [name for row in zip(*lists, strict=True) for name in row]
    names.sort(key=lambda name: any(name in message.text for message in ctx.history))
    ideas = [Idea(given_name=name, reason="") for name in names[: naming.count]]
    result = _suggestions(ideas, naming, chart, elements, ctx)
    result.notes.insert(0, localize(_FROM_THE_LIST, ctx.language))
    return result


def explain_name(asked: Name, ctx: Context) -> Explanation:
    """Explains one Chinese name (解名): each character's reading, meaning, radical and element."""
    name = "".join(re.findall(_HAN, asked.name))
    if not 0 < len(name) <= _LONGEST_NAME:
        question = pick(
            ctx.language,
            "Which name? Please write just that one, in Chinese characters.",
            "请问是哪个名字？请只写这一个名字的汉字。",
        )
        raise Ask("\n\n".join([*help_for(ctx), question]), field="name")
    characters = _described(leading_surname(name[:-1]), name)
    return Explanation(
        name=name,
        pinyin=" ".join(each.pinyin for each in characters),
        characters=characters,
        help=help_for(ctx),
        notes=[localize(_BY_RADICAL, ctx.language)],
        notice=localize(_OF_ELEMENTS, ctx.language),
    )


def _needs(naming: Naming, ctx: Context) -> tuple[Naming, FourPillars, list[str]]:
    """The settled input, its chart, and the elements of which a name should add one."""
    naming = settled(naming, ctx, exact=False)
    chart, full = cast_pillars(naming, ctx.language)
    counts = count_elements(full["pillars"])
    scarcest = [element for element, count in counts.items() if count == min(counts.values())]
    return naming, chart, [naming.element] if naming.element else scarcest


def _check(ideas: list[Idea], count: int, elements: list[str]) -> None:
    names = [idea.given_name for idea in ideas]
    faults = [] if len(set(names)) == len(names) == count else [f"give {count} different names"]
    for name in names:
        if not (0 < len(name) <= 2 and all(map(is_listed, name))):
            faults.append(f"{name} is not one or two characters that the dictionary has")
        elif not set(map(element_by_radical, name)) & set(elements):
            faults.append(f"no character of {name} has a radical of {' or '.join(elements)}")
    if faults:
        raise Invalid("; ".join(faults))


def _described(surname: str, name: str) -> list[Character]:
    """The characters of a whole name, which starts with `surname`."""
    return [
        describe(character, in_surname=surname if place < len(surname) else "")
        for place, character in enumerate(name)
    ]


def _suggestions(
    ideas: list[Idea], naming: Naming, chart: FourPillars, elements: list[str], ctx: Context
) -> Suggestions:
    surname, language = naming.surname.strip(), ctx.language
    han = surname if re.fullmatch(f"{_HAN}+", surname) else ""
    rows = []
    for idea in ideas:
        characters = _described(han, han + idea.given_name)
        rows.append(
            Suggestion(
                name=han + idea.given_name if han else f"{surname} {idea.given_name}".strip(),
                pinyin=" ".join(each.pinyin for each in characters),
                meaning=" · ".join(f"{c.character} {c.meaning}" for c in characters[len(han) :]),
                reason=idea.reason,
            )
        )
    comma = pick(language, ", ", "、")
    return Suggestions(
        names=comma.join(row.name for row in rows),
        elements=comma.join(named(element, ELEMENTS, language) for element in elements),
        born=f"{chart.solar_date} {chart.birth_time}".removesuffix(f" {UNKNOWN}"),
        four_pillars=chart.four_pillars,
        element_counts=chart.element_counts,
        suggestions=rows,
        help=help_for(ctx),
        notes=[localize(_BY_RADICAL, language), *chart.notes],
        notice=chart.notice,
    )
