import pytest

from cardmesh.services.workers.coach import health_agent, knowledge_agent
from cardmesh.services.workers.coach.library import built_in_passages, search
from cardmesh.testing import LocalWorker, Reply, ScriptedModel

KNEE = "my outer knee hurts"
SEARCH = Reply(tool_calls=[("search", {"query": "outer knee"})])
TRUE = "Run less, keep to flat ground, and stop before the pain begins. [health/it-band]"


def advise(goal, model=None, **options):
    return LocalWorker(health_agent.worker, model=model).call(goal=goal, **options)


@pytest.mark.parametrize(
    ("goal", "exercise"), [(KNEE, "Clamshells"), ("我右膝外侧跑步时会疼", "蚌式开合")]
)
def test_outer_knee_pain_gets_the_it_band_passage_and_its_exercises(goal, exercise):
    advice = advise(goal).data
    assert [passage.rpartition(" ")[2] for passage in advice["passages"]] == ["[health/it-band]"]
    assert advice["exercises"][0]["name"] == exercise
    assert advice["care"] == "reduce" and advice["disclaimer"]


def test_a_pain_that_is_denied_is_not_looked_up():
    assert advise("no knee pain, but my shins ache").data["sources"] == [
        "[health/shin] Shin splints"
    ]


@pytest.mark.parametrize(
    ("goal", "care"),
    [
        ("my IT band is acting up", "reduce"),
        ("the top of my foot hurts", "rest"),
        ("my knee is fine now", "none"),
        ("how do I prevent shin splints", "none"),
    ],
)
def test_only_an_injury_that_the_runner_has_limits_the_plan(goal, care):
    assert advise(goal).data["care"] == care


@pytest.mark.parametrize("agent", [health_agent, knowledge_agent])
def test_finding_nothing_is_said(agent):
    outcome = LocalWorker(agent.worker).call(goal="what helps a tennis elbow")
    answer = outcome.data
    assert outcome.status == "degraded"
    assert "found nothing" in answer["nothing_found"] and not answer["passages"]


@pytest.mark.parametrize("name", ["health", "training"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_passage_is_found_by_its_title(name, language):
    passages = built_in_passages(name, language)
    assert [p.id for p in passages if p not in search(p.title, passages)] == []


def test_users_documents_are_searched_from_a_request_or_the_workers_folder(tmp_path, monkeypatch):
    (tmp_path / "club.md").write_text("# Shoes\nRotate two pairs.\n# Altitude\nAllow ten days.")
    (tmp_path / "高原.txt").write_bytes("上高原后先适应十天，再安排强度课。".encode("gbk"))
    (tmp_path / "scan.pdf").write_bytes(b"%PDF")
    agent = LocalWorker(knowledge_agent.worker)
    sent = agent.call(goal="how do I train at altitude", files={"documents": tmp_path}).data
    assert sent["passages"] == ["Allow ten days. [club.md#2]"]
    assert "scan.pdf" in sent["notes"][0] and sent["disclaimer"] is None
    monkeypatch.setenv("COACH_DOCUMENTS", str(tmp_path))
    assert agent.call(goal="how do I train at altitude").data == sent
    assert agent.call(goal="高原训练要注意什么").data["sources"] == ["[高原.txt#1] 高原"]
    monkeypatch.setenv("COACH_DOCUMENTS", str(tmp_path / "gone"))
    assert "cannot be read" in agent.call(goal="altitude").data["notes"][0]


def test_a_model_searches_and_is_told_why_its_answer_was_refused():
    with ScriptedModel(SEARCH, "Rest for 19 days. [health/it-band]", SEARCH, TRUE) as model:
        outcome = advise(KNEE, model)
    assert (outcome.status, outcome.data["passages"]) == ("succeeded", [TRUE])
    assert "has a figure that is not in" in model.requests[2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "lie",
    [
        "Take 800 mg of ibuprofen. [health/it-band]",
        "Take ibuprofen and carry on. [health/it-band]",
        "Do not stop before the pain begins. [health/it-band]",
        f"{TRUE} Then take ibuprofen.",
        TRUE.replace("it-band", "ibuprofen"),
        "Do not run on it. [health/stress-fracture]",
        "",
        SEARCH,
    ],
)
def test_a_model_that_lies_is_replaced_by_the_passages(lie):
    def reply(request):
        return lie if request["messages"][-1]["role"] == "tool" else SEARCH

    with ScriptedModel(then=reply) as model:
        outcome = advise(KNEE, model)
    assert (outcome.status, outcome.data) == ("degraded", advise(KNEE).data)
    assert "ibuprofen" not in str(outcome.card)


def test_a_model_that_picks_nothing_is_not_refused_and_hides_no_passage():
    with ScriptedModel(SEARCH, "NOTHING") as model:
        outcome = advise(KNEE, model)
    assert (outcome.status, outcome.data) == ("succeeded", advise(KNEE).data)


def test_a_model_that_calls_no_tools_is_not_asked():
    with ScriptedModel() as model:
        outcome = advise(KNEE, {**model.settings, "calls_tools": False})
    assert (outcome.status, outcome.data) == ("succeeded", advise(KNEE).data)
