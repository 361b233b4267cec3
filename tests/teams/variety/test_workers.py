import io
import json

import openpyxl
import pytest

from cardmesh.services.workers.variety import checklist_clerk, dus_examiner, field_investigator
from cardmesh.testing import LocalWorker

HEADERS = ["品种名称", "亲本来源", "生育期", "株高", "特异性", "一致性", "稳定性", "变异系数(%)"]
ROW = ["中试7号", "甲 × 乙", 221, 171.5, "通过", "不通过", "通过", 3.25]
CLEAN = f"{','.join(HEADERS)}\n{','.join(map(str, ROW))}\n"


@pytest.fixture
def ask(tmp_path):
    def ask(module, goal, answers=(), skill="", **contents):
        files = {name: tmp_path / name for name in contents}
        for name, content in contents.items():
            files[name].write_bytes(content.encode() if isinstance(content, str) else content)
        skill = skill or module.worker._describe().skills[0].name
        return LocalWorker(module.worker).call(skill, goal=goal, files=files, answers=answers)

    return ask


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["2026 年品种汇总"], [], HEADERS, ROW):
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def test_the_sample_is_used_without_a_file_and_says_so(ask):
    profile = ask(field_investigator, "介绍秦油2026").data
    figures = ["growth_days", "height_cm", "primary_branches", "pods_per_plant", "seeds_per_pod"]
    assert [profile[key] for key in figures] == [232, 168, 9, 320, 22]
    assert profile["parents"] == "陕油28 × 华油杂62R"
    assert [profile[key] for key in ("sclerotinia", "virus", "lodging")] == ["高抗", "中抗", "强"]
    assert "示例数据" in profile["notes"][0]


@pytest.mark.parametrize(
    ("name", "verdict"), [("秦油2026", "passed"), ("秦油2027", "failed"), ("汉油518", "incomplete")]
)
def test_the_sample_has_a_variety_for_each_verdict(ask, name, verdict):
    assert ask(dus_examiner, f"Did {name} pass?").data["overall"] == verdict


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("gbk"),
        "品种汇总表\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        json.dumps([dict(zip(HEADERS, ROW, strict=True))]),
        workbook(),
        "Variety,Parents,Days to maturity,Plant height (m),Distinctness,Uniformity,Stability,CV\n"
        "中试7号,甲 × 乙,221 days,1.715,pass,not passed,yes,3.25%\n",
    ],
    ids=["clean", "gbk", "semicolons", "json", "xlsx", "english"],
)
def test_a_file_reads_the_same_however_it_was_saved(ask, content):
    profile = ask(field_investigator, "中试7号", varieties=content).data
    exam = ask(dus_examiner, "中试7号", varieties=content).data
    assert (profile["parents"], profile["growth_days"]) == ("甲 × 乙", 221)
    assert (profile["height_cm"], profile["details"]) == (171.5, [])
    assert [exam[key] for key in ("distinctness", "uniformity", "overall")] == [
        "passed",
        "failed",
        "failed",
    ]
    assert exam["variation_percent"] == 3.25
    assert "示例" not in str(profile["notes"])


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("株高(米)", "1.68"),
        ("height_m", "1.68"),
        ("Height (mm)", "1680"),
        ("Height", "1.68 m"),
        ("Height (cm)", "1.68m"),
        ("株高(m)", "168厘米"),
    ],
)
def test_heights_are_converted_to_centimetres(ask, header, cell):
    content = f"Variety,{header}\nAurora,{cell}\n"
    assert ask(field_investigator, "Aurora", varieties=content).data["height_cm"] == 168


def test_one_rows_unit_does_not_spread_to_another(ask):
    content = "Variety,Height\nAurora,168\nBorealis,1.72 m\n"
    assert ask(field_investigator, "Aurora", varieties=content).data["height_cm"] == 168
    assert ask(field_investigator, "Borealis", varieties=content).data["height_cm"] == 172


@pytest.mark.parametrize("cell", ["1.68", "165-170", "约168", "tall"])
def test_a_doubtful_height_is_given_as_written(ask, cell):
    profile = ask(field_investigator, "Aurora", varieties=f"Variety,Height\nAurora,{cell}\n").data
    assert profile["height_cm"] is None
    assert profile["details"] == [{"item": "Plant height", "value": cell}]


