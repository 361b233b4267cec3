"""Which facts go in which section, and the sections that code always writes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT
from cardmesh.errors import clip
from cardmesh.schema import payloads
from cardmesh.schema.facts import Fact, facts_of
from cardmesh.text.causes import cause_in
from cardmesh.text.markdown import escape

from ..facts.conflicts import Conflict
from ..facts.outline import Node
from ..facts.results import Result
from ..wording import say
from .detail import Detail
from .layout import Template, table
from .page import Page, join, leaf_page, value_page

_MAX_NOTICES = 200
_MAX_NAMED = 20
_GAP_PHRASES = {
    pb.TASK_STATE_FAILED: "failed",
    pb.TASK_STATE_SKIPPED: "skipped",
    pb.TASK_STATE_CANCELLED: "cancelled",
    pb.TASK_STATE_DEGRADED: "degraded",
}


@dataclass
class Section:
    """A section of results. Its id depends on the request alone, never on a model."""

    id: str
    title: str
    parts: list[tuple[Result, Node]] = field(default_factory=list)

    def page(self, template: Template, stated: Callable[[Node], bool]) -> Page:
        """The section by the template, less the leaves that are already `stated`."""
        results = [result for result, _ in self.parts]
        repeats = Counter(result.skill for result in results)
        blocks: list[Page | str] = []
        seen: set[object] = set()
        for result, whole in self.parts:
            node = _unstated(whole, stated)
            if node and repeats[result.skill] > 1:
                level = "###" if self.title else "##"
                blocks.append(f"{level} " + name_of(result, results, template.language))
            elif node and node.kind == "object":
                # Results often repeat what they are about, and once is enough.
                fresh = tuple(child for child in node.children if reading_of(child) not in seen)
                seen.update(reading_of(child) for child in fresh if child.kind == "leaf")
                node = replace(node, children=fresh) if fresh else None
            if node:
                blocks.append(template.render(node))
            if template.detail is Detail.FULL:
                source = say("source", template.language, *result.skill, result.task.task_id)
                blocks.append(f"*{escape(source)}*")
        body = join("\n\n", blocks)
        return body and join("\n\n", [self.title and f"## {escape(self.title)}", body])


def arrange(results: Sequence[Result], style: pb.ReportStyle, detail: Detail) -> list[Section]:
    """The team's sections that have facts, then one for each skill with facts left over."""
    planned = {plan.id: Section(f"section:{plan.id}", plan.title) for plan in style.sections}
    others: dict[tuple[str, str], Section] = {}
    for result in results:
        top = result.top
        if top and detail is Detail.BRIEF:
            top = top.keeping(lambda fact: fact.mark.key) or top
        if top is None:
            continue
        home = next((p.id for p in style.sections if result.task.assignee in p.workers), None)
        places = {
            id(leaf.fact): leaf.fact.mark.section if leaf.fact.mark.section in planned else home
            for leaf in top.leaves()
        }
        for place in dict.fromkeys(places.values()):
            if place is None:
                name = "results:{}:{}".format(*result.skill)
                section = others.setdefault(result.skill, Section(name, result.title))
            else:
                section = planned[place]
            if part := top.keeping(_is_at(places, place)):
                section.parts.append((result, part))
    sections = [section for section in (*planned.values(), *others.values()) if section.parts]
    if len(sections) == 1 and others:
        sections[0].title = ""
    return sections


def opening(results: Sequence[Result], title: str, unread: str, language: str) -> Page:
    """What goes above even the answer: the title, key notices, and the words that nothing read."""
    urgent = _quotes([f for r in results for f in r.notices if f.mark.key], language)
    return join("\n\n", [title and f"# {escape(title)}", urgent, unread and f"> {escape(unread)}"])


def notices(results: Sequence[Result], language: str, answer: str = "") -> Page:
    """Those that are neither in the opening nor, word for word, in the answer."""
    facts = [fact for result in results for fact in result.notices]
    shown = {
        f.text for f in facts if f.mark.key or (_is_worded(f) and value_page(f).text in answer)
    }
    return _quotes([fact for fact in facts if fact.text not in shown], language)


def _quotes(facts: Sequence[Fact], language: str) -> Page:
    distinct: dict[str, Fact] = {}
    for fact in facts:
        distinct.setdefault(fact.text.strip() if _is_worded(fact) else repr(fact), fact)
    blocks: list[Page | str] = []
    for fact in list(distinct.values())[:_MAX_NOTICES]:
        label = "" if _is_worded(fact) else escape(fact.label) + say("colon", language)
        blocks.append(f"> {label}" + value_page(fact, newline="\n>\n> "))
    if len(distinct) > _MAX_NOTICES:
        blocks.append(f"> *{say('more', language, len(distinct) - _MAX_NOTICES)}*")
    return join("\n\n", blocks)


