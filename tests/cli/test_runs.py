"""Commands against one mesh that is up."""

import json
import os
import pty
import shlex
import signal

from cardmesh import Client


def data_of(run):
    return json.loads(run["tasks"][-1]["result"]["data_json"])


def test_the_report_goes_to_stdout_and_the_record_explains_it(running):
    done = running("run", "office", "double it", "--input", "amount=617", "--request-id", "first")
    assert "1234" in done.stdout.replace(",", "")
    assert "desk.double" in done.stderr and "desk.double" not in done.stdout
    assert done.stderr.count("CARDMESH_MODEL=") == 1

    shown = running("show", "first", "--sources", "--save-plan", "saved.json").stdout
    assert "matcher adds" in shown
    assert any(line.split()[-2:] == ["/amount", "1234"] for line in shown.splitlines())
    again = running.json("run", "office", "again", "--plan", "saved.json", "--input", "amount=5")
    assert again["decisions"][0]["maker"] == "MAKER_CALLER"
    assert data_of(again) == {"amount": 10}

    lines = running("trace", "first").stdout.splitlines()
    assert {line.split()[0] for line in lines[1:]} == {"supervisor", "desk", "reporter"}


def test_a_question_comes_back_with_a_line_that_answers_it(running):
    asked = running("run", "office", "double the amount", status=4)
    line = next(line for line in asked.stderr.splitlines() if "cardmesh resume" in line)
    run = running.json(*shlex.split(line.replace("ANSWER", "8"))[1:], "--by", "ops")
    assert data_of(run) == {"amount": 16}
    assert "answered by ops at" in running("show", run["request_id"]).stdout


def test_a_question_is_printed_once_for_the_tasks_that_one_answer_settles(running):
    skills = {"a": "double", "b": "check", "c": "double"}
    tasks = [{"task_id": key, "assignee": "desk", "skill": skill} for key, skill in skills.items()]
    (running.folder / "asks.json").write_text(json.dumps(tasks))
    asked = running("run", "office", "do it", "--plan", "asks.json", status=4).stderr
    assert asked.count("What is the amount?") == 2

    first, _ = (line for line in asked.splitlines() if "cardmesh resume" in line)
    running(*shlex.split(first.replace("ANSWER", "8"))[1:], status=4)
    (last,) = running.json("show", shlex.split(first)[2])["waits"]
    assert skills[last["task_id"]] == "double"


def test_a_client_finds_the_supervisor_as_the_command_does(running, monkeypatch):
    monkeypatch.setenv("CARDMESH_ADDRESS", running.host()["address"])
    with Client() as client:
        assert client.data(client.run("office", "double 7").tasks[0]) == {"amount": 14}


def test_on_a_terminal_an_approval_is_asked_for(running):
    keyboard, screen = pty.openpty()
    process = running.start(*running.plan("pay", amount=3), "--json", stdin=screen, stderr=screen)
    seen = b""
    while b"Approve?" not in seen:
        seen += os.read(keyboard, 4096)
    os.write(keyboard, b"yes\n")
    run = json.loads(process.communicate()[0])
    os.close(keyboard)
    os.close(screen)
    assert run["closed_waits"][0]["resolution"]["verdict"] == "VERDICT_APPROVED"
    assert process.returncode == 0


def test_json_holds_the_whole_result_and_files_keep_to_their_folder(running):
    done = running(*running.plan("write", text="你好"), "--json", "--out", "kept")
    run = json.loads(done.stdout)
    assert "你好" in done.stdout and run["usage"]["model_calls"] == 0
    assert data_of(run)["numbers"][-1] == 59_999
    assert {path.name: path.read_text() for path in (running.folder / "kept").iterdir()} == {
        "report.md": run["report"]["markdown"],
        "report-2.md": "你好",
        "notes_ 笔记.txt": "你好",
    }


