"""Fills a mesh with one of everything that it stores, and prints as JSON how that reads.

    python writer.py ADDRESS API_KEY STAGE

The stage `early` stores all but one run. The stage `late` starts that one, and prints.
"""

import json
import sys

from google.protobuf.json_format import MessageToDict

from cardmesh import Client, v1

# Too large for one chunk of a file, or for a result that is stored with its run.
MANUSCRIPT = "first 页\n".encode() * 120_000 + b"the end"
CONVERSATION = {"user": "ada", "conversation_id": "orders"}


def plan(*skills, **values):
    """The skills, one after another. The last one gets the values."""
    tasks = [
        {"task_id": skill, "assignee": "printer", "skill": skill, "depends_on": list(skills[:at])}
        for at, skill in enumerate(skills)
    ]
    tasks[-1]["input"] = values
    return tasks


REQUESTS = {
    "reported": {"plan": plan("gather", "bind"), "labels": {"kind": "sample", "batch": "七"}},
    "looped": {"team": "looping", "goal": "bind a booklet"},
    "files": {"plan": plan("enlarge"), "files": {"manuscript": MANUSCRIPT}, "skip_report": True},
    "failed": {"plan": plan("gather", "staple", copies=50)},
    "cancelled": {"plan": plan("gather"), "approve_plan": True},
    "turn": {"goal": "tally 3 copies in red ink", "files": {"manuscript": b"hi"}, **CONVERSATION},
    "question": {"plan": plan("gather", "choose")},
    "plan-approval": {"plan": plan("gather", "enlarge"), "approve_plan": True}
    | {"files": {"manuscript": b"draft"}},
    "task-approval": {"plan": plan("gather", "charge", ink="red", copies=4)},
    "unclear-fax": {"plan": plan("gather", "fax")},
    "plan-killed-in-bind": {"plan": plan("gather", "bind", "mail")},
    "loop-killed-in-gather": {"team": "looping", "goal": "bind a booklet"},
    "loop-killed-in-bind": {"team": "looping", "goal": "bind a booklet"},
    "plan-killed-in-mail": {"plan": plan("gather", "mail")},
    "young-killed-in-bind": {"plan": plan("gather", "bind")},
}
KILLED = [name for name in REQUESTS if "-killed-in-" in name]


def send(client, name, **options):
    request = {"team": "team", "goal": "See to it", **REQUESTS[name], **options}
    return client.run(request_id=name, **request)


def send_until_jammed(client, name):
    send(client, name, wait=False)
    next(event for event in client.watch(name) if event.HasField("progress"))


def as_json(message):
    return MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def read_run(client, name):
    run, events = client.get(name), []
    for event in client.watch(name):
        if event.number:
            events.append(as_json(event))
        if event.number == run.last_event:
            break
    return {"run": as_json(run), "events": events}


def read_lists(client, other_tenant):
    """What stays the same while unfinished runs go on."""
    requests = {
        "labelled": v1.ListRunsRequest(labels={"batch": "七"}),
        "conversation": v1.ListRunsRequest(**CONVERSATION),
        "feedback": v1.ListFeedbackRequest(user="ada"),
        "usage": v1.GetUsageRequest(),
    }
    return {name: as_json(client.call(request)) for name, request in requests.items()} | {
        "order": [run.request_id for run in client.call(v1.ListRunsRequest()).runs],
        "other tenant": as_json(other_tenant.call(v1.ListRunsRequest())),
    }


def main(address, api_key, stage):
    *early, late = REQUESTS
    with Client(address) as client, Client(address, api_key=api_key) as other_tenant:
        if stage == "early":
            for name in early:
                (send_until_jammed if name in KILLED else send)(client, name)
            client.cancel("cancelled")
            client.call(v1.CreateFeedbackRequest(request_id="turn", text="shorter"))
            other_tenant.run("team", plan=plan("tally", copies=40), request_id="acme", user="ada")
        else:
            runs = {name: read_run(client, name) for name in early}
            send_until_jammed(client, late)
            runs[late] = read_run(client, late)
            print(json.dumps({"runs": runs, "lists": read_lists(client, other_tenant)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
