"""`feedback`: what a user has said about reports, which shapes the voice of their later ones."""

from contextlib import closing
from typing import Annotated

import typer

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import options, terminal
from cardmesh.cli.connection import Target
from cardmesh.cli.views import words
from cardmesh.errors import CardmeshError

feedback = typer.Typer(help="Feedback on a run shapes the voice of its user's later reports.")


@feedback.command()
def add(
    request_id: options.RunId,
    text: Annotated[str, typer.Argument(metavar="TEXT", help='Such as "shorter".')],
    file: options.MeshPath = None,
    address: options.Address = None,
) -> None:
    """Store feedback on a run, and print its id."""
    with Target(file, address).for_run(request_id, drives=False) as connection:
        request = pb.CreateFeedbackRequest(request_id=request_id, text=text)
        terminal.say(connection.client.call(request).feedback.feedback_id)


@feedback.command("list")
def list_feedback(
    user: options.User = "",
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> None:
    """List a user's feedback, oldest first."""
    found: list[pb.Feedback] = []
    for connection in Target(file, address).for_records():
        found += connection.pages(pb.ListFeedbackRequest(user=user), "feedback")
    found.sort(key=lambda each: each.create_time.ToNanoseconds())
    if as_json:
        terminal.print_json({"feedback": [cards.as_dict(each) for each in found]})
        return
    for each in found:
        terminal.say(each.feedback_id, (f"  {words.moment(each.create_time)}  ", "dim"), each.text)
    if not found:
        terminal.note(
            f"{user} has given no feedback." if user else "None; for a user's, give --user."
        )


@feedback.command()
def delete(
    feedback_id: Annotated[str, typer.Argument(metavar="FEEDBACK_ID")],
    file: options.MeshPath = None,
    address: options.Address = None,
) -> None:
    """Delete a piece of feedback."""
    with closing(Target(file, address).for_records()) as connections:
        for connection in connections:
            try:
                connection.client.call(pb.DeleteFeedbackRequest(feedback_id=feedback_id))
            except CardmeshError as error:
                if error.reason != "UNKNOWN_FEEDBACK":
                    raise
            else:
                terminal.tell(f"Deleted feedback {feedback_id}")
                return
    raise CardmeshError(
        f"there is no feedback {feedback_id!r}; see `cardmesh feedback list`",
        reason="UNKNOWN_FEEDBACK",
    )