def test_a_workers_error_stays_text_and_the_run_can_be_retried(running):
    request = ("run", "office", "refuse what is negative", "--request-id", "bad")
    failed = running(*request, "--input", "amount=-1", status=5, env={"FORCE_COLOR": "1"})
    assert "[bold]negative[/bold]" in failed.stderr
    assert "\x1b[2J" not in failed.stderr + failed.stdout
    run = running.json("retry", "bad", "--input", "amount=1")
    assert (run["inherits_from"], data_of(run)) == ("bad", {"amount": 1})


def test_a_run_cancelled_from_elsewhere_has_its_own_status(running):
    held = running.hold("stopped")
    running("cancel", "stopped", "--address", running.host()["address"])
    assert held.wait() == 6


def test_a_demo_answers_a_question_with_its_next_request(running):
    assert data_of(running.json("demo", "office")) == {"amount": 42}


def test_a_chat_is_one_conversation_with_feedback_that_can_be_removed(running):
    who = ("--conversation", "talk", "--user", "u1")
    said = running("chat", "office", *who, stdin="double the amount\n333\n/feedback shorter\n")
    assert "666" in said.stdout
    assert len(running.json("list", *who)["runs"]) == 2

    (feedback,) = running.json("feedback", "list", "--user", "u1")["feedback"]
    assert feedback["text"] == "shorter"
    running("feedback", "delete", feedback["feedback_id"])
    running("feedback", "delete", feedback["feedback_id"], status=2)

    running("delete", *who)
    assert running.json("list", *who)["runs"] == []


def test_up_restarts_what_dies_and_starts_what_is_added(running):
    address = running.host()["address"]
    held = running.hold("crash")
    (supervisor,) = (pid for pid, args in running.services().items() if " supervisor " in args)
    os.kill(supervisor, signal.SIGKILL)
    (running.folder / "crash").touch()
    assert "released" in held.communicate()[0]
    assert running.host()["address"] == address

    mesh = running.folder / "mesh.yaml"
    added = 'workers:\n  spare: {module: "desk.py:desk"}\n'
    mesh.write_text(mesh.read_text().replace("workers:\n", added, 1) + "  more: {workers: [spare]}")
    (published,) = running.home.glob("meshes/*/addresses.json")
    running.until(lambda: "spare" in published.read_text())
    assert running.json("run", "more", "double 4")["tasks"][0]["assignee"] == "spare"


def test_a_mesh_that_is_up_is_not_started_twice(running):
    assert running.host()["address"] in running("up", status=2).stderr


def test_a_yes_in_a_chat_is_told_that_it_approves_nothing(running):
    said = running("chat", "office", stdin="pay an invoice with the amount 5\nyes\n")
    assert said.stdout.count("approves nothing") == 1


def test_a_plan_needs_no_goal_and_a_teams_output_is_saved(project):
    team = {"skip_report": True, "output_schema": {"properties": {"amount": {"type": "integer"}}}}
    mesh = {"workers": {"desk": {"module": "desk.py:desk"}}, "teams": {"office": team}}
    (project.folder / "mesh.yaml").write_text(json.dumps(mesh))
    plan = project.plan("double", amount=4)[-1]
    project("run", "office", "--plan", plan, "--out", "kept")
    assert json.loads((project.folder / "kept/output.json").read_text()) == {"amount": 8}


def test_run_and_resume_read_a_pasted_plan(running):
    def pasted(amount):
        entry = f'"task_id": "a", "assignee": "desk", "input": {{"amount": {amount},}}'
        text = f'Sure:\n```json\n[{{{entry}, "skill": "double"}}, // one task\n]\n```'
        (running.folder / "plan.md").write_text(text)
        return "--plan", "plan.md"

    running("run", "office", *pasted(2), "--approve-plan", "--request-id", "p", status=4)
    assert "42" in running("resume", "p", *pasted(21)).stdout
    assert "line 3" in running("run", "office", *pasted("0 7"), status=2).stderr
