"""The worker that lists what an application needs, and how the crop is grown."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker, localize

from . import examples
from .records import VARIETY, Notes, Request, find_record, variety_names
from .rules import load_rules

_OTHER_CROP = {
    "en": "The rules are for {ours} and this variety is {theirs}, so the cultivation points are"
    " left out and the documents may differ. Give rules for this crop with --file rules=PATH.",
    "zh": "规则适用于{ours}，而该品种为{theirs}，因此未列出栽培要点，所需材料也可能不同。"
    "请用 --file rules=PATH 提供该作物的规则。",
}


class Checklist(BaseModel):
    variety: Annotated[str, Mark(VARIETY)]
    form: Annotated[str, Mark({"en": "Application form", "zh": "申请表"}, key=True)]
    attachments: Annotated[list[str], Mark({"en": "Attachments", "zh": "附件"}, key=True)]
    cultivation: Annotated[
        list[str], Mark({"en": "Cultivation points", "zh": "栽培要点"}, key=True)
    ]
    rules_source: Annotated[str, Mark({"en": "Source of the rules", "zh": "规则来源"}, key=True)]
    rules_date: Annotated[str, Mark({"en": "Date of the rules", "zh": "规则日期"}, key=True)]
    notes: Notes


worker = Worker("checklist_clerk", "Knows the rules for registering crop varieties")


@worker.skill(examples=examples.CHECKLIST + examples.DOSSIER, names={"variety": variety_names})
async def checklist(request: Request, ctx: Context) -> Checklist:
    """The application form, the documents to attach, and the cultivation points."""
    record, notes = await find_record(request.variety, ctx)
    rules, language = await load_rules(ctx), ctx.language
    crop = record.text("crop")
    cultivation = rules.cultivation
    if rules.notice:
        notes.append(localize(rules.notice, language))
    if not rules.cover(crop):
        cultivation = []
        ours = localize(rules.crop, language)
        notes.append(localize(_OTHER_CROP, language).format(ours=ours, theirs=crop))
    return Checklist(
        variety=record.name,
        form=localize(rules.form, language),
        attachments=[localize(item, language) for item in rules.attachments],
        cultivation=[localize(point, language) for point in cultivation],
        rules_source=localize(rules.source, language),
        rules_date=rules.date,
        notes=notes,
    )
