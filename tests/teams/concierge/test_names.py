import pytest

from cardmesh.services.workers.concierge.characters import element_by_radical
from cardmesh.services.workers.concierge.chart import worker
from cardmesh.testing import LocalWorker, ScriptedModel

BORN = {"birth_date": "1990-05-17", "birth_time": "14:30"}  # Its chart has no Wood.


def explain(goal, *answers):
    return LocalWorker(worker).call("explain_name", goal=goal, answers=answers)


def ideas(*names):
    return {"names": [{"given_name": name, "reason": "It reads well."} for name in names]}


def suggest(*replies):
    with ScriptedModel(*replies) as model:
        given = {**BORN, "surname": "单", "count": 2, "wishes": "calm"}
        return LocalWorker(worker, model=model).call("suggest_names", given, goal="names"), model


def test_a_name_is_explained_from_the_dictionary():
    data = explain("what does 单雨桐 mean?").data
    assert data["pinyin"] == "shàn yǔ tóng"
    _, rain, tree = data["characters"]
    assert "rain" in rain["meaning"]
    assert [(c["radical"], c["element"]) for c in (rain, tree)] == [("雨", "水"), ("木", "木")]
    assert "entertainment" in data["notice"]


@pytest.mark.parametrize(
    ("turns", "name"),
    [
        (["帮我看看王思涵这个名字"], "王思涵"),
        (["欧阳沐心这个名字好吗"], "欧阳沐心"),
        (["我叫曾乐，名字有什么寓意"], "曾乐"),
        (["解释名字“沐阳”"], "沐阳"),
        (["我的名字好不好", "張偉"], "張偉"),
        (["is 李明 or 李亮 the better name?", "李亮"], "李亮"),
        (["what does Emma mean?", "艾玛"], "艾玛"),
    ],
)
def test_the_name_is_read_or_asked_for(turns, name):
    assert explain(*turns).data["name"] == name


@pytest.mark.parametrize("element", "木火土金水")
def test_every_listed_name_adds_its_element(element):
    given = {**BORN, "element": element, "count": 12}
    rows = LocalWorker(worker).call("suggest_names", given).data["suggestions"]
    assert len({row["name"] for row in rows}) == 12
    assert all(element in map(element_by_radical, row["name"]) for row in rows)


def test_with_no_model_names_follow_the_chart_and_take_the_surname():
    goal = "起名，姓欧阳，1990年5月17日14点30分，男"
    data = LocalWorker(worker).call("suggest_names", goal=goal).data
    assert data["elements"] == "木"
    assert [row["name"][:2] for row in data["suggestions"]] == ["欧阳"] * 5


def test_a_models_names_are_sent_back_until_they_add_the_element():
    outcome, model = suggest(ideas("子涵", "Lily"), ideas("若兰", "清桐"))
    assert "calm" in str(model.requests[0])
    refusal = model.requests[1]["messages"][-1]["content"]
    assert "子涵" in refusal and "Lily" in refusal
    assert (outcome.status, outcome.data["names"]) == ("succeeded", "单若兰, 单清桐")
    assert outcome.data["suggestions"][0]["pinyin"] == "shàn ruò lán"


def test_the_list_stands_in_for_a_model_that_gives_no_names():
    outcome, _ = suggest("Bob", ideas(), ideas("若兰", "若兰"))
    assert (outcome.status, len(outcome.data["suggestions"])) == ("degraded", 2)
