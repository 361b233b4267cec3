"""The worker that gives the verdict on distinctness, uniformity and stability (DUS)."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker, localize

from . import examples
from .records import VARIETY, Answer, Notes, OwnFigures, Request, load_records
from .specialist import Response, add_agent
from .verdicts import LABELS, MARKS, VARIATION, Overall, Verdict, overall, verdicts_of

_NOTES = {
    "cells": {"en": "{test}: the record says {cells}.", "zh": "{test}：记录原文为{cells}。"},
    "blank": {"en": "(blank)", "zh": "（空白）"},
}
_NO_PASS = {
    "failed": {
        "en": "On these records {} does not meet the DUS requirements.",
        "zh": "按现有记录，{}不符合 DUS 要求。",
    },
    "incomplete": {
        "en": "{} has not yet passed DUS testing as a whole, because its record is incomplete.",
        "zh": "{}的 DUS 记录尚不完整，整体还不能视为通过。",
    },
}


class Examination(BaseModel):
    variety: Annotated[str, Mark(VARIETY)]
    distinctness: Annotated[Verdict, MARKS["distinctness"]]
    uniformity: Annotated[Verdict, MARKS["uniformity"]]
    stability: Annotated[Verdict, MARKS["stability"]]
    variation_percent: Annotated[int | float | None, Mark(VARIATION, "%", key=True)]
    overall: Annotated[Overall, MARKS["overall"]]
    notes: Notes
    notice: Annotated[str | None, Mark({"en": "Notice", "zh": "提示"}, notice=True)] = None
    """Any verdict but a pass, in code's words: no check can catch every way to say "it passed"."""
    answer: Answer = None
    own_figures: OwnFigures = []


class Opinion(Response):
    """Your response, with the overall verdict on which its answer rests."""

    overall: Overall


worker = Worker("dus_examiner", "Judges the DUS test results of crop varieties")


async def examine(request: Request, ctx: Context) -> Examination:
    """The DUS verdict: whether a variety passed on distinctness, uniformity and stability."""
    records, file_notes = await load_records(ctx)
    record = records[request.variety]
    verdicts = verdicts_of(record.results)
    conclusion = overall(verdicts.values())

    notes = [
        _quote(LABELS[test], record.results[test], ctx.language)
        for test, verdict in verdicts.items()
        if verdict in ("failed", "unclear")
    ]
    variation = record.number("variation_percent")
    if variation is None and (written := record.text("variation_percent")):
        notes.append(_quote(VARIATION, [written], ctx.language))
    return Examination(
        variety=record.name,
        distinctness=verdicts["distinctness"],
        uniformity=verdicts["uniformity"],
        stability=verdicts["stability"],
        variation_percent=variation,
        overall=conclusion,
        notes=notes + file_notes,
        notice=localize(_NO_PASS.get(conclusion), ctx.language).format(record.name) or None,
    )


def _quote(label: dict[str, str], cells: list[str], language: str) -> str:
    blank = localize(_NOTES["blank"], language)
    quoted = " / ".join(f"“{cell}”" if cell else blank for cell in cells)
    return localize(_NOTES["cells"], language).format(test=localize(label, language), cells=quoted)


add_agent(worker, examine, examples.DUS + examples.DOSSIER, Opinion)
