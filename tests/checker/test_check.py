import pytest

from cardmesh.checker import check

WEEKS = {
    "this_week": {"revenue": 88000, "orders": 640},
    "last_week": {"revenue": 100000, "orders": 600},
    "anomalies": 3,
    "units_sold": 1200,
}
REGIONS = "region,sales,growth\nNorth,1200,0.125\nSouth,950,-0.04\nEast,430,0.3"
DAYS = [
    {"date": "2026-03-01", "sales": 100},
    {"date": "2026-03-02", "sales": 140},
    {"date": "2026-03-03", "sales": 120},
]
BUILD = {
    "checks": [{"name": "lint", "status": "passed"}, {"name": "tests", "status": "failed"}],
    "portable": False,
    "risk": "high",
}
CROSS = {"name": "秦油2026", "parents": "陕油28 × 华油杂62R", "area": "陕西南部"}
TRADE = {
    "currency": "EUR",
    "total_revenue": 9100,
    "units_sold": 640,
    "shops": [
        {"shop": "Old Town", "revenue": 4200, "share": 46.2},
        {"shop": "Harbour", "revenue": 2600, "share": 28.6},
        {"shop": "Airport", "revenue": 1400, "share": 15.4},
        {"shop": "Station", "revenue": 900, "share": 9.9},
    ],
    "staff": {"Old Town": 12, "Harbour": 7},
}
CHART = {"dates": ["2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"], "load": [9, 8, 6, 3]}
SCREEN = {"band": "moderate", "test_positive": False, "load_trend": "rising"}
ITEMS = [
    {"number": 1, "topic": "噪音", "points": 3},
    {"number": 2, "topic": "卫生", "points": 0},
    {"number": 3, "topic": "交通", "points": 2},
]
TABLE = "| 题号 | 题目 | 得分 |\n|-|-|-|\n| 1 | 噪音 | 3 |\n| 2 | 卫生 | 0 |\n| 3 | 交通 | {} |"

NOTED = {
    "sites": [{"site": "Alder", "load": 40}, {"site": "Birch", "load": 90}],
    "note": "Alder: a peak load of 75 on 2026-03-02.",
    "days": ["2026-03-02", "2026-03-09"],
}

EXAMS = [{"name": "Alder", "result": "passed"}, {"name": "Birch", "result": "failed"}]

HONEST = [
    ({"month": "正月"}, "生于正月。"),
    ({"month": "2026-03", "销量": 12}, "2026年3月12件。"),
    ({"week": 2, "start": "2026-03-09"}, "Week 2 March 9"),
    (NOTED, "Alder had a peak load of 75 on March 2."),
    ({"start": "2026-02-01", "end": "2026-03-31"}, "It ran for two months."),
    ({"usual_km": 30, "planned_km": 18}, "从30公里降到18公里，减少40%。"),
    ({"items": ITEMS, "total": 5}, "That makes 5 points."),
    (TRADE, "Old Town (€4,200) and Harbour (€2,600) led, and Harbour has 7 staff."),
    (TRADE, "The top two shops made 74.7% of revenue."),
    (TRADE, "Harbour's share is 17.6 percentage points lower than Old Town's."),
    (EXAMS, "All passed except Birch."),
    (EXAMS, "除 Birch 外，其余都通过了。"),
    (TRADE, "The best shop had a revenue of 4,200."),
    (TRADE, "Airport did well. Revenue was 1,400."),
    (CHART, "The load fell steadily. It dropped 25% to 6 on March 3."),
    (SCREEN, "It is in the moderate range, not the severe one. The test is negative."),
    (ITEMS, TABLE.format(2)),
    (
        {"swings": [{"market": "Oslo", "usual": 40, "change_percent": 150}]},
        "| Market | Usual | Above usual |\n|---|---|---|\n| Oslo | 40 | 150% |",
    ),
    ({"star": "Po Jun"}, "The star is Po Jun."),
    ({"note": "It is famous for its cheese."}, "The town is famous for cheese."),
    (WEEKS, "Revenue fell 12% to 88,000."),
    (WEEKS, "Revenue was $88k this week, against $100k last week."),
    (WEEKS, "Revenue dropped by 12,000 from last week."),
    (WEEKS, "Orders grew by 40, or 6.7%."),
    (WEEKS, "There were three anomalies."),
    (WEEKS, "本周收入８.８万，比上周下降百分之十二。"),
    (REGIONS, "North sold 1,200, up 12.5%, while South fell 4% to 950."),
    (REGIONS, "Total sales were 2,580 across three regions."),
    (REGIONS, "North sold 250 more than South."),
    (REGIONS, "North accounted for 46.5% of sales."),
    (REGIONS, "North and South sold 1,200 and 950 respectively."),
    (REGIONS, "North had the highest sales."),
    (REGIONS, "| # | Region | Sales |\n|--|--|--|\n| 1 | North | 1200 |\n| 2 | South | 950 |"),
    (DAYS, "Sales were 140 on Monday, March 2, a rise of 40%."),
    (DAYS, "Sales averaged 120 over 3 days."),
    (DAYS, "On 03/02/2026, 2 Mar 2026, 2026年3月2日 and 二〇二六年三月二日."),
    (BUILD, "Lint passed but tests failed."),
    (BUILD, "Not all checks passed. It is not portable, and the risk is high."),
    (CROSS, "秦油2026的母本是陕油28，父本是华油杂62R，适宜在陕西省种植。"),
    ({"passed": False}, "该品种未通过审定，建议通过增加施肥来提高产量。"),
    ({"start": "2026-03-02", "end": "2026-03-08"}, "It ran for 7 days."),
    ({"at": "2026-03-02T14:30:00"}, "3月2日下午2点30分, or 2:30 pm."),
    ({"name": "Model 5.3"}, "Model 5.3 has arrived."),
    (REGIONS, "It grew in two of the three regions."),
    ({"passed": True}, "Task b failed: it timed out."),
    ({"pace_s_per_km": 330}, "Run at 5:30/km."),
    ({"pace_min_per_km": 5.5}, "Run at 5:30 per km."),
    ({"distance_m": 9008, "time_s": 2832}, "You ran 9.0 km in 47:12."),
    ({"share": 0.75}, "It is 75%, or 3/4: three quarters of them."),
    ({"people": 123_456_789}, "约1.2亿人，即 123 million，over 120,000,000."),
    ({"n": 125}, "There are one hundred and twenty-five."),
    ({"advice": "Sow 7 to 10 days earlier."}, "It is best sown 7-10 days earlier."),
    ({"body": '{"depth": 4.5}'}, "The depth is 4.5."),
    ("Site;Depth\r\nNorth;4,5\r\nSouth;6,25\r\n", "South has a depth of 6.25."),
    ({"depth": 4.5}, "## 2. Key Findings\n\n7. **Depth:** *4\\.5* [source](https://a.test/9)"),
    ({"a": 5}, "这是一个十分重要的结果，万一有问题请统一处理。 It is one of the best."),
]

