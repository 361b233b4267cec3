"""The README works as printed, the manual's links lead somewhere, and the core knows no team."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from cardmesh.testing import Reply, ScriptedModel
from cardmesh.transport.errors import STATUS_BY_REASON
from tests.mesh import clean_environment

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def run_readme_section(title, file_name, folder, **env):
    section = (ROOT / "README.md").read_text("utf-8").partition(f"## {title}")[2]
    worker, mesh, command = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:3]
    assert len(worker.splitlines()) < 20
    (folder / file_name).write_text(worker)
    (folder / "mesh.yaml").write_text(mesh)
    return subprocess.check_output(
        [sys.executable, "-m", *shlex.split(command)],
        cwd=folder,
        env=clean_environment(CARDMESH_HOME=str(folder / "home"), **env),
        text=True,
    )


def test_the_readmes_own_worker_runs_as_printed(tmp_path):
    assert "265" in run_readme_section("Your own worker", "nutrition.py", tmp_path)


def test_the_readmes_agent_runs_as_printed_and_its_prompts_can_be_shown(tmp_path):
    look_up = Reply(tool_calls=[("order_total", {"order": "A7"})])
    with ScriptedModel(look_up, "It cost 42.50.") as model:
        output = run_readme_section("Your agent", "support.py", tmp_path, **model.env)
    assert output.strip() == "It cost 42.50."

    def cardmesh(*arguments):
        env = clean_environment(CARDMESH_HOME=str(tmp_path / "home"))
        command = [sys.executable, "-m", "cardmesh", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    run_id = re.search(r"[0-9a-f]{32}", cardmesh("list", "--json"))[0]
    assert "What did order A7 cost?" in cardmesh("show", run_id, "--prompts")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_every_error_reason_is_documented():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [reason for reason in STATUS_BY_REASON if f"`{reason}`" not in page] == []


def test_the_supervisor_and_the_reporter_hold_no_word_of_a_shipped_team():
    teams = [folder.parent for folder in ROOT.glob("services/workers/*/mesh.yaml")]
    words = {team.name for team in teams} | {"dossier", "rapeseed", "inventory", "bazi", "vo2max"}
    for team in teams:
        words.update(
            re.findall(r"^  (\w+): \{module", (team / "mesh.yaml").read_text("utf-8"), re.M)
        )
    pattern = re.compile(rf"\b({'|'.join(words)})\b|品种|销售|跑步|八字", re.IGNORECASE)
    files = [
        file
        for service in ("supervisor", "reporter")
        for file in (ROOT / "services" / service).rglob("*")
        if file.suffix in (".py", ".md")
    ]
    assert len(teams) == 4
    assert [file.name for file in files if pattern.search(file.read_text("utf-8"))] == []
