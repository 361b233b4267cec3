"""What needs no mesh."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from cardmesh import v1 as pb
from cardmesh.cli import options, saving
from cardmesh.cli.app import COMMANDS, main
from cardmesh.cli.exits import BadInput
from cardmesh.cli.local import shipped
from cardmesh.cli.views import words
from cardmesh.cli.views.progress import Progress
from cardmesh.config import load_mesh


@pytest.fixture
def cardmesh(project, monkeypatch, capsys):
    """The command in this process, as (status, stdout, stderr)."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("CARDMESH_HOME", str(project.home))
    monkeypatch.delenv("CARDMESH_ADDRESS", raising=False)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["cardmesh", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rnu"], "'run'"),
        (["run"], "TEAM"),
        (["run", "ofice", "x"], "did you mean 'office'"),
        (["run", "office", " "], "the goal is empty"),
        (["run", "office", "x", "--input", "amount"], "KEY=VALUE"),
        (["run", "office", "x", "--file", "a=absent.csv"], "absent.csv"),
        (["run", "office", "x", "--plan", "desk.py"], "desk.py cannot be read"),
        (["run", "office", "x", "--today", "31/31"], "not a date"),
        (["run", "office", "x", "--deadline", "soon"], "--deadline"),
        (["run", "office", "x", "--max-tokens", "-1"], "--max-tokens"),
        (["run", "office", "x", "--out", "desk.py/inner"], "--out"),
        (["run", "office", "x", "-f", "absent.yaml"], "absent.yaml"),
        (["show", "nothing"], "no local mesh has a run"),
        (["resume", "a", "--approve", "--reject"], "only one"),
        (["resume", "a", "--approve", "--detach", "--out", "x"], "--detach saves nothing"),
        (["retry", "a", "--detach", "--out", "x"], "--detach saves nothing"),
        (["list", "--state", "faild"], "did you mean 'failed'"),
        (["delete"], "--conversation"),
        (["call", "dsk", "double"], "did you mean 'desk'"),
        (["eval", "office", "cases.yaml", "--threshold", "90"], "0.9 or 90%"),
        (["replay", "any", "--model", "gpt"], "names no provider"),
        (["init"], "mesh.yaml exists"),
    ],
)
def test_bad_input_gets_one_line(cardmesh, arguments, cause):
    status, stdout, stderr = cardmesh(*arguments)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert cause in stderr


def test_every_command_has_help_and_is_in_the_manual(cardmesh):
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text()
    for name, (_, summary) in COMMANDS.items():
        status, stdout, _ = cardmesh(name, "--help")
        assert status == 0 and f"cardmesh {name}" in stdout
        assert not summary or f"`{name}" in manual


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"rich", "grpc", "pydantic"}), (["worker", "--help"], {"rich", "langchain"})],
)
def test_a_command_imports_only_what_it_needs(project, arguments, unwanted):
    report = project(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "typer" in imported and not unwanted & imported


def test_a_new_project_works_at_once(project):
    assert "pip install pytest" in project("init", "new").stdout
    folder = project.folder / "new"
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, env=project.env, check=True)
    called = project("call", "nutrition", "energy", "100 g of egg", cwd=folder)
    assert json.loads(called.stdout)["kcal"] == 155
    assert "260" in project("demo", cwd=folder).stdout


@pytest.mark.parametrize("team", shipped.mesh_files())
def test_a_copy_of_a_shipped_team_has_the_files_that_it_names(cardmesh, team):
    assert cardmesh("init", "copy", "--from", team)[0] == 0
    samples = load_mesh(Path("copy/mesh.yaml")).teams[team].demo
    assert samples and all(Path(f).exists() for sample in samples for f in sample.files.values())


def test_the_shipped_teams_keep_their_settings_in_one_mesh(cardmesh):
    combined = load_mesh(shipped.write_combined())
    for name, file in shipped.mesh_files().items():
        own = load_mesh(file)
        assert combined.teams[name] == own.teams[name].model_copy(
            update={"workers": own.members(name)}
        )


def test_input_values_are_text_unless_they_are_a_json_array_or_object():
    given = ["code=007", "ids=[1, 2]", "title=[draft] a=b", "on=true"]
    expected = {"code": "007", "ids": [1, 2], "title": "[draft] a=b", "on": "true"}
    assert options.input_values(given) == expected


@pytest.mark.parametrize("name", ["../up.txt", "/etc/x", "..", "a\\b", "\x1b[2J", "长" * 200, ""])
def test_an_artifact_is_saved_inside_its_folder_whatever_its_name(tmp_path, name):
    saving.save(tmp_path / "out", [(name, b"x")])
    (saved,) = (path for path in tmp_path.rglob("*") if path.is_file())
    assert saved.parent == tmp_path / "out" and saved.name.isprintable()


def test_an_unknown_cost_is_not_shown_as_zero():
    assert words.usage(pb.Usage(model_calls=1)).endswith("cost unknown")
    assert words.usage(pb.Usage(model_calls=1, cost_usd=0)).endswith("cost $0")


def test_a_restart_is_told_only_if_it_interrupted_the_run(capsys):
    progress, recovered = Progress(pb.Run()), pb.RunEvent(recovered={"replica": "a"})
    progress.show(pb.RunEvent(wait_closed={"wait_id": "w1"}))
    progress.show(recovered)
    assert "restart" not in capsys.readouterr().err
    progress.show(pb.RunEvent(task_changed={"task_id": "a", "state": pb.TASK_STATE_RUNNING}))
    progress.show(recovered)
    assert "restart" in capsys.readouterr().err


def test_containers_are_said_to_have_no_gateway(cardmesh, monkeypatch):
    def stop(*_):
        raise BadInput("no engine in this test")

    monkeypatch.setattr("cardmesh.cli.deploy.layout.services_of", stop)
    Path("mesh.yaml").write_text(Path("mesh.yaml").read_text() + "gateway: {}\n")
    assert "starts no gateway" in " ".join(cardmesh("up", "--docker")[2].split())