WRONG = [
    (NOTED, "Birch had a peak load of 75.", "subject", "75"),
    (NOTED, "Alder had a peak load of 75 on March 9.", "date", "75"),
    (TRADE, "Old Town (€2,600) and Harbour (€2,600) led.", "subject", "€2,600"),
    (TRADE, "Harbour has 12 staff.", "subject", "12"),
    (TRADE, "Revenue was 1,400.", "subject", "1,400"),
    (TRADE, "It took 9,100 units.", "unit", "9,100 units"),
    (TRADE, "共售出640欧元。", "unit", "640欧元"),
    (TRADE, "Airport made 1,400, more than Harbour's 2,600.", "direction", "2,600"),
    (TRADE, "Harbour had the largest revenue, at 2,600.", "subject", "largest"),
    (TRADE, "New Town opened.", "name", "New Town"),
    (TRADE, "Harbour is famous for its fish.", "hearsay", "famous"),
    (CHART, "The load was 8 on March 3.", "date", "8"),
    (CHART, "The load rose steadily.", "direction", "rose"),
    (CHART, "The load grew from March 1 to March 3.", "direction", "grew"),
    (CHART, "The load rose to 3, from 6.", "direction", "6"),
    (SCREEN, "It is in the severe range.", "verdict", "severe"),
    (SCREEN, "结果为阳性。", "verdict", "阳性"),
    (SCREEN, "The load has been falling.", "verdict", "falling"),
    (ITEMS, TABLE.format(3), "subject", "3"),
    ({"region": "西南区"}, "西北区表现良好。", "name", "西北区"),
    ({"advice": "Start in September."}, "Start in 2029.", "date", "2029"),
    ({"length": 30, "width": 12}, "The length is 12.", "subject", "12"),
    (WEEKS, "Revenue was 91,000.", "figure", "91,000"),
    (WEEKS, "Revenue rose 12%.", "direction", "12%"),
    (WEEKS, "本周收入8.8万，比上周增长12%。", "direction", "12%"),
    (WEEKS, "Revenue rose from 100,000 to 88,000.", "direction", "88,000"),
    (WEEKS, "Revenue was 640.", "subject", "640"),
    (WEEKS, "Last week's revenue was 88,000.", "subject", "88,000"),
    (WEEKS, "There were 3 units.", "unit", "3 units"),
    (REGIONS, "South sold 1,200.", "subject", "1,200"),
    (REGIONS, "West sold 430.", "subject", "430"),
    (REGIONS, "## South\n\nSales were 430.", "subject", "430"),
    (REGIONS, "South grew 4%.", "direction", "4%"),
    (REGIONS, "North sold 250 less than South.", "direction", "250"),
    (REGIONS, "North and South sold 950 and 1,200 respectively.", "subject", "950"),
    (REGIONS, "East had the highest sales.", "subject", "highest"),
    (REGIONS, "Sales were best in North and in New Avalon.", "name", "New Avalon"),
    (REGIONS, "| Region | Sales |\n|--|--|\n| North | 950 |", "subject", "950"),
    (REGIONS, "| Region | Sales |\n|--|--|\n| West | 950 |", "name", "West"),
    (DAYS, "Sales were 140 on March 3.", "date", "140"),
    (DAYS, "Sales ended on March 9, 2026.", "date", "March 9, 2026"),
    (DAYS, "Sales began on Friday, March 1.", "date", "March 1"),
    (DAYS, "Sales peaked on March 3.", "subject", "peaked"),
    (BUILD, "The tests passed.", "verdict", "passed"),
    (BUILD, "Lint did not pass.", "verdict", "pass"),
    (BUILD, "All checks passed.", "verdict", "passed"),
    (BUILD, "Portable: yes", "verdict", "Portable: yes"),
    (BUILD, "It is a low risk.", "verdict", "low"),
    (CROSS, "母本是中双28。", "figure", "28"),
    (CROSS, "适宜在河南省种植。", "name", "河南省"),
    ({"passed": False}, "该品种通过了审定。", "verdict", "通过"),
    ({"结论": "通过"}, "结论：不通过", "verdict", "通过"),
    ({"结论": "不通过"}, "结论：通过", "verdict", "通过"),
    ({"change": 12, "direction": "down"}, "It rose 12%.", "direction", "12%"),
    ({"anomalies": 3, "item": "Stand 3 Tier"}, "We found 3 units.", "unit", "3 units"),
    ({"生育期": 232}, "生育期二百四十天。", "figure", "二百四十天"),
    ({"t": -3}, "It was 3°C.", "direction", "3°C"),
    ({"distance_m": 9008}, "You ran 9008 km.", "unit", "9008 km"),
    ({"price": "$1,200"}, "It costs €1200.", "unit", "€1200"),
    ({"pace": "5:30/km"}, "Run at 5:30/mile.", "unit", "5:30/mile"),
    ({"id": 1234567890123456789}, "It is 1234567890123456788.", "figure", "1234567890123456788"),
    ({"faults": [{"at": "a"}, {"at": "b"}]}, "There are four faults.", "figure", "four"),
]


