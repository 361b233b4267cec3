"""Teams and runs in words, for callers that have no console."""

from cardmesh import v1 as pb
from cardmesh.cards import STATES_WITH_RESULT, task_state_name, whole_of
from cardmesh.text.language import localize
from cardmesh.text.markdown import escape

_PLAN = {"en": "The plan", "zh": "该计划"}
_NEEDS_APPROVAL = {"en": "{what} needs a person's approval.", "zh": "{what} 需要人工批准。"}
_DECIDE_AT = {
    "en": "A message approves nothing. Review it at <{page}>",
    "zh": "消息不能代替批准，请到此处审核：<{page}>",
}
_FILES_AT = {"en": "Download {names} at <{page}>", "zh": "请到此处下载 {names}：<{page}>"}


def description_of(team: pb.Team) -> str:
    """A team that does not describe itself is known by what its skills do."""
    skills = (skill.description for worker in team.workers for skill in worker.skills)
    known_by = "" if team.fixed_plan else "\n".join(filter(None, skills))
    return team.description or known_by or team.name


def is_answered(run: pb.Run) -> bool:
    """A degraded run counts, as its report says what is missing."""
    return run.state in (pb.RUN_STATE_SUCCEEDED, pb.RUN_STATE_DEGRADED)


def is_declined(run: pb.Run) -> bool:
    """The request was not one for this team."""
    return run.state == pb.RUN_STATE_FAILED and run.error.code in ("NO_MATCHING_SKILL", "DECLINED")


def question_of(run: pb.Run) -> pb.Wait | None:
    """The question that the next answer is for. Several are put one at a time."""
    return next((wait for wait in run.waits if wait.kind == pb.WAIT_KIND_QUESTION), None)


def files_of(run: pb.Run) -> list[pb.Artifact]:
    return [file for task in _results(run) for file in task.result.artifacts]


def reply_of(run: pb.Run, page: str) -> str:
    """What a run that is at rest has to say, in Markdown. `page` is its address in the console."""
    parts = [_wanted(run, page) if run.waits else _outcome(run)]
    if names := ", ".join(escape(file.name) for file in files_of(run)):
        parts.append(localize(_FILES_AT, run.language).format(names=names, page=page))
    parts += [f"> {escape(notice)}" for notice in run.notices]
    return "\n\n".join(parts)


def progress_of(event: pb.RunEvent) -> str:
    """A line on what has just happened, or nothing."""
    if (
        event.HasField("task_changed")
        and whole_of(event.task_changed.task_id) == event.task_changed.task_id
    ):
        return f"{event.task_changed.task_id}: {task_state_name(event.task_changed.state)}"
    progress = event.progress.progress
    said = progress.message or ("" if progress.tool_call.done else progress.tool_call.name)
    return said and f"{event.progress.task_id}: {said}"


def _outcome(run: pb.Run) -> str:
    if run.report.markdown:
        return run.report.markdown
    # The team has `skip_report`, or the run was stopped.
    results = (task.result.data_json or task.result.summary for task in _results(run))
    data = run.output_json or "\n\n".join(results)
    return "\n\n".join(filter(None, [data, run.error.message]))


def _wanted(run: pb.Run, page: str) -> str:
    parts = [_held(run, wait) for wait in run.waits if wait.kind != pb.WAIT_KIND_QUESTION]
    if parts:
        parts.append(localize(_DECIDE_AT, run.language).format(page=page))
    if wait := question_of(run):
        parts.append(wait.question.text)
        if not all(choice in wait.question.text for choice in wait.question.choices):
            parts.append("\n".join(f"- {escape(choice)}" for choice in wait.question.choices))
    return "\n\n".join(dict.fromkeys(parts))


def _held(run: pb.Run, wait: pb.Wait) -> str:
    """The input is left to the console: it may be sensitive, and a reply may go on to a model."""
    if wait.kind == pb.WAIT_KIND_UNCLEAR_OUTCOME:
        return wait.question.text
    skills = {task.task_id: f"{task.assignee}.{task.skill}" for task in run.tasks}
    what = wait.tool or skills.get(wait.task_id) or localize(_PLAN, run.language)
    return localize(_NEEDS_APPROVAL, run.language).format(what=escape(what))


def _results(run: pb.Run) -> list[pb.Task]:
    return [
        task
        for task in run.tasks
        if task.state in STATES_WITH_RESULT and not (task.replaced or task.part_of)
    ]
