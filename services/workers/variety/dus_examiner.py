"""The worker that gives the verdict on distinctness, uniformity and stability (DUS)."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Mark, Worker, localize

from . import examples
from .records import VARIETY, Notes, Request, find_record, variety_names
from .verdicts import Overall, Verdict, overall, verdict_of

_LABELS = {
    "distinctness": {"en": "Distinctness", "zh": "特异性"},
    "uniformity": {"en": "Uniformity", "zh": "一致性"},
    "stability": {"en": "Stability", "zh": "稳定性"},
    "overall": {"en": "Overall DUS verdict", "zh": "DUS 总体结论"},
}
_VERDICTS = {
    "passed": {"en": "passed", "zh": "通过"},
    "failed": {"en": "failed", "zh": "未通过"},
    "unclear": {"en": "unclear", "zh": "结果不明确"},
    "missing": {"en": "no result", "zh": "缺少结果"},
    "incomplete": {"en": "incomplete", "zh": "尚不能判定"},
}
_MARKS = {test: Mark(label, values=_VERDICTS, key=True) for test, label in _LABELS.items()}
_NOTES = {
    "cells": {"en": "{test}: the record says {cells}.", "zh": "{test}：记录原文为{cells}。"},
    "blank": {"en": "(blank)", "zh": "（空白）"},
    "failed": {
        "en": "On these records the variety does not meet the DUS requirements.",
        "zh": "按现有记录，该品种不符合 DUS 要求。",
    },
    "incomplete": {
        "en": "A missing or unclear result is never a pass. Complete the record before applying.",
        "zh": "结果缺失或不明确的项目不能视为通过，请补齐后再申报。",
    },
}
_VARIATION = {"en": "Coefficient of variation", "zh": "变异系数"}


class Examination(BaseModel):
    variety: Annotated[str, Mark(VARIETY)]
    distinctness: Annotated[Verdict, _MARKS["distinctness"]]
    uniformity: Annotated[Verdict, _MARKS["uniformity"]]
    stability: Annotated[Verdict, _MARKS["stability"]]
    variation_percent: Annotated[int | float | None, Mark(_VARIATION, "%", key=True)]
    overall: Annotated[Overall, _MARKS["overall"]]
    notes: Notes


worker = Worker("dus_examiner", "Judges the DUS test results of crop varieties")


@worker.skill(examples=examples.DUS + examples.DOSSIER, names={"variety": variety_names})
async def examine(request: Request, ctx: Context) -> Examination:
    """The DUS verdict: whether a variety passed on distinctness, uniformity and stability."""
    record, file_notes = await find_record(request.variety, ctx)
    results = {test: record.results.get(test, []) for test in _LABELS}
    verdicts = {test: verdict_of(cells, test) for test, cells in results.items()}
    # The file's own conclusion can stand in the way of a pass, but never make one.
    if not any(results["overall"]):
        del verdicts["overall"]
    conclusion = overall(verdicts.values())

    notes = [
        _quote(_LABELS[test], results[test], ctx.language)
        for test, verdict in verdicts.items()
        if verdict in ("failed", "unclear")
    ]
    variation = record.number("variation_percent")
    if variation is None and (written := record.text("variation_percent")):
        notes.append(_quote(_VARIATION, [written], ctx.language))
    if conclusion != "passed":
        notes.append(localize(_NOTES[conclusion], ctx.language))
    return Examination(
        variety=record.name,
        distinctness=verdicts["distinctness"],
        uniformity=verdicts["uniformity"],
        stability=verdicts["stability"],
        variation_percent=variation,
        overall=conclusion,
        notes=notes + file_notes,
    )


def _quote(label: dict[str, str], cells: list[str], language: str) -> str:
    blank = localize(_NOTES["blank"], language)
    quoted = " / ".join(f"“{cell}”" if cell else blank for cell in cells)
    return localize(_NOTES["cells"], language).format(test=localize(label, language), cells=quoted)
