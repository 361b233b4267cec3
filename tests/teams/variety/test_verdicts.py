import pytest

from cardmesh.services.workers.variety.columns import dus_test_of
from cardmesh.services.workers.variety.verdicts import overall, read_verdict, verdict_of

CELLS = {
    "passed": "通过|已通过|通 过|合格|符合要求|具备|具备一致性|一致|是|√|✔️|Passed|PASS.|ok|Yes|TRUE"
    "|uniform|测试通过|DUS test passed|通过（2025）|通过，变异系数2.8%|passed (CV 2,8%)|ＰＡＳＳ",
    "failed": "未通过|不通过|未 通过|没通过|未能通过|不合格|不具备|不具备一致性|不一致|不符合|否|×"
    "|not passed|Not Passed|NOT_PASSED|did not pass|didn’t pass|non-uniform|nonuniform"
    "|not uniform|Failed|no|FALSE|未通过（异型株过多）|failed: too many off-types",
    "unclear": "待定|测试中|未测|基本通过|通过？|passed?|pending|TBD|not tested|not yet passed|0|1"
    "|2.8%|一致性|uniformity|通过/未通过|通过（待复核）|passed, but to be repeated|bypassed|stable"
    "|passed (2024), failed (2025)|预计通过|conditionally passed|not failed|无|2025",
    "missing": "| ",
}


@pytest.mark.parametrize(
    ("cell", "verdict"), [(cell, v) for v, cells in CELLS.items() for cell in cells.split("|")]
)
def test_only_a_plain_pass_is_a_pass(cell, verdict):
    assert read_verdict(cell, "uniformity") == verdict


@pytest.mark.parametrize(
    ("test", "good", "bad"),
    [
        ("distinctness", "distinct", "indistinct"),
        ("distinctness", "有特异性", "无特异性"),
        ("stability", "Stable", "unstable"),
        ("stability", "稳定", "不稳定"),
    ],
)
def test_a_result_may_be_the_quality_itself(test, good, bad):
    assert (read_verdict(good, test), read_verdict(bad, test)) == ("passed", "failed")


def test_repeated_results_pass_only_if_all_do():
    assert verdict_of(["通过", "passed"], "stability") == "passed"
    assert verdict_of(["通过", "未通过"], "stability") == "failed"
    assert verdict_of(["通过", ""], "stability") == "unclear"
    assert verdict_of([], "stability") == "missing"


def test_a_failure_outweighs_a_gap_and_a_gap_outweighs_a_pass():
    assert overall(["passed", "missing", "failed"]) == "failed"
    assert overall(["passed", "passed", "unclear"]) == "incomplete"
    assert overall([]) == "incomplete"


@pytest.mark.parametrize(
    ("header", "test"),
    [
        ("特异性测试结果", "distinctness"),
        ("DUS_distinctness", "distinctness"),
        ("一致性 Uniformity", "uniformity"),
        ("Stability (2025)", "stability"),
        ("DUS结论", "overall"),
        ("一致性变异系数", None),
        ("Uniformity (CV)", None),
        ("产量稳定性", None),
        ("Status", None),
        ("DUS测试年度", None),
        ("DUS year", None),
    ],
)
def test_result_columns_are_told_from_their_neighbours(header, test):
    assert dus_test_of(header) == test
