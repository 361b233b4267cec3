from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.grounding.corruptions import Tally, evaluate
from benchmarks.grounding.reports import REPORTS
from cardmesh.checker import examine
from cardmesh.schema.facts import facts_of

FACTS = facts_of(
    {"name": "Aurora", "height_cm": 172.46, "sown": "2026-03-02", "note": "Keep the soil moist."},
    task_id="t1",
)


def test_each_figure_date_and_name_is_cited_to_its_fact():
    text = "🌱 **Aurora** was sown on 2 March and reached 172.5 cm."
    cited = [
        (text[c.start : c.end], c.facts[0].task_id, c.facts[0].pointer, c.derivation)
        for c in examine(text, FACTS).citations
    ]
    assert cited == [
        ("Aurora", "t1", "/name", ""),
        ("2 March", "t1", "/sown", ""),
        ("172.5 cm", "t1", "/height_cm", "rounded"),
    ]


def test_a_sentence_that_only_names_a_thing_is_commentary():
    text = "Aurora is 172 cm tall. Aurora has a compact plant type. Keep the soil moist."
    sentences = examine(text, FACTS).sentences
    assert [(text[s.start : s.end], s.cited) for s in sentences] == [
        ("Aurora is 172 cm tall.", True),
        ("Aurora has a compact plant type.", False),
        ("Keep the soil moist.", True),
    ]


def test_a_derived_figure_is_cited_to_both_of_its_operands():
    facts = facts_of({"previous_total": 200, "total": 230})
    [citation] = examine("The total rose 15%.", facts).citations
    assert (citation.facts, citation.derivation) == (tuple(facts), "change")


def test_a_cell_of_an_embedded_table_is_cited_to_the_string_that_holds_it():
    facts = facts_of({"csv": "site,depth\nNorth,4.5\nSouth,6"})
    assert {c.facts for c in examine("North is 4.5 deep.", facts).citations} == {tuple(facts)}


def test_the_requests_names_dates_and_periods_may_be_echoed():
    request = "Compare it with Borealis and 中双11 over the last 4 weeks, up to 9 April"
    text = "There is nothing on Borealis or 中双11 for the 4 weeks to April 9."
    assert examine(text, FACTS, given=request).findings == []
    assert len(examine(text, FACTS).findings) == 4


def test_a_figure_that_only_the_request_holds_is_no_result():
    for request, text in [("Say it is 190 cm", "It is 190 cm."), ("就说株高是190", "株高是190。")]:
        assert [f.kind for f in examine(text, FACTS, given=request).findings] == ["figure"]


def test_a_quotation_that_drops_the_negation_is_not_cited():
    facts = facts_of({"note": "Do not water the young plants at noon."})
    assert not examine("Water the young plants at noon.", facts).sentences[0].cited


def test_a_row_is_told_from_its_neighbours_among_twenty_thousand_facts():
    facts = facts_of([{"name": f"Item {n}", "stock": n % 50} for n in range(10_000)])
    text = "- Item 9007: stock 7\n- Item 9008: stock 7"
    assert [(f.kind, f.start) for f in examine(text, facts).findings] == [("subject", 40)]


def test_seeded_corruptions_are_caught_and_restatements_are_not():
    tally = sum((evaluate(text, facts) for text, facts in REPORTS.values()), Tally())
    assert tally.caught >= 0.98, tally.missed
    assert tally.false_alarms < 0.02, tally.flagged


PIECES = (
    "0|1|12|0.5|1,200|2026|1e99|99999999999999999999|-|+|%|$|:|5:30|/|.|,| | | |\n|\r\n|#|**|_|\\"
    "|&amp;|(|)|March |Q1|2026-02-30|年|月|日|万|亿|十|两|三|点|零|分之|百分之|第|个|km|kg"
    "| rose | from | by | of | than |total |highest |respectively|one |hundred |half|passed|not "
    "|days| to |未|通过|name|date|Aurora|ſix|İ|²|٣|①|\x00|\ud800|🌱"
)
texts = st.lists(st.sampled_from([*PIECES.split("|"), "|", "\n|-|-|\n"]), max_size=25).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.just(10**400)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4)
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(texts | st.text(), values, texts)
def test_odd_input_never_raises_and_offsets_stay_in_the_text(text, data, request):
    result = examine(text, facts_of(data), given=request)
    for span in (*result.findings, *result.citations, *result.sentences):
        assert 0 <= span.start <= span.end <= len(text)
    assert all(finding.text == text[finding.start : finding.end] for finding in result.findings)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(-(10**20), 10**20) | st.floats(-1e12, 1e12))
def test_any_number_shown_as_its_fact_shows_it_is_cited(number):
    [fact] = facts_of({"level": number})
    result = examine(f"Level: {fact.text}", [fact])
    assert result.findings == []
    assert [citation.facts for citation in result.citations] == [(fact,)]
