"""Putting a report together, section by section."""

from collections.abc import Awaitable, Callable, Sequence

from cardmesh import v1 as pb
from cardmesh.models import Model
from cardmesh.text.markdown import escape
from cardmesh.transport.threads import in_thread_unless

from .facts.conflicts import conflicts_in
from .facts.results import Result, are_small
from .template.detail import detail_of
from .template.layout import Template
from .template.page import Page, join
from .template.sections import Section, arrange, closing, opening, silent
from .wording import say
from .writer.draft import write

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
            await send(
                pb.ReportSection(id=name, content=await in_thread_unless(small, page.report))
            )

    # Notices go out before the model is asked, so that a slow model cannot hold back a warning.
    top = await in_thread_unless(
        small, opening, results, request.style.title, request.unread, language
    )
    await deliver("opening", top)

    sections = await in_thread_unless(small, arrange, results, request.style, template.detail)
    due = [section for section in sections if section.id not in request.written]
    written: dict[str, pb.Report] = {}
    if model and due:
        written = await write(model, request, results, due, template, summary)
    for section in due:
        content = written.get(section.id) or await in_thread_unless(
            small, _plain, section, template
        )
        await send(pb.ReportSection(id=section.id, content=content))

    conflicts = await in_thread_unless(small, conflicts_in, results)
    summary.conflicts.extend(conflict.message(language) for conflict in conflicts)
    has_nothing = not results and not any(request.gaps)
    await deliver(
        "empty", Page(say("nothing", language)) if has_nothing else silent(results, language)
    )
    last = await in_thread_unless(
        small, lambda: [*closing(results, conflicts, request.gaps, language)]
    )
    for name, page in last:
        await deliver(name, page)
    await deliver("reading", Page(request.reading and f"*{escape(request.reading)}*"))
    return summary


def _plain(section: Section, template: Template) -> pb.Report:
    return join("\n\n", [section.heading, section.body(template)]).report()
