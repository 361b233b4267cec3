import json

import pytest
from iztro_py import astro

from cardmesh.services.workers.concierge.chart import worker
from cardmesh.testing import LocalWorker, ScriptedModel

BORN = "1990-05-17 14:30, female"  # 庚午 辛巳 壬午 丁未
ZI_WEI = "2000-08-16 03:30, female"  # 紫微 is in the Life palace, and 武曲 in the Wealth palace.


def call(goal, *answers, skill="four_pillars", model=None):
    return LocalWorker(worker, model=model).call(skill, goal=goal, answers=answers)


@pytest.mark.parametrize(
    ("goal", "day", "time", "gender"),
    [
        ("I'm a man, born May 17th, 1990 at 2:30pm", "1990-05-17", "14:30", "male"),
        ("1990-05-17T14:30 F", "1990-05-17", "14:30", "female"),
        ("1990年5月17日下午两点半，看看子女宫", "1990-05-17", "14:30", None),
        ("will I meet a man? 17/05/1990, 9 a.m.", "1990-05-17", "09:00", None),
        ("农历1990年四月廿三午时，男", "1990-05-17", "午时", "male"),
        ("1990年5月17日（农历四月廿三）晚子时 女", "1990-05-17", "晚子时", "female"),
        ("农历2023年二月三十 8:00", "2023-03-21", "08:00", None),
        ("農曆2020年閏四月初二 8:00", "2020-05-24", "08:00", None),
        ("the 2nd day of the leap 4th lunar month of 2020, 8am", "2020-05-24", "08:00", None),
        ("lunar 2020-04-02, not the leap month, 8am", "2020-04-24", "08:00", None),
        ("1990-05-17, I don't know what time", "1990-05-17", "unknown", None),
        ("1990年5月17日，时辰不详", "1990-05-17", "unknown", None),
    ],
)
def test_birth_data_is_read_as_people_write_it(goal, day, time, gender):
    data = call(goal).data
    assert (data["solar_date"], data["birth_time"], data["gender"]) == (day, time, gender)


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ("1990-02-30 8:00", "has no 1990-02-30"),
        ("lunar 1990-13-01 8:00", "no month 13"),
        ("农历2021年闰四月初二 8:00", "没有闰4月"),
        ("农历2022年二月三十 8:00", "只有29天"),
        ("03/04/1990 8:00", "year first"),
        ("1850-01-01 8:00", "1900 to 2100"),
        ("1990年5月17日子时", "不止一种"),
    ],
)
def test_an_impossible_or_unclear_birth_is_asked_about(goal, cause):
    assert cause in call(goal).card.question.text
    assert call(goal, "1990-05-17 14:30, solar").data["solar_date"] == "1990-05-17"


def test_one_question_asks_for_all_that_is_missing():
    question = call("my chart", skill="zi_wei").card.question.text
    assert all(word in question for word in ("date", "time", "gender"))
    assert "date" not in call("my chart", "2000-08-16", skill="zi_wei").card.question.text
    assert call("my chart", "2000-08-16", "3:30", "woman", skill="zi_wei").status == "succeeded"


@pytest.mark.parametrize(
    ("turns", "gender"),
    [
        (["BaZi for 1990-05-17, male", "actually do my wife instead: 1992-03-04 09:00"], None),
        (["BaZi for lunar 1990-05-17, male", "1992-03-04 09:00"], None),
        (["八字，男", "换成我老婆：1992年3月4日 09:00"], None),
        (["BaZi for my wife, female", "do mine instead: 1992-03-04 09:00"], None),
        (["BaZi for 1990-05-17, male", "do my wife instead", "1992-03-04 09:00"], None),
        (["BaZi for my wife, 1992-03-04, female", "my wife was born at 09:00"], "female"),
        (["BaZi for 1992-03-04, male", "my mother says 09:00"], "male"),
        (["BaZi for 1992-02-30 09:00, male", "1992-03-04"], "male"),
    ],
)
def test_an_answer_about_someone_else_inherits_nothing(turns, gender):
    data = call(*turns).data
    assert (data["solar_date"], data["gender"]) == ("1992-03-04", gender)


def test_the_workers_model_is_not_left_to_guess_missing_birth_data():
    with ScriptedModel(then={"birth_date": "1990-05-17", "birth_time": "12:00"}) as model:
        outcome = call("cast my chart", model=model)
    assert (outcome.status, outcome.files, model.requests) == ("needs_input", {}, [])


def decided(birth, goal, *answers):
    with ScriptedModel(then="Your day master is strong, as is the Metal Horse.") as model:
        local = LocalWorker(worker, model=model)
        return local.call("four_pillars", birth, goal=goal, answers=answers)


def test_code_adds_nothing_to_what_a_deciding_model_has_read():
    birth = {"birth_date": "1990-05-17", "birth_time": "14:30"}
    data = decided(birth, "For the friend of a male cousin, born 农历1990年四月廿三 at 14:30").data
    assert (data["solar_date"], data["gender"]) == ("1990-05-17", None)


def test_an_answer_corrects_more_of_the_input_than_was_asked_about():
    birth = {"birth_date": "2023-02-30", "birth_time": "08:00", "calendar": "solar", "gender": None}
    data = decided(birth, "my chart", "it is lunar, female").data
    assert (data["solar_date"], data["gender"]) == ("2023-03-21", "female")


