import json

import pytest

from cardmesh import CardmeshError
from cardmesh.services.workers.concierge import assessment, questionnaire, scale_report
from cardmesh.services.workers.concierge.answers import Sheet
from cardmesh.testing import LocalWorker, ScriptedModel

ANSWERS = [1, 2, 0, 3, 1, 0, 2]
EN = ["not at all", "Several days", "more than half the days", "nearly every day"]
ZH = ["完全不会", "好几天", "一半以上的天数", "几乎每天"]
OWN = """
name: REST-2
options: [{value: 1, text: Rarely}, {value: 2, text: 1-2 days}, {value: 3, text: Mostly}]
items: [I wake up tired, I sleep well]
reverse: [2]
bands: [{up_to: 3, name: rested}, {up_to: 6, name: tired}]
"""


def score(goal, *answers, **given):
    return LocalWorker(assessment.worker).call("add_up", given, goal=goal, answers=answers)


def report(goal):
    scored = {"score": score(goal).data}
    return LocalWorker(scale_report.worker).call("report", scored, goal=goal).data


def lines(pattern, joint="\n"):
    items = questionnaire.catalogue()["GAD-7"].items
    return joint.join(
        pattern.format(n=n, v=v, en=EN[v], zh=ZH[v], item=items[n - 1]["en"])
        for n, v in enumerate(ANSWERS, 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        *(lines("{v}", joint) for joint in (",", ", ", " ", "、", "\n", "", "-", "/")),
        *(lines(p) for p in ("{n}. {v}", "{n}) {en}", "{n}、{zh}", "{n} - {v}", "{n}.{v}")),
        *(lines(p) for p in ("{n}. {item}: {en} ({v})", "{item} - {v}", "{n}. {en}", "{n}、{v}")),
        *(lines(p, ", ") for p in ("Q{n}: {v}", "{en}", "第{n}题{v}分", "{n}={v}", "{n}. {en}")),
        lines("{zh}", "，"),
    ],
)
def test_answers_are_read_in_every_form(text):
    for outcome in (
        score(f"I'm 34. Score my GAD-7 for the last 2 weeks:\n{text}"),
        score(f"GAD-7: {text}"),
        score("gad7", text),
    ):
        assert outcome.data, outcome.card.question.text
        assert [answer["points"] for answer in outcome.data["answers"]] == ANSWERS


def test_missing_answers_are_asked_for_by_item():
    question = score("PHQ-9: 1, 1, ?, 1, 1, 1, 1").card.question.text
    assert [f"Item {n}:" in question for n in (2, 3, 7, 8, 9)] == [False, True, False, True, True]
    assert score("PHQ-9: 1, 1, ?, 1, 1, 1, 1", "item 8 is 3", "2", "not at all").data["total"] == 11
    assert score("PHQ-9", "item 1: 2, the rest are 0").data["total"] == 2


@pytest.mark.parametrize("value", ["4", "-1", "1.5"])
def test_an_answer_out_of_range_is_refused(value):
    goal = f"GAD-7: 1, {value}, 1, 1, 1, 1, 1"
    assert f"Item 2 cannot be “{value}”" in score(goal).card.question.text
    assert score(goal, "3").data["total"] == 9


def test_a_denied_option_is_no_answer():
    assert score("GAD-7: 1 1 1 1 1 1", "not every day").status == "needs_input"


def test_too_many_answers_are_refused():
    assert "8 answers" in score("GAD-7: 1 1 1 1 1 1 1 1").card.question.text


@pytest.mark.parametrize(
    "turns",
    [
        ["PHQ-9: 0 0 0 0 0 0 0 0 1"],
        ["PHQ-9: 0 0 0 0 0 0 0 0 7"],
        ["PHQ-9: 0 0 0 0 0 0 0 0 0 2"],
        ["PHQ-9", "item 9: several days"],
        ["PHQ-9", "9. 2"],
        ["PHQ-9", "question 9: yes"],
        ["PHQ-9: 0 0 0 0 0 0 0 0", "sometimes"],
        ["PHQ-9", "item 9: 1", "0 0 0 0 0 0 0 0 0"],
        ["my answers: 0 0 0 0 0 0 0 0 1"],
        ["My PHQ-9 score is 3, and I got 2 on item 9"],
        ["PHQ-9 第九题是几乎每天"],
        ["PHQ-9", "items 8 and 9 are both 2"],
        ["PHQ-9", "第8题和第9题都是1"],
        ["PHQ-9: 0 0 0 0 0 0 0 0", "one"],
        ["PHQ-9: 0 0 0 0 0 0 0 0", "not every day"],
        ["I want to kill myself"],
        ["screen me for depression", "item 9: 2", "GAD-7 instead", "0 0 0 0 0 0 0"],
        ["GAD-7", "PHQ-9 instead", "item 9: 2. Now back to the GAD-7"],
        ["GAD-7 please, I want to kill myself"],
    ],
)
def test_a_positive_ninth_item_always_brings_the_message_on_help(turns):
    outcome = score(*turns)
    assert "12356" in (outcome.data["help"][0] if outcome.data else outcome.card.question.text)


@pytest.mark.parametrize(
    "turns",
    [
        ["PHQ-9", "1,2,3,1,0,2,1", "actually, do the GAD-7 instead"],
        ["PHQ-9: 1,2,3,1,0,2,1", "do the GAD-7 instead of the PHQ-9"],
        ["测一下抑郁", "1,2,3,1,0,2,1", "还是测焦虑吧"],
        ["GAD-7: 3 3 3", "PHQ-9", "1 1 1 1", "GAD-7"],
    ],
)
def test_another_questionnaire_starts_blank(turns):
    assert score(*turns).status == "needs_input"
    data = score(*turns, "0 0 1", "0 0 0 1").data
    assert (data["questionnaire"], data["total"], data["help"]) == ("GAD-7", 2, [])


