"""Putting a report together: the answer first, and then its evidence, section by section."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace

from cardmesh import v1 as pb
from cardmesh.cards import piece_between
from cardmesh.models import Model
from cardmesh.schema.facts import Fact
from cardmesh.text.markdown import escape
from cardmesh.transport.threads import in_thread_unless

from .facts.conflicts import conflicts_in
from .facts.outline import Node
from .facts.results import Result, are_small, encodable, is_amount
from .template.detail import Detail, detail_of
from .template.layout import Template
from .template.lead import key_figures, reply_of
from .template.page import Page, join
from .template.sections import Section, arrange, closing, notices, opening, silent
from .wording import say
from .writer.draft import write

_KEY_FIGURES = 12
_LEAD_FIGURES = 5

Send = Callable[[pb.ComposeResponse], Awaitable[None]]


async def compose(
    request: pb.ComposeRequest, results: Sequence[Result], model: Model | None, send: Send
) -> pb.ComposeSummary:
    """Sends each section that is not yet written, in order, and says how the writing went."""
    composer, mode = _Composer(request, results, send), request.style.mode
    given = [result for result in results if result.top or result.notices]
    is_one_reply = len(given) == 1 and given[0].reply
    if (mode == "verbatim" and any(r.reply for r in given)) or (mode != "written" and is_one_reply):
        await composer.verbatim()
    else:
        await composer.written(None if mode == "verbatim" else model)
    return composer.summary


class _Composer:
    def __init__(self, request: pb.ComposeRequest, results: Sequence[Result], send: Send) -> None:
        self.summary = pb.ComposeSummary()
        self._request = request
        self._results = results
        self._send = send
        self._language = request.language
        self._small = are_small(request.tasks)
        cell_texts = {text for result in results for text in result.cell_texts}
        self._template = Template(request.language, detail_of(request.preferences), cell_texts)
        self._stated: set[object] = set()
        """The values that the report has given, each with what it is of."""
        self._streamed = ""
        self._needs_a_break = False

    async def verbatim(self) -> None:
        """With nothing else that must be said, the report is the reply and no more."""
        await self._add(
            "opening", lambda: opening(self._results, "", self._request.unread, self._language)
        )
        await self._add_replies()
        others = [result for result in self._results if not result.reply]
        replies = "\n".join(result.reply for result in self._results)
        await self._add("notices", lambda: notices(self._results, self._language, replies))
        await self._add_evidence(arrange(others, self._request.style, self._template.detail))
        await self._close(brief=True)

    async def written(self, model: Model | None) -> None:
        request, results, language = self._request, self._results, self._language
        # Warnings go out before the model is asked, so that a slow model cannot hold one back.
        title = "" if model else request.style.title
        top = await self._add("opening", lambda: opening(results, title, request.unread, language))
        sections = await in_thread_unless(
            self._small, arrange, results, request.style, Detail.NORMAL
        )
        answer = None
        if model and sections and "answer" not in request.written:
            prefix = top.report().markdown if top else ""
            answer = await write(
                model, request, results, sections, lambda t: self._stream(prefix + t), self.summary
            )
            await self._stream(prefix + (answer.page.text if answer else ""))
        if answer:
            report = answer.page.report(pb.MAKER_MODEL)
            report.commentary.extend(pb.TextRange(start=a, end=b) for a, b in answer.commentary)
            await self._deliver("answer", report)
            self._note_stated(answer.page)
        is_complete = answer is not None and not answer.evidence
        if request.style.title and not (title or answer):
            await self._add_title()
        if not answer and any(result.reply for result in results):
            await self._add_replies()
        self._stated.update(_meaning(f) for r in results for f in r.facts() if f.mark.reply)
        # A team's own sections make a document, which the template keeps whole under a short lead.
        is_document = request.style.sections and len(sections) > 1 and not answer
        is_document = is_document and self._template.detail != Detail.BRIEF
        most = 0 if is_complete else _LEAD_FIGURES if is_document else _KEY_FIGURES
        figures = await self._add(
            "figures", lambda: key_figures(results, self._template, self._states, most)
        )
        self._note_stated(Page() if is_document else figures)
        said = "\n".join([answer.page.text, *answer.told]) if answer else ""
        await self._add("notices", lambda: notices(results, language, said))
        if request.style.title and answer and not is_complete:
            await self._add_title()
        if self._template.detail is Detail.BRIEF:
            sections = arrange(results, request.style, Detail.BRIEF)
        if answer and self._template.detail is not Detail.FULL:
            sections = [s for s in sections if s.id in {each.id for each in answer.evidence}]
            self._template = replace(self._template, detail=Detail.EVIDENCE)
        await self._add_evidence(sections)
        await self._close(brief=is_complete)
        await self._add("notes", lambda: _in_italics([*(answer.notes if answer else ())]))
        await self._add("reading", lambda: _in_italics([request.reading]))

    async def _add_title(self) -> None:
        await self._add("title", lambda: Page(f"# {escape(self._request.style.title)}"))

    async def _add_replies(self) -> None:
        for number, result in enumerate(each for each in self._results if each.reply):
            report = await in_thread_unless(self._small, reply_of, result, self._request)
            await self._deliver(f"answer:{number + 1}" if number else "answer", report)
            self._needs_a_break = True

    async def _add_evidence(self, sections: Iterable[Section]) -> None:
        for section in sections:
            await self._add(section.id, lambda: section.page(self._template, self._states))  # noqa: B023

    async def _close(self, *, brief: bool) -> None:
        results, gaps, language = self._results, self._request.gaps, self._language
        conflicts = await in_thread_unless(self._small, conflicts_in, results)
        self.summary.conflicts.extend(conflict.message(language) for conflict in conflicts)
        if not results and not any(gaps):
            await self._add("empty", lambda: Page(say("nothing", language)))
        elif not brief:
            await self._add("empty", lambda: silent(results, language))
        for name, page in closing(results, conflicts, gaps, language):
            if not (brief and name == "files"):
                await self._add(name, lambda: page)  # noqa: B023

    async def _add(self, name: str, make: Callable[[], Page]) -> Page:
        if page := await in_thread_unless(self._small, make):
            await self._deliver(name, await in_thread_unless(self._small, page.report))
        return page

    async def _deliver(self, name: str, content: pb.Report) -> None:
        sections = [pb.ReportSection(id=name, content=content)]
        if self._needs_a_break:  # A reply is kept to the character, so it brings none of its own.
            sections.insert(0, pb.ReportSection(id=f"break:{name}", content=Page().report()))
        self._needs_a_break = False
        for section in sections:
            if section.id not in self._request.written:
                await self._send(pb.ComposeResponse(section=section))

    async def _stream(self, text: str) -> None:
        if self._request.stream and (piece := piece_between(self._streamed, encodable(text))):
            self._streamed = encodable(text)
            await self._send(pb.ComposeResponse(text=piece))

    def _note_stated(self, page: Page) -> None:
        for cite in page.cites:
            # A part of a text, or a sum that includes a number, does not give its value.
            is_whole = is_amount(cite.fact) or cite.end - cite.start >= 0.8 * len(cite.fact.text)
            if is_whole and cite.derivation in ("", "rounded", "converted"):
                self._stated.add(_meaning(cite.fact))

    def _states(self, leaf: Node) -> bool:
        return all(_meaning(fact) in self._stated for fact in leaf.facts)


def _meaning(fact: Fact) -> object:
    return fact.about, fact.label, fact.text, fact.unit


def _in_italics(lines: Sequence[str]) -> Page:
    return join("\n\n", [f"*{escape(line)}*" for line in lines if line])
