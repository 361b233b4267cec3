"""The writer: one model call for the whole report, under the guard."""

import asyncio
from collections.abc import Sequence
from typing import Any

from opentelemetry import trace

from cardmesh import v1 as pb
from cardmesh.cards import error_message
from cardmesh.errors import CardmeshError, Invalid, clip
from cardmesh.models import Model, ModelRejected
from cardmesh.models.meter import Meter
from cardmesh.telemetry.metrics import Counter

from ..facts.results import Result
from ..template.layout import Template
from ..template.page import join
from ..template.sections import Section
from ..wording import say
from .prompt import WriterPrompt
from .prose import Refusal
from .review import Passed, Unsupported, review

REJECTED_SENTENCES = "cardmesh.report.rejected_sentences"

_REJECTED = Counter("rejected_sentences", "Sentences of a model that were kept out of reports.")

_MAX_SECTIONS = 12
_REASONS_LENGTH = 900


class _Drafts:
    """Keeps each section from the first draft in which it passes."""

    def __init__(self, prompt: WriterPrompt) -> None:
        self.passed: dict[str, Passed] = {}
        self.refused: dict[str, Refusal] = {}
        self.rejected_sentences = 0
        self._prompt = prompt

    def take(self, draft: dict[str, Any]) -> None:
        self.refused = {}
        for key in self._prompt.sections:
            if key in self.passed:
                continue
            try:
                self.passed[key] = review(draft.get(key), key, self._prompt)
                self.rejected_sentences += self.passed[key].dropped
            except Refusal as refusal:
                self.refused[key] = refusal
                self.rejected_sentences += (
                    refusal.sentences if isinstance(refusal, Unsupported) else 1
                )
        if self.refused:
            room = _REASONS_LENGTH // len(self.refused)
            reasons = [clip(f"{key}: {refusal}", room) for key, refusal in self.refused.items()]
            kept = [f'{", ".join(self.passed)} passed; give "" there'] if self.passed else []
            raise Invalid("; ".join([*reasons, *kept]))


async def write(
    model: Model,
    request: pb.ComposeRequest,
    results: Sequence[Result],
    sections: Sequence[Section],
    template: Template,
    summary: pb.ComposeSummary,
) -> dict[str, pb.Report]:
    """The sections that the model wrote well, by id. Its cost and its faults go in `summary`."""
    prompt = await asyncio.to_thread(WriterPrompt, request, sections[:_MAX_SECTIONS], results)
    drafts = _Drafts(prompt)
    cause: CardmeshError | None
    with Meter(request.budget).running() as meter:
        try:
            outcome = await model.propose(
                "report",
                prompt.system,
                prompt.user_message,
                prompt.schema,
                lambda draft: asyncio.to_thread(drafts.take, draft),
                lambda: None,
                accepts={"type": "object"},  # One bad section must not cost the good ones.
            )
            cause = outcome.degraded
        except ModelRejected as rejection:
            cause = rejection
            summary.error.CopyFrom(error_message(rejection))
    summary.usage.CopyFrom(meter.usage)
    trace.get_current_span().set_attribute(REJECTED_SENTENCES, drafts.rejected_sentences)
    _REJECTED.add(drafts.rejected_sentences)
    if cause is not None:
        summary.notices.append(_notice(cause, prompt, drafts, template.language))
    return {
        prompt.sections[key].id: await asyncio.to_thread(
            _complete, prompt.sections[key], passed, template
        )
        for key, passed in drafts.passed.items()
    }


def _complete(section: Section, passed: Passed, template: Template) -> pb.Report:
    """The model's text, followed by whatever it left out."""
    page = join("\n\n", [section.heading, passed.page, section.body(template, passed.states)])
    report = page.report(pb.MAKER_MODEL)
    shift = len(section.heading) + 2 if section.heading else 0
    for start, end in passed.commentary:
        report.commentary.add(start=start + shift, end=end + shift)
    return report


def _notice(cause: CardmeshError, prompt: WriterPrompt, drafts: _Drafts, language: str) -> str:
    """Why the template stood in. It never quotes a draft, whose figures may be invented."""
    why = clip(str(cause))
    if isinstance(cause, Invalid):
        faults = dict.fromkeys(refusal.fault for refusal in drafts.refused.values()) or ["form"]
        listed = say("semicolon", language).join(say(f"fault: {f}", language) for f in faults)
        why = say("refused", language, listed)
    if not drafts.passed:
        return say("template", language, why)
    titles = [section.title for key, section in prompt.sections.items() if key not in drafts.passed]
    return say("template in part", language, say("comma", language).join(titles), why)
