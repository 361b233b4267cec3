"""The worker that writes the slide deck."""

from pydantic import BaseModel

from cardmesh import Context, Worker

from .constraints import check_weekly
from .deck_content import DeckContent
from .examples import EXAMPLES
from .results import Analysis, Deck, WeeklySummary
from .wording import Wording

worker = Worker("deck_builder", "Writes a PowerPoint deck with editable charts and tables.")

_PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"


class Findings(BaseModel):
    weekly: WeeklySummary
    analysis: Analysis


def _check(_: Deck, findings: Findings, ctx: Context) -> None:
    check_weekly(findings.weekly, ctx)


@worker.skill(examples=EXAMPLES["build_deck"], validator=_check)
def build_deck(findings: Findings, ctx: Context) -> Deck:
    """Makes a slide deck (PPT) of whatever sales were queried, over time and with anomalies."""
    slides = DeckContent(findings.weekly, findings.analysis, Wording(ctx.language)).build()
    name = f"sales-review-{findings.weekly.background.period.end}.pptx"
    ctx.sync(ctx.save(name, slides.to_bytes(), _PPTX))
    return Deck(file=name, slides=len(slides.titles), titles=slides.titles)
