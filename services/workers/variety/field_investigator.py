"""The worker that reports a variety's parents, traits and resistances, as they are on record."""

from typing import Annotated, Any

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker, localize

from . import examples
from .records import VARIETY, Answer, Notes, OwnFigures, Record, Request, load_records
from .specialist import add_agent
from .verdicts import MARKS, VARIATION, Overall, Verdict, overall, verdicts_of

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
_DETAILS = Mark({"en": "Also on record", "zh": "其他记录"})


def _resistance(en: str, zh: str) -> Mark:
    return Mark({"en": en, "zh": zh}, values=_IN_ENGLISH, key=True)


class Detail(BaseModel):
    item: Annotated[str, Mark({"en": "Item", "zh": "项目"})]
    value: Annotated[str, Mark({"en": "As recorded", "zh": "记录内容"})]


class Traits(BaseModel):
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


class Profile(Traits):
    details: Annotated[list[Detail], _DETAILS]
    notes: Notes
    answer: Answer = None
    own_figures: OwnFigures = []


class Entry(Traits):
    distinctness: Annotated[Verdict, MARKS["distinctness"]]
    uniformity: Annotated[Verdict, MARKS["uniformity"]]
    stability: Annotated[Verdict, MARKS["stability"]]
    variation_percent: Annotated[int | float | None, Mark(VARIATION, "%")]
    overall: Annotated[Overall, MARKS["overall"]]
    details: Annotated[str, _DETAILS]


class Overview(BaseModel):
    varieties: Annotated[list[Entry], Mark({"en": "Varieties on record", "zh": "品种一览"})]
    notes: Notes


worker = Worker("field_investigator", "Keeps the field records of crop varieties")


async def profile(request: Request, ctx: Context) -> Profile:
    """A variety's characteristics: its parents, agronomic traits and resistances."""
    records, notes = await load_records(ctx)
    record, language = records[request.variety], ctx.language
    written = _written(record, language)
    # Pods and branches belong to some crops only, so their absence is no gap.
    absent = [_TRAITS[key].label for key in ("growth_days", "height_cm") if not record.text(key)]
    if not _parents(record):
        absent.insert(0, _PARENTS)

    comma = "、" if language == "zh" else ", "
    for note, labels in (("absent", absent), ("written", [detail.item for detail in written])):
        if items := comma.join(localize(label, language) for label in labels):
            notes.append(localize(_NOTES[note], language).format(items.lower()))
    if record.rows > 1:
        notes.append(localize(_NOTES["rows"], language))
    return Profile(**_traits(record), details=written + _other(record), notes=notes)


add_agent(worker, profile, examples.PROFILE + examples.DOSSIER)


@worker.skill(examples=examples.OVERVIEW)
async def list_varieties(ctx: Context) -> Overview:
    """A table of all varieties on record, to list, filter, rank or compare them."""
    records, notes = await load_records(ctx)
    entries = []
    for record in records.values():
        verdicts = verdicts_of(record.results)
        judged = {**verdicts, "overall": overall(verdicts.values())}
        rest = _written(record, ctx.language) + _other(record)
        details = "; ".join(f"{detail.item}: {detail.value}" for detail in rest)
        more = {"variation_percent": record.number("variation_percent"), "details": details}
        entries.append(Entry.model_validate({**_traits(record), **judged, **more}))
    return Overview(varieties=entries, notes=notes)


def _traits(record: Record) -> dict[str, Any]:
    return {
        "variety": record.name,
        "parents": _parents(record),
        **{key: record.number(key) for key in _TRAITS},
        **{key: record.text(key) for key in ("crop", "sclerotinia", "virus", "lodging")},
    }


def _written(record: Record, language: str) -> list[Detail]:
    """The traits for which the record has something other than one figure."""
    return [
        Detail(item=localize(mark.label, language), value=text)
        for key, mark in _TRAITS.items()
        if record.number(key) is None and (text := record.text(key))
    ]


def _other(record: Record) -> list[Detail]:
    return [Detail(item=header, value=" / ".join(cells)) for header, cells in record.other.items()]


def _parents(record: Record) -> str | None:
    mother, father = record.text("mother"), record.text("father")
    cross = f"{mother or '?'} × {father or '?'}" if mother or father else None
    return record.text("parents") or cross
