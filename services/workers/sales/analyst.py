"""The worker that finds the categories whose sales or stock swing abnormally."""

from pydantic import BaseModel

from cardmesh import Context, Invalid, Worker

from .constraints import check_weekly
from .examples import EXAMPLES
from .outliers import MIN_WEEKS, Outlier, find_outliers
from .results import Analysis, Anomaly, Measure, WeeklySummary
from .wording import Wording

worker = Worker("analyst", "Finds abnormal swings in weekly sales and stock, and explains them.")

_LISTED = 10


class Weeks(BaseModel):
    weekly: WeeklySummary


def _check(analysis: Analysis, given: Weeks, ctx: Context) -> None:
    check_weekly(given.weekly, ctx)
    full = {row.week for row in given.weekly.weeks if not row.partial}
    for anomaly in analysis.anomalies:
        if anomaly.week not in full:
            raise Invalid(f"{anomaly.week} does not start a full week, so it is no anomaly")


@worker.skill(examples=EXAMPLES["find_anomalies"], validator=_check)
def find_anomalies(given: Weeks, ctx: Context) -> Analysis:
    """Finds the categories whose weekly sales or stock spiked or dropped abnormally."""
    say = Wording(ctx.language)
    weeks = given.weekly.weeks
    full = [position for position, row in enumerate(weeks) if not row.partial]
    if len(full) < MIN_WEEKS:
        notice = say("too_short", needed=MIN_WEEKS, n=len(full))
        return Analysis(anomaly_count=None, anomalies=[], explanations=[], notices=[notice])

    found: list[tuple[Measure, Outlier]] = []
    notices, judged = [], 0
    for measure, series in given.weekly.series.items():
        outliers, unjudged = find_outliers(
            {name: [values[n] for n in full] for name, values in series.categories.items()},
            [series.total[n] for n in full],
        )
        found += [(measure, outlier) for outlier in outliers]
        judged += len(series.categories) - len(unjudged)
        if unjudged:
            notices.append(say("unjudged", measure=say(measure), n=len(unjudged)))
    anomalies = [
        Anomaly(
            category=name,
            week=weeks[full[seen.position]].week,
            measure=measure,
            actual=round(seen.actual, 2),
            usual=round(seen.usual, 2),
            change=round(100 * (seen.actual / seen.usual - 1)),
            score=round(score, 1),
        )
        for measure, (name, seen, score, _) in sorted(found, key=lambda each: -each[1].share)
    ]
    if len(anomalies) > _LISTED:
        notices.append(say("largest_listed", kept=_LISTED, n=len(anomalies)))
    listed = sorted(anomalies[:_LISTED], key=lambda anomaly: anomaly.measure)
    return Analysis(
        anomaly_count=len(anomalies) if judged else None,
        anomalies=listed,
        explanations=[_explain(anomaly, anomalies, say) for anomaly in listed],
        notices=notices,
    )


def _explain(anomaly: Anomaly, anomalies: list[Anomaly], say: Wording) -> str:
    figures = say(
        "above" if anomaly.change > 0 else "below",
        category=anomaly.category,
        measure=say(anomaly.measure).lower(),
        week=anomaly.week,
        actual=anomaly.actual,
        usual=anomaly.usual,
        change=abs(anomaly.change),
    )
    together = [
        say(f"{other.measure}_abnormal")
        for other in anomalies
        if other is not anomaly and (other.category, other.week) == (anomaly.category, anomaly.week)
    ]
    return say.sentences(figures, *together)
