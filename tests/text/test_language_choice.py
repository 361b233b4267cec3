"""Telling a text's language, and picking a text for one."""

import pytest

from cardmesh.text.language import language_of, localize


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


def test_text_falls_back_to_english_and_then_to_any_language():
    assert [localize(text, "zh") for text in ({"en": "a"}, {"fr": "b"}, None)] == ["a", "b", ""]
