"""Putting a wait to a person: as a prompt on a terminal, and as a line to paste elsewhere."""

from cardmesh import v1 as pb
from cardmesh.cli import terminal
from cardmesh.cli.connection import Connection
from cardmesh.cli.views import words
from cardmesh.client.requests import ResumeOptions


def describe(run: pb.Run, wait: pb.Wait) -> None:
    kind = words.enum_name(pb.WaitKind, wait.kind)
    about = f" ({wait.task_id})" if wait.task_id else ""
    terminal.tell(("? ", "yellow"), (wait.question.text or f"Waiting for {kind}", "bold"), about)
    for choice in unnamed_choices(wait.question):
        terminal.tell(f"  - {choice}")
    if wait.input_json:
        terminal.tell(f"  input: {wait.input_json}")
    if wait.kind == pb.WAIT_KIND_PLAN_APPROVAL:
        for task in run.tasks:
            if task.state == pb.TASK_STATE_PENDING and not task.replaced:
                after = ", ".join(task.plan.depends_on)
                details = words.joined(
                    task.plan.description, task.plan.input_json, after and f"after {after}"
                )
                terminal.tell(f"  {task.task_id} {words.skill_of(task)} ", (details, "dim"))


def unnamed_choices(question: pb.Question) -> list[str]:
    """The choices to list, unless the question already names them all."""
    choices = list(question.choices)
    return [] if all(choice in question.text for choice in choices) else choices


def show_how_to_resume(connection: Connection, run: pb.Run) -> None:
    for wait in run.waits:
        describe(run, wait)
        which = ["--wait-id", wait.wait_id] if len(run.waits) > 1 else []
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


def _responses(wait: pb.Wait) -> list[list[str]]:
    if wait.kind == pb.WAIT_KIND_QUESTION:
        return [["--answer", "ANSWER"]]
    responses = [["--approve"], ["--reject"]]
    if wait.kind == pb.WAIT_KIND_PLAN_APPROVAL:
        responses.append(["--plan", "EDITED.json"])
    if wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME:
        responses.append(["--result", "RESULT.json"])
    return responses
