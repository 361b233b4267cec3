"""The worker that lists what an application needs, and how the crop is grown."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker, localize

from . import examples
from .records import VARIETY, Answer, Notes, OwnFigures, Request, load_records
from .rules import load_rules
from .specialist import add_agent

_SAMPLE_RULES = {
    "en": "These sample rules for rapeseed are not the official list. In China rapeseed falls under"
    " registration (登记), not approval (审定), so check with the office that takes your"
    " application. Give your own rules with --file rules=PATH.",
    "zh": "材料清单与栽培要点出自油菜示例规则，并非官方清单。油菜在我国实行品种登记，而非审定，"
    "请以受理机关的要求为准。可用 --file rules=PATH 提供自己的规则。",
}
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
    notice: Annotated[str | None, Mark({"en": "Notice", "zh": "提示"}, notice=True)] = None
    """That of the user's own rules, who has asked for it to be shown word for word."""
    answer: Answer = None
    own_figures: OwnFigures = []


worker = Worker("checklist_clerk", "Knows the rules for registering crop varieties")


async def checklist(request: Request, ctx: Context) -> Checklist:
    """The application form, the documents to attach, and the cultivation points."""
    records, _ = await load_records(ctx)
    record, rules, language = records[request.variety], await load_rules(ctx), ctx.language
    crop = record.text("crop")
    cultivation = rules.cultivation
    notes = [] if "rules" in ctx.file_names else [localize(_SAMPLE_RULES, language)]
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
        notice=localize(rules.notice, language) or None,
    )


add_agent(worker, checklist, examples.CHECKLIST + examples.DOSSIER)