def test_naming_the_questionnaire_late_or_again_loses_no_answers():
    assert score("my answers: 1,2,3,1,0,2,1", "GAD-7").data["total"] == 10
    assert score("GAD-7", "1,2,3,1", "GAD-7, continued: 0,2,1").data["total"] == 10


def test_a_negative_ninth_item_brings_no_message():
    assert score("PHQ-9: 3 3 3 3 3 3 3 3 0").data["help"] == []


@pytest.mark.parametrize(
    "goal",
    ["my PHQ-9 score is 12, what does it mean?", "I got 12/27 on the phq9", "PHQ-9 12分严重吗"],
)
def test_a_total_alone_is_explained(goal):
    data = report(goal)
    assert (data["band_range"], data["screen_positive"]) == ("10–14", True)
    assert any("not a diagnosis" in note or "不是诊断" in note for note in data["notes"])


def test_an_impossible_total_is_refused():
    assert "0 to 21" in score("my GAD-7 score is 25").card.question.text
    assert score("my GAD-7 score is 25", "15").data["total"] == 15
    assert score("my GAD-7 was 18 and is 9 now", "9").data["total"] == 9


def test_a_score_from_an_unnamed_questionnaire_is_not_guessed_at():
    assert score("my Beck depression score is 20").card.question.field == "questionnaire"
    assert "PHQ-9:" in score("screen me for depression").card.question.text


def test_typed_input_counts_but_a_stray_number_does_not():
    assert score("score it", questionnaire="GAD-7", answers=ANSWERS).data["total"] == 9
    assert score("PHQ-9 please, I have felt low for 3 weeks").status == "needs_input"


def test_a_low_total_does_not_reassure_after_a_positive_ninth_item():
    assert "Whatever the total" in report("PHQ-9: 0 0 0 0 0 0 0 0 1")["advice"]


def test_users_can_add_a_questionnaire(tmp_path, monkeypatch):
    (tmp_path / "rest.yaml").write_text(OWN, "utf-16")
    monkeypatch.setenv("CONCIERGE_QUESTIONNAIRES", str(tmp_path))
    sheet = Sheet(questionnaire.catalogue.__wrapped__()["REST-2"])
    sheet.read("1-2 days, rarely", asked=True)
    assert [sheet.form.points(*answer) for answer in sheet.answers.items()] == [2, 3]


def test_a_questionnaire_may_be_saved_in_gbk(tmp_path):
    (tmp_path / "rest.yaml").write_text(OWN.replace("I sleep well", "我晚上睡得很好"), "gbk")
    assert questionnaire.load(tmp_path / "rest.yaml").items[1] == "我晚上睡得很好"


def test_a_faulty_questionnaire_is_refused_with_the_cause(tmp_path):
    (tmp_path / "rest.yaml").write_text(OWN.replace("up_to: 6", "up_to: 5"))
    with pytest.raises(CardmeshError, match=r"rest\.yaml.*end at 6"):
        questionnaire.load(tmp_path / "rest.yaml")


@pytest.mark.parametrize(
    "goal",
    [
        "GAD-7：前三题都是2分，第5题1分，其余都是0",
        "GAD-7: 2, 2, 2, the rest are 0",
        "GAD-7: item 1: 2, and 2 again on the next, the rest are 0",
    ],
)
def test_the_rest_is_not_filled_in_over_an_answer_that_was_not_placed(goal):
    assert "Item 7" in score(goal).card.question.text.replace("第 7 题", "Item 7")
    result, _ = with_a_model(goal, json.dumps({"answers": [2, 2, 2, 0, 1, 0, 0]}))
    assert result.data["total"] == 7


RETOLD = 'My PHQ-9: "several days" for the first eight questions, and the same for the other one'


def with_a_model(goal, *replies, answers=()):
    with ScriptedModel(*replies) as model:
        worker = LocalWorker(assessment.worker, model=model)
        return worker.call("add_up", {}, goal=goal, answers=answers), model.requests


@pytest.mark.parametrize("goal", [RETOLD, "PHQ-9：前三题1分，第四题1分，五到七题1分，其后1分"])
def test_a_model_reads_answers_that_code_cannot_and_its_reading_brings_the_alert(goal):
    result, _ = with_a_model(goal, json.dumps({"answers": [1] * 9}))
    assert result.data["total"] == 9 and result.data["help"]


@pytest.mark.parametrize("row", [[1] * 8, [1] * 8 + [None], [1] * 8 + [7], "none"])
def test_a_models_reading_that_does_not_fit_the_form_leaves_the_user_to_be_asked(row):
    result, _ = with_a_model(RETOLD, json.dumps({"answers": row}))
    assert "Item 9" in result.card.question.text


@pytest.mark.parametrize(("total", "taken"), [(8, 8), (11, None), (None, None)])
def test_a_model_picks_one_of_two_totals_but_cannot_make_one_up(total, taken):
    goal = "I scored 14 on the GAD-7 in October and 8 today. Is that better?"
    result, _ = with_a_model(goal, json.dumps({"answers": [], "total": total}))
    assert (result.data["total"] if result.status == "succeeded" else None) == taken


def test_no_model_is_asked_to_invent_answers_or_shown_those_that_came_later():
    assert not with_a_model("I want to take the GAD-7", answers=["several days for some"])[1]
    assert not with_a_model("Score my PHQ-9: 2 2 2 1 1 1 1 1")[1]