def closing(
    results: Sequence[Result], conflicts: Sequence[Conflict], gaps: Sequence[str], language: str
) -> Iterator[tuple[str, Page]]:
    """The conflicts, the files and whatever is missing, each with its section's id."""
    files = [f.name or f.filename for result in results for f in result.task.result.artifacts]
    bodies = {
        "conflicts": _side_by_side(conflicts, language) if conflicts else Page(),
        "files": _bullets(files),
        "gaps": _bullets([*_task_gaps(results, language), *gaps]),
    }
    for name, body in bodies.items():
        if body:
            yield name, f"## {say(name, language)}\n\n" + body


def silent(results: Sequence[Result], language: str) -> Page:
    """A line for each task that succeeded and has nothing to show, so that none is passed over."""
    names = [
        result.name
        for result in results
        if result.task.state == pb.TASK_STATE_SUCCEEDED
        and not (result.top or result.notices or result.unreadable or result.task.result.artifacts)
    ]
    listed = say("comma", language).join(dict.fromkeys(names))
    return Page(escape(say("empty", language, listed)) if names else "")


def _is_at(places: dict[int, str | None], place: str | None) -> Callable[[Fact], bool]:
    return lambda fact: places[id(fact)] == place


def _is_worded(fact: Fact) -> bool:
    return isinstance(fact.value, str) or bool(fact.mark.values)


def reading_of(node: Node) -> object:
    return node.label, tuple((fact.text, fact.unit) for fact in node.facts)


def _unstated(node: Node, stated: Callable[[Node], bool]) -> Node | None:
    """What is left to say. A list or table stays whole, or it would read as shorter than it is."""
    if not node.more and all(stated(leaf) for leaf in node.leaves()):
        return None
    if node.kind == "list":  # But a passage is not given twice.
        return replace(
            node, children=tuple(c for c in node.children if not (c.is_prose and stated(c)))
        )
    if node.kind == "leaf":
        return node
    left = (_unstated(child, stated) for child in node.children)
    return replace(node, children=tuple(child for child in left if child))


def name_of(result: Result, among: Sequence[Result], language: str) -> Page:
    """What tells a result from others of its skill: its name, its input, or its number."""
    alike = [each for each in among if each.skill == result.skill]
    for name in (_own_name, _by_input) if len(alike) <= _MAX_NAMED else ():
        names = [name(each, alike, language) for each in alike]
        if all(names) and len({each.text for each in names}) == len(alike):
            return name(result, alike, language)
    number = next(n for n, each in enumerate(alike, 1) if each is result)
    return Page(f"{escape(result.title)} {number}")


def _own_name(result: Result, _: Sequence[Result], language: str) -> Page:
    leaves = [node for node in result.top.children if node.kind == "leaf"] if result.top else []
    names = (n for n in leaves if len(n.facts) > 1 or any(n.names(other.fact) for other in leaves))
    return join(say("comma", language), [leaf_page(leaf, language) for leaf in names])


def _by_input(result: Result, alike: Sequence[Result], language: str) -> Page:
    shared = set.intersection(*({*_input_values(each).items()} for each in alike))
    own = [text for place, text in _input_values(result).items() if (place, text) not in shared]
    return Page(escape(clip(say("comma", language).join(own), 80)))


def _input_values(result: Result) -> dict[str, str]:
    with suppress(ValueError):  # It may have been cut short.
        return {fact.pointer: fact.text for fact in facts_of(payloads.loads(result.shown_input))}
    return {}


def _bullets(lines: Sequence[str]) -> Page:
    return join("\n", [f"- {escape(line)}" for line in dict.fromkeys(lines) if line.strip()])


def _side_by_side(conflicts: Sequence[Conflict], language: str) -> Page:
    rows = [
        [Page(escape(conflict.subject(language))), value_page(fact), Page(escape(result.source))]
        for conflict in conflicts
        for result, fact in conflict.sides
    ]
    return table([say(word, language) for word in ("item", "value", "from")], ["---"] * 3, rows)


def _task_gaps(results: Sequence[Result], language: str) -> Iterator[str]:
    # A worker's name tells nothing where a plan has several tasks for it.
    tasks = Counter(result.name for result in results)
    names = {r.task.task_id: r.name if tasks[r.name] == 1 else r.source for r in results}
    short = (result.task for result in results if result.task.state not in STATES_WITH_RESULT)
    lost = {task.task_id: names[task.task_id] for task in short}
    colon = say("colon", language)
    for result in results:
        task = result.task
        if result.unreadable:
            yield (
                say("unreadable", language, result.name)
                + colon
                + cause_in(language, "", result.unreadable)
            )
        if task.state == pb.TASK_STATE_SUCCEEDED:
            continue
        error = task.result.error
        cause = cause_in(language, error.code, error.message)
        if error.code == "INVALID_RESULT":  # The cause quotes what was refused.
            cause = say("invalid", language)
        needed = [lost[other] for other in task.plan.depends_on if other in lost]
        if needed and (task.state == pb.TASK_STATE_SKIPPED or not cause):
            cause = say("needs", language, say("comma", language).join(needed))
        what = say(_GAP_PHRASES.get(task.state, "unfinished"), language, names[task.task_id])
        yield what + colon + cause if cause else what
