"""scale_report_agent: turns a score into a report with its band."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Context, Fail, Invalid, Mark, Worker, localize

from .alerts import Help, help_for
from .questionnaire import catalogue
from .score import Score
from .wording import both, pick

_FORMS = catalogue()
_SCREEN = both(
    "This is a screen, not a diagnosis. Only a qualified clinician can make one.",
    "这是筛查，不是诊断。诊断只能由有资质的医生作出。",
)
_ABOUT_EACH = (
    "I want to take the {}",
    "score my {}: 1, 0, 2, 1, 3, 0, 1",
    "my {} score is 8, what does it mean?",
    "我想做{}量表",
    "{}得了8分，是什么意思",
)

worker = Worker("scale_report_agent", "Gives screening questionnaires, and explains their scores")


class Scored(BaseModel):
    score: Score


class ScaleReport(BaseModel):
    band: Annotated[str, Mark(both("Band", "程度"), key=True)]
    band_range: Annotated[str, Mark(both("Scores in this band", "该程度的分数区间"))]
    maximum: Annotated[int, Mark(both("Highest possible score", "满分"))]
    screen_positive: Annotated[
        bool | None, Mark(both("At or above the screening threshold", "达到筛查界值"))
    ]
    threshold: Annotated[int | None, Mark(both("Screening threshold", "筛查界值"))] = None
    help: Help = []
    advice: Annotated[str, Mark(both("What to do", "建议"), key=True)]
    notes: Annotated[list[str], Mark(both("Notes", "说明"), notice=True)]
    """What a reader must see: that this is no diagnosis, and what a total cannot show."""
    credit: Annotated[str, Mark(both("Source", "来源"))] = ""


def _check_report(report: ScaleReport, scored: Scored, ctx: Context) -> None:
    """Raises Invalid unless the band holds the score, and the report says what it is."""
    low, high = map(int, report.band_range.split("–"))
    if not low <= scored.score.total <= high:
        raise Invalid(f"the band {report.band_range} does not hold {scored.score.total}")
    if localize(_SCREEN, ctx.language) not in report.notes:
        raise Invalid("the report must say that it is a screen and no diagnosis")


@worker.skill(
    validator=_check_report,
    examples=[
        *(example.format(name) for name in _FORMS for example in _ABOUT_EACH),
        *(f"{form.topics[0]} test" for form in _FORMS.values() if form.topics),
        "give me a depression screening questionnaire",
        "I feel anxious and worried all the time, can you screen me",
        "am I depressed? I have been feeling down and hopeless",
        "check my mental health with a self-assessment",
        "here are my answers: not at all, several days, nearly every day",
        "is a total of 15 on the scale moderate or severe",
        "I have thoughts of suicide or hurting myself",
        "I want to kill myself",
        "I am thinking of ending my life",
        "帮我做个抑郁自评问卷",
        "最近总是焦虑紧张，想测一下",
        "我是不是抑郁了，心情一直很低落",
        "做个心理健康测评",
        "我的答案是：完全不会、好几天、几乎每天，帮我计分",
        "我不想活了，有自杀的念头",
    ],
)
def report(scored: Scored, ctx: Context) -> ScaleReport:
    """Gives or scores a screening questionnaire such as PHQ-9 or GAD-7, and explains the score."""
    score, language = scored.score, ctx.language
    form = _FORMS.get(score.questionnaire)
    if form is None:
        raise Fail(f"there is no questionnaire {score.questionnaire!r}; use {', '.join(_FORMS)}")
    if score.total not in form.totals:
        raise Fail(f"a {form.name} total is from {form.totals[0]} to {form.totals[-1]}")
    band, lowest = form.band(score.total)
    messages = list(dict.fromkeys([*score.help, *help_for(ctx)]))
    notes = [alert.if_unanswered for alert in form.alerts if not (score.answers or messages)]
    advice = localize(band.advice, language)
    if messages:  # A low total must not read as "nothing to do".
        advice = pick(
            language,
            "Whatever the total, please talk to a doctor or a counsellor soon.",
            "无论总分高低，都请尽快与医生或心理咨询师谈一谈。",
        )
    return ScaleReport(
        band=localize(band.name, language),
        band_range=f"{lowest}–{band.up_to}",
        maximum=form.totals[-1],
        screen_positive=None if form.positive_from is None else score.total >= form.positive_from,
        threshold=form.positive_from,
        help=messages,
        advice=advice,
        notes=[localize(note, language) for note in (*notes, _SCREEN) if note],
        credit=localize(form.credit, language),
    )
