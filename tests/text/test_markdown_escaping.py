"""Escaping Markdown, on generated text."""

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cardmesh.text.markdown import escape, inert, plain

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"a字1 \t\n\\`*_[]()<>|~#-+=.!:&;", "&amp;", "&#35;", "--", "1.", "http://", "\x1b"]
markup = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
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


def test_a_models_markdown_stays_as_it_is_unless_it_holds_html_or_an_image():
    plain_markdown = "**Yes**: see [this](https://example.com), and `a <b> c`.\n\n- 1 < 2"
    assert inert(plain_markdown) == plain_markdown
    for risky in ("<script>x</script>", "a <b>b", "![x](https://example.com/x.png)", "\\\\<b>"):
        html = MarkdownIt().render(inert(f"**Yes**\n\n{risky}"))
        assert "<strong>" in html and not any(tag in html for tag in ("<script", "<b>", "<img"))
