"""Putting a wait to a person: as a prompt on a terminal, and as a line to paste elsewhere."""

from collections import Counter

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import terminal
from cardmesh.cli.connection import Connection
from cardmesh.cli.views import words
from cardmesh.client.requests import ResumeOptions


def describe(run: pb.Run, wait: pb.Wait) -> None:
    kind = cards.enum_name(pb.WaitKind, wait.kind)
    alike = next(group for group in _grouped(run) if wait in group)
    task_ids = ", ".join(each.task_id for each in alike if each.task_id)
    about = f" ({task_ids})" if task_ids else ""
    terminal.tell(("? ", "yellow"), (wait.question.text or f"Waiting for {kind}", "bold"), about)
    for choice in unnamed_choices(wait.question):
        terminal.tell(f"  - {choice}")
    if wait.input_json:
        terminal.tell(f"  input: {wait.input_json}")
    if wait.kind == pb.WAIT_KIND_PLAN_APPROVAL and not wait.child_wait_id:
        for task in run.tasks:
            if task.state == pb.TASK_STATE_PENDING and not (task.replaced or task.part_of):
                after = ", ".join(task.plan.depends_on)
                details = words.joined(
                    task.plan.description,
                    task.plan.input_json,
                    *(f"{name} from {at}" for name, at in sorted(task.plan.input_from.items())),
                    after and f"after {after}",
                    *words.flow_of(task.plan),
                )
                terminal.tell(f"  {task.task_id} {words.skill_of(task)} ", (details, "dim"))


def unnamed_choices(question: pb.Question) -> list[str]:
    """The choices to list, unless the question already names them all."""
    choices = list(question.choices)
    return [] if all(c.casefold() in question.text.casefold() for c in choices) else choices


def show_how_to_resume(connection: Connection, run: pb.Run) -> None:
    groups = _grouped(run)
    for wait, *_ in groups:
        describe(run, wait)
        which = ["--wait-id", wait.wait_id] if len(groups) > 1 else []
        for response in _responses(wait):
            line = connection.command("resume", run.request_id, *which, *response)
            terminal.tell("  ", (line, "cyan"))


def prompt(run: pb.Run, wait: pb.Wait) -> ResumeOptions | None:
    """The person's response, or None if they leave it for later with Ctrl-D."""
    describe(run, wait)
    if wait.kind == pb.WAIT_KIND_QUESTION:
        while (answer := terminal.ask("> ")) == "":
            pass
        return None if answer is None else {"answer": answer}
    question = "Run it again?" if wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME else "Approve?"
    while (answer := terminal.ask(f"{question} [yes/no/later] ")) is not None:
        match answer.lower():
            case "y" | "yes" | "是":
                return {"approve": True}
            case "n" | "no" | "否":
                return {"reject": terminal.ask("Why not? ") or ""}
            case "l" | "later":
                break
    return None


def _grouped(run: pb.Run) -> list[list[pb.Wait]]:
    """The open waits, by the response that settles them.

    The supervisor gives one answer to every skill that asks the very same question. Two tasks of
    one skill are about different things, so each keeps its own.
    """
    skills = {task.task_id: words.skill_of(task) for task in run.tasks}
    asked: Counter[tuple[bytes, str]] = Counter()
    groups: dict[object, list[pb.Wait]] = {}
    for wait in run.waits:
        key: object = wait.wait_id
        if wait.kind == pb.WAIT_KIND_QUESTION and not wait.child_wait_id:
            question, skill = wait.question.SerializeToString(), skills.get(wait.task_id, "")
            asked[question, skill] += 1
            key = question, asked[question, skill]
        groups.setdefault(key, []).append(wait)
    return list(groups.values())


def _responses(wait: pb.Wait) -> list[list[str]]:
    if wait.kind == pb.WAIT_KIND_QUESTION:
        return [["--answer", "ANSWER"]]
    responses = [["--approve"], ["--reject"]]
    if wait.kind == pb.WAIT_KIND_PLAN_APPROVAL:
        responses.append(["--plan", "EDITED.json"])
    if wait.kind == pb.WAIT_KIND_TASK_APPROVAL and "edit" in (wait.responses or ["edit"]):
        responses.append(["--approve", "--input", "KEY=VALUE"])
    if wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME:
        responses.append(["--result", "RESULT.json"])
    return responses
