"""Putting a report together, section by section."""

from collections.abc import Awaitable, Callable, Sequence

from cardmesh import v1 as pb
from cardmesh.markdown import escape
from cardmesh.models import Model
from cardmesh.threads import aside

from .conflicts import conflicts_in
from .detail import detail_of
from .page import Page, join
from .results import Result, are_small
from .sections import Section, arrange, closing, opening, silent
from .template import Template
from .wording import say
from .writer import write

Send = Callable[[pb.ReportSection], Awaitable[None]]


async def compose(
    request: pb.ComposeRequest, results: Sequence[Result], model: Model | None, send: Send
) -> pb.ComposeSummary:
    """Sends each section that is not yet written, in order, and says how the writing went."""
    language, small = request.language, are_small(request.tasks)
    template = Template(language, detail_of(request.preferences))
    summary = pb.ComposeSummary(usage=pb.Usage(cost_usd=0))

    async def deliver(name: str, page: Page) -> None:
        if page and name not in request.written:
            await send(pb.ReportSection(id=name, content=await aside(small, page.report)))

    # Notices go out before the model is asked, so that a slow model cannot hold back a warning.
    top = await aside(small, opening, results, request.style.title, request.unread, language)
    await deliver("opening", top)

    sections = await aside(small, arrange, results, request.style, template.detail)
    due = [section for section in sections if section.id not in request.written]
    written: dict[str, pb.Report] = {}
    if model and due:
        written = await write(model, request, results, due, template, summary)
    for section in due:
        content = written.get(section.id) or await aside(small, _plain, section, template)
        await send(pb.ReportSection(id=section.id, content=content))

    conflicts = await aside(small, conflicts_in, results)
    summary.conflicts.extend(conflict.message(language) for conflict in conflicts)
    has_nothing = not results and not any(request.gaps)
    await deliver(
        "empty", Page(say("nothing", language)) if has_nothing else silent(results, language)
    )
    last = await aside(small, lambda: [*closing(results, conflicts, request.gaps, language)])
    for name, page in last:
        await deliver(name, page)
    await deliver("reading", Page(request.reading and f"*{escape(request.reading)}*"))
    return summary


def _plain(section: Section, template: Template) -> pb.Report:
    return join("\n\n", [section.heading, section.body(template)]).report()