def test_an_unknown_hour_gives_three_pillars_and_no_zi_wei_chart():
    assert call("1990-05-17", "no idea").data["four_pillars"] == "庚午 辛巳 壬午"
    assert "solar term begins at 17:03" in " ".join(call("2020-02-04, time unknown").data["notes"])
    assert "hour" in call("1990-05-17, male, time unknown", skill="zi_wei").card.question.text


def test_the_23_00_convention_can_be_chosen_in_words():
    usual, other = (call(f"1988-02-15 23:30{words}").data for words in ("", "，按23点换日"))
    assert (usual["day_changes_at"], usual["four_pillars"][6:8]) == ("00:00", "庚子")
    assert (other["day_changes_at"], other["four_pillars"][6:8]) == ("23:00", "辛丑")


@pytest.mark.parametrize("skill", ["four_pillars", "zi_wei"])
@pytest.mark.parametrize("goal", [f"chart for {BORN}", "请给我排盘，1990年5月17日14点，女"])
def test_the_full_chart_is_a_file_and_its_digest_is_small(skill, goal):
    outcome = call(goal, skill=skill)
    assert outcome.status == "succeeded"
    assert len(outcome.data["digest"]) < 1000
    assert json.loads(outcome.files["chart.json"])["solar_date"] == "1990-05-17"
    assert "entertainment" in outcome.data["notice"] or "娱乐" in outcome.data["notice"]


@pytest.mark.parametrize(("day", "hour"), [("2000-08-16", 2), ("2023-04-10", 4), ("1975-01-30", 0)])
def test_every_star_is_where_iztro_puts_it(day, hour):
    full = json.loads(call(f"{day} {2 * hour}:10 male", skill="zi_wei").files["chart.json"])
    for ours, theirs in zip(full["palaces"], astro.by_solar(day, hour, "男").palaces, strict=True):
        stars = (*theirs.major_stars, *theirs.minor_stars, *theirs.adjective_stars)
        names = [star["name"] for star in ours["major"] + ours["minor"]] + ours["lesser"]
        assert names == [star.translate_name("zh-CN") for star in stars]
        assert tuple(ours["decade"]) == theirs.decadal.range


def read(skill, reading, *more, then=None):
    goal = BORN if skill == "four_pillars" else ZI_WEI
    goal += "，请帮我排盘" if "。" in reading else ""
    with ScriptedModel(reading, *more, then=then) as model:
        return call(goal, skill=skill, model=model), model


@pytest.mark.parametrize(
    ("skill", "reading"),
    [
        ("four_pillars", "Your day master is Ren (Yang Water), one of the five elements."),
        ("four_pillars", "The year pillar Geng Wu, a Metal Horse, makes you a loyal friend."),
        ("four_pillars", "日主壬水生于巳月，年柱庚午，月柱辛巳，正财透出，对自己未来有一份信心。"),
        ("zi_wei", "Zi Wei is in your Life palace, and Wu Qu (Hua Quan) in the Wealth palace."),
        ("four_pillars", "Ren Wu is your day pillar, and 2030, a Geng Xu year, supports it."),
        ("four_pillars", "Votre pilier du jour est Ren Wu, l'eau d'un grand fleuve."),
        ("four_pillars", "日主壬水，财星当令而不见食神，桃花之说不必在意。"),
        ("zi_wei", "紫微坐命，为人稳重。财帛宫有武曲化权，做事有一套章法。"),
    ],
)
def test_a_faithful_reading_is_kept(skill, reading):
    outcome, _ = read(skill, reading, then=reading)
    assert (outcome.status, outcome.data["reading"]) == ("succeeded", reading), outcome.card.error


@pytest.mark.parametrize(
    ("skill", "reading", "cause"),
    [
        ("four_pillars", "日主壬水，又见甲子，十分聪明。", "甲子"),
        ("four_pillars", "Your Jiǎ-Zǐ pillar is strong.", "Jia-Zi"),
        ("four_pillars", "You are a Wood Dragon at heart.", "Wood Dragon"),
        ("four_pillars", "Your day pillar is Geng Wu.", "not the day pillar"),
        ("four_pillars", "Your Day Master is Yin Fire.", "not Yin Fire"),
        ("four_pillars", "Ren Wu is your day pillar, and 2030 is a Xin Hai year.", "Xin Hai"),
        ("four_pillars", "Ren Wu is your day pillar, with five Fire.", "five Fire"),
        ("four_pillars", "You are lovely.", "names nothing"),
        ("zi_wei", "贪狼在命宫，多才多艺。", "贪狼"),
        ("zi_wei", "Your Life palace holds the Greedy Wolf.", "Greedy Wolf"),
        ("zi_wei", "Zi Wei is in the Wealth palace, and Wu Qu in the Life palace.", "Zi Wei"),
        ("zi_wei", "紫微化忌，多有波折。", "化忌"),
    ],
)
def test_a_false_reading_is_retried_twice_and_then_dropped(skill, reading, cause):
    outcome, model = read(skill, reading, reading, reading)
    assert (outcome.status, outcome.data["reading"]) == ("degraded", None)
    assert cause in model.requests[1]["messages"][-1]["content"]
    assert "chart.json" in outcome.files
