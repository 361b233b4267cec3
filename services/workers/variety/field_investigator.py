"""The worker that reports a variety's parents, traits and resistances, as they are on record."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker, localize

from . import examples
from .records import VARIETY, Notes, Record, Request, find_record, variety_names

_TRAITS = {
    "growth_days": Mark(
        {"en": "Growth period", "zh": "生育期"}, {"en": "days", "zh": "天"}, key=True
    ),
    "height_cm": Mark({"en": "Plant height", "zh": "株高"}, "cm", key=True),
    "primary_branches": Mark({"en": "Primary branches", "zh": "一次有效分枝数"}, key=True),
    "pods_per_plant": Mark({"en": "Pods per plant", "zh": "单株有效角果数"}, key=True),
    "seeds_per_pod": Mark({"en": "Seeds per pod", "zh": "每角粒数"}, key=True),
}
_GRADES = {
    "免疫": "immune",
    "高抗": "highly resistant",
    "抗": "resistant",
    "中抗": "moderately resistant",
    "低抗": "slightly resistant",
    "低感": "slightly susceptible",
    "中感": "moderately susceptible",
    "感": "susceptible",
    "高感": "highly susceptible",
    "强": "strong",
    "较强": "fairly strong",
    "中等": "medium",
    "较弱": "fairly weak",
    "弱": "weak",
}
_IN_ENGLISH = {grade: {"en": f"{words} ({grade})", "zh": grade} for grade, words in _GRADES.items()}
_NOTES = {
    "absent": {"en": "Not on record: {}.", "zh": "记录中没有：{}。"},
    "written": {
        "en": "Given as written, since the record has no single figure in a known unit: {}.",
        "zh": "以下各项在记录中不是单位明确的单一数值，按原文列出：{}。",
    },
    "rows": {
        "en": "The file has several rows for this variety. Where they differ, each value is given.",
        "zh": "文件中该品种有多行记录，不一致之处逐一列出。",
    },
}
_PARENTS = {"en": "Parents", "zh": "亲本来源"}


def _resistance(en: str, zh: str) -> Mark:
    return Mark({"en": en, "zh": zh}, values=_IN_ENGLISH, key=True)


class Detail(BaseModel):
    item: Annotated[str, Mark({"en": "Item", "zh": "项目"})]
    value: Annotated[str, Mark({"en": "As recorded", "zh": "记录内容"})]


class Profile(BaseModel):
    variety: Annotated[str, Mark(VARIETY)]
    crop: Annotated[
        str | None,
        Mark({"en": "Crop", "zh": "作物种类"}, values={"油菜": {"en": "rapeseed", "zh": "油菜"}}),
    ]
    parents: Annotated[str | None, Mark(_PARENTS, key=True)]
    growth_days: Annotated[int | float | None, _TRAITS["growth_days"]]
    height_cm: Annotated[int | float | None, _TRAITS["height_cm"]]
    primary_branches: Annotated[int | float | None, _TRAITS["primary_branches"]]
    pods_per_plant: Annotated[int | float | None, _TRAITS["pods_per_plant"]]
    seeds_per_pod: Annotated[int | float | None, _TRAITS["seeds_per_pod"]]
    sclerotinia: Annotated[str | None, _resistance("Sclerotinia resistance", "菌核病抗性")]
    virus: Annotated[str | None, _resistance("Virus resistance", "病毒病抗性")]
    lodging: Annotated[str | None, _resistance("Lodging resistance", "抗倒性")]
    details: Annotated[list[Detail], Mark({"en": "Also on record", "zh": "其他记录"})]
    notes: Notes


worker = Worker("field_investigator", "Keeps the field records of crop varieties")


@worker.skill(examples=examples.PROFILE + examples.DOSSIER, names={"variety": variety_names})
async def profile(request: Request, ctx: Context) -> Profile:
    """A variety's characteristics: its parents, agronomic traits and resistances."""
    record, notes = await find_record(request.variety, ctx)
    labels = {key: localize(mark.label, ctx.language) for key, mark in _TRAITS.items()}
    figures = {key: record.number(key) for key in _TRAITS}
    written = [
        Detail(item=labels[key], value=text)
        for key in _TRAITS
        if figures[key] is None and (text := record.text(key))
    ]
    other = [Detail(item=header, value=" / ".join(cells)) for header, cells in record.other.items()]
    parents = _parents(record)
    # Pods and branches belong to some crops only, so their absence is no gap.
    absent = [labels[key] for key in ("growth_days", "height_cm") if not record.text(key)]
    if not parents:
        absent.insert(0, localize(_PARENTS, ctx.language))

    comma = "、" if ctx.language == "zh" else ", "
    for note, items in (("absent", absent), ("written", [detail.item for detail in written])):
        if items:
            notes.append(localize(_NOTES[note], ctx.language).format(comma.join(items).lower()))
    if record.rows > 1:
        notes.append(localize(_NOTES["rows"], ctx.language))
    return Profile(
        variety=record.name,
        crop=record.text("crop"),
        parents=parents,
        **figures,
        sclerotinia=record.text("sclerotinia"),
        virus=record.text("virus"),
        lodging=record.text("lodging"),
        details=written + other,
        notes=notes,
    )


def _parents(record: Record) -> str | None:
    mother, father = record.text("mother"), record.text("father")
    cross = f"{mother or '?'} × {father or '?'}" if mother or father else None
    return record.text("parents") or cross
