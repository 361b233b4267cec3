"""The writer: one streamed model call for the answer, and at most one to mend its sentences."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from opentelemetry import trace

from cardmesh import v1 as pb
from cardmesh.cards import error_message
from cardmesh.errors import Invalid, ModelUnavailable, clip
from cardmesh.models import Model, ModelRejected
from cardmesh.models.guard import Guarded, guard
from cardmesh.models.prompts import Prompt
from cardmesh.telemetry.metrics import Counter
from cardmesh.text.causes import cause_in

from ..facts.results import Result, is_amount
from ..template.page import Page, value_page
from ..template.sections import Section
from ..wording import say
from .answer import Answer
from .filling import Span
from .prompt import built_in, first_prompt, rewrite_prompt, rules_for
from .review import Reviewer
from .sheet import Sheet

REJECTED_SENTENCES = "cardmesh.report.rejected_sentences"

_REJECTED = Counter("rejected_sentences", "Sentences of a model that failed their checks.")
_PAUSE_SECONDS = 0.25
_SHORT_VALUE = 4

OnText = Callable[[str], Awaitable[None]]
"""Told all of the answer that has passed so far."""


class Written(NamedTuple):
    page: Page
    commentary: list[Span]
    evidence: list[Section]
    """The sections that the writer wants shown. With none, its answer is complete."""
    notes: list[str]
    """What the reader must know of how it was written."""
    told: list[str]
    """The notices that it gave in its own words, as they would have been shown."""


async def write(
    model: Model,
    request: pb.ComposeRequest,
    results: Sequence[Result],
    sections: Sequence[Section],
    on_text: OnText,
    summary: pb.ComposeSummary,
) -> Written | None:
    """None if the template must stand in. The cause then goes in `summary`."""
    writer = await asyncio.to_thread(_Writer, model, request, results, sections, on_text)
    try:
        outcome: Guarded[Written | None] = await guard(
            "report", writer.draft, writer.mend, lambda: None, tries=1
        )
        written, cause = outcome.value, outcome.degraded
    except ModelRejected as rejection:
        written, cause = None, rejection
        summary.error.CopyFrom(error_message(rejection))
    if cause is not None:
        why = cause_in(request.language, cause.reason, clip(str(cause)))
        summary.notices.append(say("template", request.language, why))
    summary.notices.extend(written.notes if written else ())
    return written


class _Writer:
    def __init__(
        self,
        model: Model,
        request: pb.ComposeRequest,
        results: Sequence[Result],
        sections: Sequence[Section],
        on_text: OnText,
    ) -> None:
        self._model = model
        self._request = request
        self._results = results
        self._sections = sections
        self._on_text = on_text
        self._span = trace.get_current_span()
        self._sheet = Sheet(sections, results)
        notices = [f.text for result in results for f in result.notices if not f.mark.sensitive]
        self._notices = list(dict.fromkeys([*notices, *request.gaps]))

    async def draft(self, _: str) -> Answer:
        text, news = "", asyncio.Event()

        def hear(so_far: str) -> None:
            nonlocal text
            text = so_far
            news.set()

        async def prompt(_: Model, room: int) -> Prompt:
            return self._prompt(room)

        call = asyncio.create_task(self._model.complete(prompt, hear))
        call.add_done_callback(lambda _: news.set())
        try:
            answer = await asyncio.to_thread(self._blank_answer)
            while not call.done():
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), _PAUSE_SECONDS)
                has_paused = not news.is_set()
                news.clear()
                await asyncio.to_thread(answer.extend, text, has_paused=has_paused)
                await self._on_text(answer.page(is_final=False)[0].text)
            whole = call.result().text  # It has lost any white space at its start.
            await asyncio.to_thread(
                answer.extend, text if text.strip() == whole else whole, is_over=True
            )
            await self._on_text(answer.page(is_final=False)[0].text)
            return answer
        finally:
            call.cancel()

    async def mend(self, answer: Answer) -> Written:
        async def prompt(_: Model, room: int) -> Prompt:
            return rewrite_prompt(self._prompt(room - 2 * len(answer.draft)), answer.draft, faults)

        faults, language = answer.faults, self._request.language
        self._span.set_attribute(REJECTED_SENTENCES, answer.left_out)
        _REJECTED.add(answer.left_out)
        cut, is_whole = self._sheet.cut, self._sheet.is_whole
        if faults:
            with suppress(Invalid, ModelUnavailable):  # Then they are left out.
                await asyncio.to_thread(answer.mend, (await self._model.complete(prompt)).text)
        page, commentary = answer.page(is_final=True)
        if not page or (answer.left_out and not page.cites):
            raise Invalid("the model's answer failed its checks")
        notes = [say("seen in part", language, *table) for table in cut[:3]]
        notes += [] if is_whole and not cut[3:] else [say("did not fit", language)]
        if count := answer.left_out:
            notes.append(say("one left out" if count == 1 else "left out", language, count))
        is_complete = answer.evidence == set() and not answer.left_out and self._is_grounded(page)
        numbers = () if is_complete else answer.evidence or range(1, len(self._sections) + 1)
        evidence = [each for number, each in enumerate(self._sections, 1) if number in numbers]
        caveats = enumerate(self._sheet.caveats, 1)
        told = [value_page(fact).text for number, fact in caveats if number in answer.told]
        return Written(page, commentary, evidence, notes, told)

    def _is_grounded(self, page: Page) -> bool:
        """An answer that states none of the results' figures may have missed them."""
        if page.cites:
            return True
        facts = [fact for result in self._results for fact in result.facts()]
        # Text that is typed in a block of code, such as lines to paste, is not cited.
        is_copied = any(len(fact.text) > _SHORT_VALUE and fact.text in page.text for fact in facts)
        return is_copied or not any(map(is_amount, facts))

    def _prompt(self, room: int) -> Prompt:
        return first_prompt(self._request, self._sheet, self._notices, room)

    def _blank_answer(self) -> Answer:
        request = self._request
        caveats = {fact.text for fact in self._sheet.caveats}
        said = [built_in("writer"), rules_for(request, self._sheet)]
        said += [text for text in self._notices if text not in caveats]
        reviewer = Reviewer(request, self._results, self._sheet)
        return Answer(reviewer, said, is_strict=request.style.strict)
