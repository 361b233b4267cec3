"""Where each RPC of the SupervisorService is, over HTTP."""

import re
from dataclasses import dataclass

from google.protobuf.descriptor import MethodDescriptor

from cardmesh.v1.supervisor_pb2 import DESCRIPTOR

SERVICE = DESCRIPTOR.services_by_name["SupervisorService"]
FILES = "/v1/files"


@dataclass(frozen=True)
class Route:
    """The request's fields come from the path, and from the body of a POST or else the query."""

    verb: str
    path: str
    rpc: str
    summary: str

    @property
    def method(self) -> MethodDescriptor:
        return SERVICE.methods_by_name[self.rpc]

    @property
    def path_fields(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)


_RUN = "/v1/runs/{request_id}"
ROUTES = (
    Route("POST", "/v1/runs", "CreateRun", "Start a run"),
    Route("GET", "/v1/runs", "ListRuns", "List runs, newest first"),
    Route("GET", _RUN, "GetRun", "Read a run"),
    Route("DELETE", _RUN, "DeleteRun", "Delete a finished run"),
    Route("GET", f"{_RUN}/events", "WatchRun", "Follow a run as server-sent events"),
    Route("GET", f"{_RUN}/tasks", "ListTasks", "List a run's tasks, or the parts of one"),
    Route("GET", f"{_RUN}/model-calls", "ListModelCalls", "List a run's recorded model calls"),
    Route("POST", f"{_RUN}/cancel", "CancelRun", "Stop a run"),
    Route("POST", f"{_RUN}/preview", "PreviewInputs", "Work out the input that a wait is about"),
    Route("POST", f"{_RUN}/resume", "ResumeRun", "Answer, approve, edit or reject"),
    Route("POST", f"{_RUN}/retry", "RetryRun", "Take up a run that fell short"),
    Route("POST", f"{_RUN}/replay", "ReplayRun", "Replay a run from its record"),
    Route("POST", f"{_RUN}/feedback", "CreateFeedback", "Give feedback on a run"),
    Route("GET", "/v1/feedback", "ListFeedback", "List a user's feedback"),
    Route("DELETE", "/v1/feedback/{feedback_id}", "DeleteFeedback", "Remove feedback"),
    Route(
        "DELETE",
        "/v1/conversations/{conversation_id}",
        "DeleteConversation",
        "Delete a user's conversation",
    ),
    Route("POST", "/v1/plans/preview", "PreviewPlan", "Plan a request, and run nothing"),
    Route("GET", "/v1/teams", "ListTeams", "List the teams and their skills"),
    Route("GET", "/v1/usage", "GetUsage", "Total what runs have spent"),
    Route("GET", "/v1/caller", "GetCaller", "Say who the caller is"),
)
