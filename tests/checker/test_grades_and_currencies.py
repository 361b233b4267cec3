"""Grades, currencies and times, as reports on real results write them."""

import pytest

from cardmesh.checker import check

GRADES = {"锈病抗性": "高抗", "病毒病抗性": "中抗"}
ENGLISH = {"rust_resistance": "highly resistant (高抗)", "virus_resistance": "mildly resistant"}
PRICED = {"currency": "GBP", "revenue": 5120}


@pytest.mark.parametrize(
    ("data", "right", "wrong", "kind"),
    [
        (GRADES, "锈病抗性：高抗", "锈病抗性：中抗", "verdict"),
        (GRADES, "高抗锈病，中抗病毒病。", "中抗锈病，高抗病毒病。", "verdict"),
        (GRADES, "对锈病表现为高抗。", "对锈病表现为中抗。", "verdict"),
        (ENGLISH, "It is highly resistant to rust.", "It is mildly resistant to rust.", "verdict"),
        (PRICED, "Revenue was £5,120.", "Revenue was $5,120.", "unit"),
        ({"币种": "元", "销售额": 5120}, "销售额为5120元。", "销售额为5120美元。", "unit"),
        ({"land": 40, "value_of_land": 900}, "Value of land: 900", "Value of land: 40", "subject"),
        ({"出发时间": "14:30"}, "出发时间：14:30", "出发时间：15:30", "figure"),
    ],
)
def test_the_right_wording_passes_and_the_wrong_one_is_found(data, right, wrong, kind):
    assert check(right, data) == []
    assert {finding.kind for finding in check(wrong, data)} == {kind}


def test_a_number_in_a_table_must_be_from_the_row_that_the_other_cells_are_from():
    first, second = "Was the room clean when you arrived, and was it kept so?", "Was it quiet?"
    data = [
        {"kind": "room", "question": first, "points": 2},
        {"kind": "room", "question": second, "points": 5},
    ]
    table = f"| Question | Points |\n|---|---|\n| {first} | {{}} |"
    assert check(table.format(2), data) == []
    assert [finding.kind for finding in check(table.format(5), data)] == ["subject"]
