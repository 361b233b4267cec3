"""`eval`: how often a team does what a file of cases expects, and at what cost."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cardmesh.cli import options, terminal
from cardmesh.cli.connection import Target
from cardmesh.cli.evaluation.cases import read_cases
from cardmesh.cli.evaluation.trials import Trial, check_names, previews_whole_plan, try_case
from cardmesh.cli.exits import BadInput, Status
from cardmesh.cli.views import words
from cardmesh.errors import clip

_COUNTS = ("model_calls", "input_tokens", "output_tokens")


def evaluate(
    team: options.Team,
    path: Annotated[Path, Argument(metavar="CASES", help="A YAML or JSON Lines file.")],
    threshold: Annotated[
        str, Option(metavar="SHARE", help="Exit with 1 below this accuracy: 0.9 or 90%.")
    ] = "0",
    run: Annotated[
        bool, Option("--run", help="Run every case, not only those with facts.")
    ] = False,
    file: options.MeshPath = None,
    address: options.Address = None,
    as_json: options.Json = False,
) -> Status:
    """Measure a team on a file of cases: accuracy, model calls, tokens and time.

    A case has a `goal` and any of `workers`, `skills`, `edges` and `facts`. One with facts is
    run. The others are only planned, so no worker does anything.
    """
    least, cases = _share(threshold), read_cases(path.expanduser())
    trials = []
    with Target(file, address).for_team(team) as connection:
        described = connection.teams(team)[0]
        check_names(cases, described)
        if not (run or previews_whole_plan(described) or all(case.facts for case in cases)):
            terminal.warn(f"{team} is a loop, so only first tasks are judged; --run judges all")
        for case in cases:
            trials.append(trial := try_case(connection.client, described, case, run=run))
            if trial.problems and not as_json:
                _print_failure(trial)
    summary = _summary(trials)
    if as_json:
        results = [_as_json(trial) for trial in trials]
        terminal.print_json({"team": team, "threshold": least, **summary, "results": results})
    else:
        _print_summary(summary)
    if fallbacks := summary["fallbacks"]:
        terminal.warn(f"the matcher stood in for the model in {words.count(fallbacks, 'case')}")
    if summary["accuracy"] < least:
        terminal.error(f"accuracy {summary['accuracy']:.1%} is below the threshold, {least:.1%}")
        return Status.FAILED
    return Status.SUCCEEDED


def _share(text: str) -> float:
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise BadInput(f"--threshold: {text!r} is not a share; write it like 0.9 or 90%")
    return share


def _summary(trials: Sequence[Trial]) -> dict[str, Any]:
    passed = sum(not trial.problems for trial in trials)
    return {
        "cases": len(trials),
        "passed": passed,
        "accuracy": passed / len(trials),
        "fallbacks": sum(trial.fell_back for trial in trials),
        **{name: sum(getattr(trial.usage, name) for trial in trials) for name in _COUNTS},
        "seconds": round(sum(trial.seconds for trial in trials), 3),
    }


def _as_json(trial: Trial) -> dict[str, Any]:
    return {
        "id": trial.case.id,
        "goal": trial.case.goal,
        "passed": not trial.problems,
        "problems": trial.problems,
        "skills": [words.skill_of(task) for task in trial.tasks],
        "request_id": trial.request_id,
        **{name: getattr(trial.usage, name) for name in _COUNTS},
        "seconds": round(trial.seconds, 3),
    }


def _print_failure(trial: Trial) -> None:
    run = f" (run {trial.request_id})" if trial.request_id else ""
    goal = clip(trial.case.goal, 120)
    terminal.say(words.sign("failed"), f" {trial.case.id}: {goal}", (run, "dim"))
    for problem in trial.problems:
        terminal.say(f"    {problem}")


def _print_summary(summary: dict[str, Any]) -> None:
    cases, seconds = summary["cases"], summary["seconds"]
    accuracy = f"{summary['accuracy']:.1%} ({summary['passed']:,} of {cases:,})"
    for title, figure in (
        ("Accuracy", accuracy),
        ("Model calls", f"{summary['model_calls']:,}"),
        ("Tokens", f"{summary['input_tokens']:,} in, {summary['output_tokens']:,} out"),
        ("Time", f"{words.duration(seconds)}, {words.duration(seconds / cases)} a case"),
    ):
        terminal.say((f"{title:<13}", "dim"), figure)
