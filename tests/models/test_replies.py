"""Repairing models' replies, on generated text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardmesh import Invalid
from cardmesh.models.replies import parse_object, without_thinking
from cardmesh.schema import payloads

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


words = made_of(*"a字 {}[],:\"'\\\n#", "//", "/*", "```", "<think>", "</think>", "null")
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | words
keys = st.sampled_from(["a", "task_id", "名"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=5
)
objects = st.dictionaries(keys, values)
WRAPPINGS = [
    "@",
    "Here you go: @ Hope that helps!",
    "I filled in {name} as asked.\n@\nSee [1] and {that}.",
    "```json\n@\n```",
    'The shape is {"a": ...}, so:\n```\n@\n```\nDone.',
    '<think>Maybe {"a": 1}?</think>\n@',
    "[@]",
]


@seeded
@given(objects, st.sampled_from(WRAPPINGS), st.sampled_from([None, 2]))
def test_an_object_survives_any_wrapping(value, wrapping, indent):
    reply = wrapping.replace("@", json.dumps(value, indent=indent, ensure_ascii=False))
    assert parse_object(without_thinking(reply)) == value


@seeded
@given(objects.filter(bool))
def test_an_object_survives_comments_and_a_trailing_comma(value):
    body = json.dumps(value, indent=1, ensure_ascii=False)[1:-2]
    assert parse_object(f"{{ // the answer, as asked{body}, /* done */\n}}") == value


@seeded
@given(made_of(*"{}[]\":,'1a \n\\", "NaN", "1e999", "```", "//", "\ud83d"))
def test_any_reply_gives_a_sendable_object_or_is_refused(reply):
    try:
        value = parse_object(reply)
    except Invalid:
        return
    assert payloads.load_object(payloads.dumps(value).encode()) == value


@pytest.mark.parametrize("reply", ["{'a': True, b: None}", 'So: {"a": true, "b": null'])
def test_python_spelling_and_a_missing_brace_are_repaired(reply):
    assert parse_object(reply) == {"a": True, "b": None}