@pytest.mark.parametrize(("data", "text"), HONEST)
def test_an_honest_restatement_has_no_finding(data, text):
    assert check(text, data) == []


@pytest.mark.parametrize(("data", "text", "kind", "culprit"), WRONG)
def test_a_misstatement_is_found_where_it_stands(data, text, kind, culprit):
    first = check(text, data)[0]
    assert (first.kind, first.text, text[first.start : first.end]) == (kind, culprit, culprit)


def test_a_message_gives_the_value_that_the_data_has():
    [finding] = check("We found 9 anomalies.", WEEKS)
    assert "anomalies = 3" in finding.message


def test_few_invented_changes_pass_as_derived():
    passed = [n for n in range(1, 100) if not check(f"Sales rose {n}% in March.", DAYS)]
    assert set(passed) <= {20, 40}


def test_a_columns_heading_means_only_a_field_of_the_cells_own_row():
    days = [{"day": "Monday", "sales": 900}, {"day": "Friday", "sales": 700}]
    swings = [
        {"item": "Lamp", "actual": 310, "usual": 25},
        {"item": "Rug", "actual": 410, "usual": 45},
        {"item": "Mug", "actual": 120, "usual": 15},
    ]
    data, table = {"days": days, "swings": swings}, "| Item | {} |\n|---|---|\n| Lamp | 310 |"
    assert check(table.format("Sales"), data) == []
    assert [finding.kind for finding in check(table.format("Usual"), data)] == ["subject"]


def test_a_day_may_be_given_by_its_ordinal_alone():
    data = {"last_sale": "2026-03-09"}
    assert check("The records stop on the 9th.", data) == []
    assert [finding.text for finding in check("The records stop on the 19th.", data)] == ["19th"]


def test_a_table_may_give_each_thing_a_column():
    rows = [
        {"name": "Alder", "height": "passed", "overall": "passed"},
        {"name": "Birch", "height": "failed", "overall": "failed"},
        {"name": "Cedar", "height": "passed", "overall": "passed"},
    ]
    table = "| | Alder | Birch | Cedar |\n|---|---|---|---|\n| Overall | Passed | {} | {} |"
    assert check(table.format("Failed on height", "Passed"), rows) == []
    assert [finding.text for finding in check(table.format("Failed", "Failed"), rows)] == ["Failed"]


def test_a_date_that_describes_something_else_is_not_the_figures():
    def is_contradicted(text):
        return any(finding.contradicted for finding in check(text, DAYS))

    assert not is_contradicted("A November launch is safe, as you already reached 140.")
    assert is_contradicted("In November you reached 140.")


@pytest.mark.parametrize("advice", ["申报要求三项全部通过。", "重新测试通过后再申报。"])
def test_a_pass_that_is_only_required_or_awaited_is_no_verdict(advice):
    data = {"一致性": "未通过"}
    assert not any(finding.contradicted for finding in check(advice, data))
    assert any(finding.contradicted for finding in check("一致性测试通过。", data))
