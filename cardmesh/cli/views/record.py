"""The whole record of a run, as `cardmesh show` draws it."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

from jsonpointer import JsonPointerException, resolve_pointer
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import terminal
from cardmesh.cli.terminal import Part, say, text
from cardmesh.cli.views import folding, words
from cardmesh.cli.views.progress import decision_line
from cardmesh.errors import clip
from cardmesh.schema import payloads

_DEEPEST_INDENT = 6

Parts = Mapping[str, list[pb.Task]]


def draw(run: pb.Run, opened: Collection[str] = ()) -> None:
    say((f"Run {run.request_id} ", "bold"), words.state(cards.run_state_name(run.state)))
    terminal.draw(_facts(run))
    if run.decisions:
        _heading("Decisions and tasks")
    parts = folding.parts_by_whole(run)
    for decision in run.decisions:
        tasks = [t for t in run.tasks if t.decision == decision.number and not t.part_of]
        terminal.draw(_graph(decision, tasks, parts, opened))
    if run.waits or run.closed_waits:
        _heading("Waits")
    for wait in [*run.closed_waits, *run.waits]:
        _draw_wait(wait)
    if run.report.markdown:
        _heading(f"Report, by the {cards.maker_name(run.report.maker or pb.MAKER_TEMPLATE)}")
    elif run.output_json:
        _heading("Output")


def draw_sources(run: pb.Run, data_of: Callable[[pb.Task], Any]) -> None:
    _heading("Sources")
    if not run.report.citations:
        say("The report cites nothing.")
        return
    tasks = {task.task_id: task for task in run.tasks}
    result_of = cache(lambda task_id: data_of(tasks[task_id]))
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in ("IN THE REPORT", "TASK", "POINTER", "VALUE"):
        table.add_column(title, overflow="fold")
    calls = {call.call_id: call for task in run.tasks for call in task.result.tool_calls}
    for citation in run.report.citations:
        source, call = citation.task_id, calls.get(citation.call_id)
        if citation.call_id:
            source += f" {call.name}" if call else ""
            value = _in_call(call, citation.pointer) if call else "(in an earlier tool call)"
        else:
            try:
                value = payloads.dumps(resolve_pointer(result_of(source), citation.pointer))
            except (KeyError, JsonPointerException):
                value = "(in no task's result)"
        how = f" ({citation.derivation})" if citation.derivation else ""
        cells = citation.text, source, citation.pointer
        table.add_row(*map(text, cells), text(clip(value, 200), (how, "dim")))
    terminal.draw(table)


def _in_call(call: pb.ToolCall, pointer: str) -> str:
    try:
        return payloads.dumps(resolve_pointer(payloads.loads(call.result), pointer))
    except (ValueError, JsonPointerException):  # It is text, or was cut.
        return call.result


def _heading(title: str) -> None:
    say()
    say((title, "bold underline"))


def _facts(run: pb.Run) -> Table:
    took = words.between(run.create_time, run.finish_time)
    rows = [
        ("Team", run.team),
        ("Goal", run.goal),
        ("User", run.user),
        ("Conversation", run.conversation_id),
        ("Labels", ", ".join(f"{key}={value}" for key, value in sorted(run.labels.items()))),
        ("Parent", run.parent_request_id),
        ("Inherits from", run.inherits_from),
        ("Started", words.joined(words.moment(run.create_time), took and f"took {took}")),
        ("Usage", words.usage(run.usage)),
        ("Trace", run.trace_id),
        ("Error", run.error.code and f"{run.error.code}: {run.error.message}"),
        *(("Note", notice) for notice in run.notices),
    ]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in rows:
        if value:
            table.add_row(name, text(value))
    return table


def _graph(
    decision: pb.Decision, tasks: list[pb.Task], parts: Parts, opened: Collection[str]
) -> Tree:
    """The decision, with each of its tasks under the last one that it waits for."""
    notes = [
        decision.understanding and f"understood: {decision.understanding}",
        decision.text and f"says: {decision.text}",
        decision.fallback and f"in the model's place: {decision.fallback}",
        *(f"refused first: {rejection}" for rejection in decision.rejections),
        *(f"not covered: {part}" for part in decision.uncovered),
        words.usage(decision.usage) if decision.usage.model_calls else "",
    ]
    root = Tree(
        _label([f"{decision.number}. ", *decision_line(decision)], notes), guide_style="dim"
    )
    placed: dict[str, tuple[int, Tree]] = {}
    unplaced = {task.task_id: task for task in tasks}
    while unplaced:
        free = [t for t in unplaced.values() if unplaced.keys().isdisjoint(t.plan.depends_on)]
        for task in free or list(unplaced.values()):
            above = [placed[each] for each in task.plan.depends_on if each in placed]
            depth, parent = max(reversed(above), key=lambda place: place[0], default=(0, root))
            node = _add_task(parent, unplaced.pop(task.task_id), parts, opened)
            placed[task.task_id] = (depth + 1, node) if depth < _DEEPEST_INDENT else (depth, parent)
    return root


def _add_task(tree: Tree, task: pb.Task, parts: Parts, opened: Collection[str]) -> Tree:
    own = parts.get(task.task_id, [])
    node = tree.add(_task_label(task, own))
    if own and (task.task_id in opened or cards.whole_of(task.task_id) in opened):
        branch = node.add(text(("items" if task.plan.for_each else "rounds", "dim")))
        for part in own:
            _add_task(branch, part, parts, opened)
    return node


def _task_label(task: pb.Task, parts: list[pb.Task]) -> Text:
    state, needs = cards.task_state_name(task.state), task.plan.depends_on
    details = words.joined(
        f"after {' + '.join(needs)}" if needs and not task.part_of else "",
        folding.count_of(task, parts),
        "inherited" if task.inherited else words.between(task.start_time, task.finish_time),
        words.count(task.attempts, "attempt") if task.attempts > 1 else "",
        words.usage(task.usage) if task.usage.model_calls else "",
        "replaced" if task.replaced else "",
    )
    line: list[Part] = [
        words.sign(state),
        (f" {task.task_id}", "bold"),
        f" {words.skill_of(task)} ",
        words.state(state),
        (f" ({details})" if details else "", "dim"),
    ]
    result = task.result
    notes = [
        f"input: {clip(task.plan.input_json, 200)}"
        if len(task.plan.input_json) > 2 and not task.part_of
        else "",
        task.child_request_id and f"child run: {task.child_request_id}",
        *(
            f"called {c.name} {clip(c.arguments_json, 120)}: {clip(c.result, 80)}"
            for c in result.tool_calls
        ),
        clip(result.summary, 200),
        result.error.code and f"{result.error.code}: {result.error.message}",
        *(
            f"file: {file.name} ({words.count(file.size_bytes, 'byte')})"
            for file in result.artifacts
        ),
    ]
    return _label(line, notes)


def _label(line: list[Part], notes: list[str]) -> Text:
    return Text("\n").join([text(*line), *(text((f"  {note}", "dim")) for note in notes if note)])


def _draw_wait(wait: pb.Wait) -> None:
    kind = cards.enum_name(pb.WaitKind, wait.kind)
    about = f" for {wait.task_id}" if wait.task_id else ""
    say((wait.wait_id, "bold"), f" {kind}{about}: {wait.question.text}")
    if not wait.HasField("resolution"):
        until = f", until {words.moment(wait.expire_time)}" if wait.expire_time.seconds else ""
        say((f"  open since {words.moment(wait.open_time)}{until}", "yellow"))
        return
    ending = wait.resolution
    by = f" by {ending.decided_by}" if ending.decided_by else ""
    said = f": {told}" if (told := ending.text or ending.input_json) else ""
    say(f"  {cards.enum_name(pb.Verdict, ending.verdict)}{by} at {words.moment(ending.time)}{said}")