def test_rows_that_disagree_are_all_shown_and_never_pass(ask):
    content = (
        "Variety,Year,Height,Growth period,Distinctness,Uniformity,Stability\n"
        "Aurora,2024,160,230,pass,pass,fail\naurora ,2025,164,230,pass,pass,pass\n"
    )
    profile = ask(field_investigator, "Aurora", varieties=content).data
    assert (profile["growth_days"], profile["height_cm"]) == (230, None)
    assert {"item": "Plant height", "value": "160 / 164"} in profile["details"]
    assert ask(dus_examiner, "Aurora", varieties=content).data["stability"] == "failed"


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        ("品种,特异性,一致性\n甲1,通过,通过", "incomplete"),
        ("品种,特异性,一致性,稳定性\n甲1,通过,,通过", "incomplete"),
        ("品种,DUS结论\n甲1,通过", "incomplete"),
        ("品种,特异性,一致性,稳定性,DUS结论\n甲1,通过,通过,通过,未通过", "failed"),
        ("品种,特异性,一致性,一致性,稳定性\n甲1,通过,通过,未通过,通过", "failed"),
        ("品种,特异性,一致性,一致性(2025),稳定性\n甲1,通过,通过,未通过,通过", "failed"),
    ],
)
def test_no_arrangement_of_columns_hides_a_gap_or_a_failure(ask, content, verdict):
    assert ask(dus_examiner, "甲1", varieties=content).data["overall"] == verdict


def test_unforeseen_columns_are_passed_on_as_written(ask):
    content = "品种,母本,父本,含油量(%),编号\n甲1,A,B,44.10,007\n"
    profile = ask(field_investigator, "甲1", varieties=content).data
    assert profile["parents"] == "A × B"
    assert profile["details"] == [
        {"item": "含油量(%)", "value": "44.10"},
        {"item": "编号", "value": "007"},
    ]


@pytest.mark.parametrize("name", ["秦油2062", "秦油20261", "秦油2026-1", "秦油2026A"])
def test_an_unknown_variety_gets_a_question_with_near_names(ask, name):
    assert "秦油2026" in ask(dus_examiner, f"{name}的DUS").card.question.choices
    assert ask(dus_examiner, f"{name}的DUS", ["秦油2027"]).data["variety"] == "秦油2027"


def test_the_sample_never_answers_for_a_users_file(ask):
    assert ask(dus_examiner, "秦油2026", varieties=CLEAN).card.question.choices == ["中试7号"]


@pytest.mark.parametrize("content", ["a,b\n1,2\n", "品种名称,株高\n", ""])
def test_a_file_without_varieties_is_refused_by_name(ask, content):
    error = ask(dus_examiner, "甲1", varieties=content).card.error
    assert error.message.startswith("varieties") and not error.retryable


def test_the_sample_rules_say_that_they_are_not_official(ask):
    checklist = ask(checklist_clerk, "Documents for 秦油2026").data
    assert (len(checklist["attachments"]), len(checklist["cultivation"])) == (8, 4)
    assert "not the official list" in checklist["notes"][-1]
    assert "并非官方清单" in ask(checklist_clerk, "秦油2026的材料").data["notes"][-1]


@pytest.mark.parametrize(("crop", "points"), [("小麦", 0), ("grape", 0), ("Winter OSR", 4)])
def test_rapeseed_advice_is_not_given_for_another_crop(ask, crop, points):
    checklist = ask(checklist_clerk, "Aurora", varieties=f"Variety,Crop\nAurora,{crop}\n").data
    assert len(checklist["cultivation"]) == points


def test_a_users_rules_replace_the_sample(ask):
    rules = "source: 省种子站\ndate: 2026-03-01\nform: 申请书\nattachments:\n- 照片\n".encode("gbk")
    checklist = ask(checklist_clerk, "中试7号", varieties=CLEAN, rules=rules).data
    assert (checklist["rules_source"], checklist["rules_date"]) == ("省种子站", "2026-03-01")
    assert (checklist["attachments"], checklist["notes"]) == (["照片"], [])
    assert ask(checklist_clerk, "秦油2026", rules=rules + b"notice: Ask").data["notice"] == "Ask"


def test_the_list_has_every_varietys_figures_and_verdict(ask):
    content = (
        "Variety,Height (m),Oil (%),Distinctness,Uniformity,Stability,DUS result\n"
        "Aurora,1.68,44.1,pass,pass,pass,\nBorealis,tall,,pass,pass,pass,fail\n"
    )
    rows = ask(field_investigator, "", skill="list_varieties", varieties=content).data["varieties"]
    assert [(row["height_cm"], row["overall"], row["details"]) for row in rows] == [
        (168, "passed", "Oil (%): 44.1"),
        (None, "failed", "Plant height: tall"),
    ]


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ('{"date": "2026", "form": "F", "attachments": ["a"]}', "rules: source"),
        ("source: S\ndate: 2026\nform: F\nattachments: [a, {Note: b}]", "attachments item 2"),
        ("source: S\n\tdate: 1", "line 2"),
        ("just words", "no keys"),
    ],
)
def test_broken_rules_are_refused_with_the_place(ask, rules, named):
    assert named in ask(checklist_clerk, "秦油2026", rules=rules).card.error.message
