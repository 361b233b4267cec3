"""The worker that finds the categories whose sales or stock swing abnormally."""

from pydantic import BaseModel

from cardmesh import Context, Invalid, Worker

from .constraints import check_weekly
from .examples import EXAMPLES
from .outliers import MIN_SLOTS, Outlier, find_outliers
from .results import Analysis, Anomaly, WeeklySummary
from .wording import Wording

worker = Worker("analyst", "Finds abnormal swings in weekly sales and stock, and explains them.")

_LISTED = 10


class Weeks(BaseModel):
    weekly: WeeklySummary


def _check(analysis: Analysis, given: Weeks, ctx: Context) -> None:
    check_weekly(given.weekly, ctx)
    full = {row.week for row in given.weekly.rows() if not row.partial}
    for anomaly in analysis.anomalies:
        if anomaly.week not in full:
            raise Invalid(f"{anomaly.week} does not start a full period, so it is no anomaly")


@worker.skill(examples=EXAMPLES["find_anomalies"], validator=_check)
def find_anomalies(given: Weeks, ctx: Context) -> Analysis:
    """Finds the days, weeks or months in which a category's queried sales or stock spiked or
    dropped abnormally. It needs five, so group a query of a month or less by `day`."""
    focus, rows = given.weekly.background.focus, given.weekly.rows()
    say = Wording(ctx.language).about(focus.grain, focus.measure)
    full = [position for position, row in enumerate(rows) if not row.partial]
    if len(full) < MIN_SLOTS:
        remark = say("too_short", needed=MIN_SLOTS, n=len(full))
        return Analysis(anomaly_count=None, anomalies=[], explanations=[], remarks=[remark])

    found: list[tuple[str, Outlier]] = []
    remarks, judged = [say("long_tail", n=focus.untracked)] if focus.untracked else [], 0
    for subject, series in given.weekly.series.items():
        measure = focus.measure if subject == "sales" else subject
        outliers, unjudged = find_outliers(
            {name: [values[n] for n in full] for name, values in series.categories.items()},
            [series.total[n] for n in full],
        )
        found += [(measure, outlier) for outlier in outliers]
        judged += len(series.categories) - len(unjudged)
        if unjudged:
            remarks.append(say.about(focus.grain, measure)("unjudged", n=len(unjudged)))
    anomalies = [
        Anomaly(
            category=name,
            week=rows[full[seen.position]].week,
            measure=measure,
            actual=round(seen.actual, 2),
            usual=round(seen.usual, 2),
            change=round(100 * (seen.actual / seen.usual - 1)),
            score=round(score, 1),
        )
        for measure, (name, seen, score, _) in sorted(found, key=lambda each: -each[1].share)
    ]
    if len(anomalies) > _LISTED:
        remarks.append(say("largest_listed", kept=_LISTED, n=len(anomalies)))
    listed = sorted(anomalies[:_LISTED], key=lambda anomaly: anomaly.measure == "stock")
    return Analysis(
        anomaly_count=len(anomalies) if judged else None,
        anomalies=listed,
        explanations=[_explain(anomaly, anomalies, say) for anomaly in listed],
        remarks=remarks,
    )


def _explain(anomaly: Anomaly, anomalies: list[Anomaly], say: Wording) -> str:
    figures = say.about(say.grain, anomaly.measure)(
        "above" if anomaly.change > 0 else "below",
        category=anomaly.category,
        when=say.when(anomaly.week),
        actual=anomaly.actual,
        usual=anomaly.usual,
        change=abs(anomaly.change),
    )
    together = [
        say.about(say.grain, other.measure)("also_abnormal")
        for other in anomalies
        if other is not anomaly and (other.category, other.week) == (anomaly.category, anomaly.week)
    ]
    return say.sentences(figures, *together)
