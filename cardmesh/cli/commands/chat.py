"""`chat`: one conversation with a team."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from typer import Option

from cardmesh import cards
from cardmesh import v1 as pb
from cardmesh.cli import following, options, terminal
from cardmesh.cli.connection import Connection, Target
from cardmesh.cli.exits import BadInput
from cardmesh.cli.views import waits, words
from cardmesh.cli.views.answer import AnswerView
from cardmesh.cli.views.progress import Progress
from cardmesh.client.requests import RunOptions
from cardmesh.errors import CardmeshError

_HELP = (
    "/feedback TEXT shapes later answers, /file NAME=PATH attaches a file, /quit or Ctrl-D ends."
)


def chat(
    team: options.Team,
    file: options.MeshPath = None,
    address: options.Address = None,
    inputs: options.Inputs = None,
    files: options.Files = None,
    conversation: Annotated[str, Option(metavar="ID", help="Continue this conversation.")] = "",
    user: options.User = "",
    today: options.Today = "",
    timezone: options.Timezone = "",
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show decisions and tasks.")] = False,
) -> None:
    """Talk with a team. Each line is a run, and the runs remember each other.

    Answers appear as they are written. Ctrl-C cancels an answer.
    """
    every_turn: RunOptions = {
        "input": options.input_values(inputs),
        "conversation_id": conversation or f"chat-{uuid.uuid4().hex[:12]}",
        "user": user,
        "today": options.iso_date("--today", today),
        "timezone": timezone,
        "wait": False,
    }
    options.file_paths(files)
    with Target(file, address).for_team(team) as connection:
        terminal.note(f"Conversation {every_turn['conversation_id']}. {_HELP}")
        session = _Chat(connection, team, every_turn, files or [], verbose)
        for line in _lines():
            if line in ("/quit", "/exit"):
                return
            try:
                session.take(line)
            except KeyboardInterrupt:
                if not terminal.is_interactive():
                    raise
            except CardmeshError as error:
                if error.reason == "UNKNOWN_TEAM" or not terminal.is_interactive():
                    raise
                terminal.error(str(error))


def _lines() -> Iterator[str]:
    if not terminal.is_interactive():
        yield from filter(None, map(str.strip, sys.stdin))
        return
    with suppress(ImportError):
        import readline  # noqa: F401  (it gives `input` history and editing)
    while True:
        try:
            line = input("\n> ") if sys.stdout.isatty() else terminal.ask("\n> ")
        except EOFError:
            line = None
        if line is None:
            terminal.tell()
            return
        if line.strip():
            yield line.strip()


class _Chat:
    def __init__(
        self, connection: Connection, team: str, turn: RunOptions, files: list[str], verbose: bool
    ) -> None:
        self._connection = connection
        self._client = connection.client
        self._team = team
        self._every_turn = turn
        self._unsent_files = files
        self._verbose = verbose
        self._last_id = ""

    def take(self, line: str) -> None:
        command, _, rest = line.partition(" ")
        if command == "/feedback":
            if not (self._last_id and rest.strip()):
                raise BadInput("after an answer, write it like /feedback shorter")
            self._client.call(pb.CreateFeedbackRequest(request_id=self._last_id, text=rest.strip()))
            terminal.note("Noted for later answers.")
        elif command == "/file":
            options.file_paths([rest.strip()])
            self._unsent_files.append(rest.strip())
            terminal.note("It goes with your next message.")
        elif command.startswith("/") and command[1:].isalpha():
            terminal.note(_HELP)
        else:
            self._say(line)

    def _say(self, message: str) -> None:
        request = self._every_turn.copy()
        files, self._unsent_files = self._unsent_files, []
        request |= {"request_id": uuid.uuid4().hex, "files": options.file_paths(files)}
        with following.cancelled_by_ctrl_c(self._client, request["request_id"]):
            run = self._client.run(self._team, message, **request)
            self._last_id = run.request_id
            answer = AnswerView()
            run = self._stream(run, answer, after=0)
            # The next message answers a question, but never grants an approval.
            while _awaits_approval(run) and terminal.is_interactive():
                if not (resumed := following.settle(self._client, run)):
                    break
                run = self._stream(resumed, answer, after=run.last_event)
        answer.finish(run)
        self._close(run)

    def _stream(self, run: pb.Run, answer: AnswerView, after: int) -> pb.Run:
        on_event = Progress(run).show if self._verbose else lambda _: None
        return following.follow(self._client, run, answer, on_event, after)

    def _close(self, run: pb.Run) -> None:
        following.save_files(self._client, run, None)
        following.print_troubles(run)
        if _awaits_approval(run):
            waits.show_how_to_resume(self._connection, run)
        elif run.waits:
            question = run.waits[0].question
            terminal.say()
            terminal.say(question.text)
            for choice in waits.unnamed_choices(question):
                terminal.say(f"  - {choice}")
        if self._verbose:
            terminal.tell(f"Run {run.request_id} ", words.state(cards.run_state_name(run.state)))


def _awaits_approval(run: pb.Run) -> bool:
    return any(wait.kind != pb.WAIT_KIND_QUESTION for wait in run.waits)
