"""Properties of plans and of redaction. The other parsers have theirs beside their own tests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh.plans import plan_from, tasks_from
from tests.fuzz import targets

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

words = st.sampled_from(["a", "b", "w", "kg", "a/kg", "a/~", "", "{", "#/$defs/a", "三", "\ud800"])
keywords = st.sampled_from(["$ref", "$defs", "a", "allOf", "not", "type", "multipleOf", "kg"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.just(10**400) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keywords, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(keywords, values, max_size=2)
ids = st.sampled_from(["a", "b", "c"])
entries = st.fixed_dictionaries(
    {"task_id": ids, "assignee": st.just("w")},
    optional={
        "description": words,
        "input": objects,
        "depends_on": st.lists(ids, max_size=2),
        "input_from": st.dictionaries(words, words, max_size=1),
        "constraints": objects,
        "output_format": words | objects,
        "deadline_seconds": values,
    },
)


@seeded
@given(st.lists(entries, min_size=1, max_size=2) | values)
def test_any_plan_is_refused_with_a_reason_or_is_safe_to_run(plan):
    targets.check_plan(plan)


@seeded
@given(st.text(min_size=1), st.dictionaries(st.text(), st.integers() | st.text(), min_size=1), ids)
def test_a_saved_plan_reads_back(description, given_input, other):
    entry = {"task_id": "t", "assignee": "w", "description": description, "input": given_input}
    plan = {"plan": [{**entry, "depends_on": [other]}]}
    assert plan_from(tasks_from(plan)) == plan


@seeded
@given(st.lists(st.sampled_from([*"@.:/ +-'\"1a", "token=", "Bearer ", "://", "eyJ"])).map("".join))
def test_no_text_hides_an_identifier_that_follows_it(text):
    targets.redaction(text.encode())


@pytest.mark.parametrize("target", targets.SEEDS)
def test_the_fuzz_targets_hold_for_their_seeds(target):
    for seed in targets.SEEDS[target]:
        target(seed.encode())
