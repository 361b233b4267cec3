"""The list of commands, and the one place where an error becomes a line and an exit status."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from cardmesh.cli.exits import Status, status_of_error
from cardmesh.errors import CardmeshError
from cardmesh.text.markdown import plain

# Each command's place under cardmesh.cli.commands, and its line in the help. No line hides it.
COMMANDS = {
    "demo": ("requests:demo", "Run a shipped team's sample request."),
    "run": ("requests:run", "Run one request."),
    "chat": ("chat:chat", "Talk with a team."),
    "teams": ("teams:teams", "List the teams and what they can do."),
    "plan": ("plans:plan", "Check a plan, and draw it as Mermaid."),
    "list": ("records:list_runs", "List runs, newest first."),
    "show": ("records:show", "Show a run's tasks, decisions, cost and report."),
    "trace": ("records:trace", "Draw a run's spans across services."),
    "watch": ("steering:watch", "Follow a run until it ends."),
    "resume": ("steering:resume", "Answer, approve or reject what a run waits for."),
    "retry": ("steering:retry", "Take up a run that fell short."),
    "cancel": ("steering:cancel", "Stop a run."),
    "delete": ("records:delete", "Delete a run or a conversation."),
    "feedback": ("feedback:feedback", "Add, list or delete feedback on reports."),
    "eval": ("evaluate:evaluate", "Measure a team on a file of cases."),
    "replay": ("replay:replay", "Rerun a finished run from its record."),
    "keys": ("keys:keys", "Create, list or revoke API keys."),
    "usage": ("usage:usage", "Total tokens and cost by tenant and team."),
    "init": ("init:init", "Start a project: a worker, a mesh file and a test."),
    "schema": ("plans:schema", "Print the JSON Schema of mesh files or plan files."),
    "call": ("call:call", "Try one skill by itself."),
    "check-worker": ("check_worker:check_worker", "Test a running worker against the contract."),
    "up": ("hosting:up", "Keep a mesh running, and restart what dies."),
    "k8s": ("k8s:k8s", "Print a mesh's Kubernetes manifests."),
    "supervisor": ("services:supervisor", "Serve the supervisor."),
    "reporter": ("services:reporter", "Serve the reporter."),
    "gateway": ("gateway:gateway", "Serve the HTTP API and the web console."),
    "worker": ("services:worker", "Serve one worker."),
    "keep": ("hosting:keep", ""),
}


def main() -> NoReturn:
    # Python's default collects all the way through the imports, and again on the way out.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    arguments = sys.argv[1:] or ["--help"]
    try:
        command = typer.main.get_command(_app(arguments[0]))
        status = command.main(arguments, prog_name="cardmesh", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = Status.INTERRUPTED
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        path = context.command_path if context else "cardmesh"
        _fail(f"{error.format_message()} (see `{path} --help`)", Status.BAD_INPUT)
    except CardmeshError as error:
        _fail(str(error), status_of_error(error))
    except UnicodeEncodeError as error:
        _fail(f"{error.object!a} is not UTF-8 text; check the terminal's locale", Status.BAD_INPUT)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = Status.FAILED
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}", Status.BAD_INPUT)
    sys.exit(int(status or 0))


def _fail(message: str, status: Status) -> NoReturn:
    print(f"error: {plain(message)}", file=sys.stderr)
    sys.exit(int(status))


def _app(chosen: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        place, summary = COMMANDS[name]
        module, _, attribute = place.partition(":")
        command = _not_chosen
        if name == chosen:
            command = getattr(import_module(f"cardmesh.cli.commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, short_help=summary, hidden=not summary)(command)
    return app


def _not_chosen() -> None:
    raise CardmeshError("the command must come first", reason="INVALID_REQUEST")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cardmesh {version('cardmesh')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Teams of AI agents as ordinary backend services. Start with `cardmesh demo`."""
