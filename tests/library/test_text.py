"""Repairing models' replies and escaping Markdown, on generated text."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cardmesh import Invalid
from cardmesh.models.replies import parse_object, without_thinking
from cardmesh.schema import payloads
from cardmesh.text.language import language_of, localize
from cardmesh.text.markdown import escape, inert, plain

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


MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
markup = made_of(
    *"a字1 \t\n\\`*_[]()<>|~#-+=.!:&;", "&amp;", "&#35;", "--", "1.", "http://", "\x1b"
)


@settings(seeded, max_examples=1000)
@given(markup, st.sampled_from(["@", "- @", "## @", "| h |\n|---|\n| @ |"]))
@example("-- -", "@")
@example("--", "- @")
@example("a #", "## @")
def test_escaped_text_shows_as_itself(text, place):
    tokens = MARKDOWN.parse(place.replace("@", escape(text) or "x"))
    expected = MARKDOWN.parse(place.replace("@", "x"))
    assert [token.type for token in tokens] == [token.type for token in expected]
    shown = [token for token in tokens if token.type == "inline"][-1].children
    assert [(part.type, part.content) for part in shown] == [("text", plain(text) or "x")]


def test_ordinary_text_is_left_readable():
    assert escape("snake_case, -3.5% & C# (2026-01-02)") == "snake_case, -3.5% & C# (2026-01-02)"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Describe 北京大学", "en"),
        ("把 VO2max 做成 PPT", "zh"),
        ("请介绍 New York Stock Exchange", "zh"),
        ("What is 你好 in French?", "en"),
        ("", "en"),
    ],
)
def test_names_do_not_decide_the_language(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize("text", ["東京の天気を教えて", "今月の売上高合計", "서울 天氣 알려줘"])
def test_japanese_and_korean_are_not_taken_for_chinese(text):
    assert language_of(text) == "en"


def test_a_models_markdown_stays_as_it_is_unless_it_holds_html_or_an_image():
    plain_markdown = "**Yes**: see [this](https://example.com), and `a <b> c`.\n\n- 1 < 2"
    assert inert(plain_markdown) == plain_markdown
    for risky in ("<script>x</script>", "a <b>b", "![x](https://example.com/x.png)", "\\\\<b>"):
        html = MarkdownIt().render(inert(f"**Yes**\n\n{risky}"))
        assert "<strong>" in html and not any(tag in html for tag in ("<script", "<b>", "<img"))


def test_text_falls_back_to_english_and_then_to_any_language():
    assert [localize(text, "zh") for text in ({"en": "a"}, {"fr": "b"}, None)] == ["a", "b", ""]
