"""The two languages that cardmesh reads and writes, and text given in both."""

import re
from collections.abc import Mapping
from typing import Literal

Language = Literal["en", "zh"]

Text = str | Mapping[str, str]
"""One string for every language, or one each: `{"en": "Height", "zh": "株高"}`."""

_HAN = re.compile(r"[\u3400-\u9fff]")
_KANA_OR_HANGUL = re.compile(r"[\u3041-\u3096\u30a1-\u30fa\uff66-\uff9d\uac00-\ud7a3]")
_CHINESE_ONLY = re.compile("[吗呢请把你给帮么这个们]")
_CAPITALISED_NAME = re.compile(r"(?<=[\u3400-\u9fff]) ?[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_LOWER_CASE_WORD = re.compile(r"(?<![A-Za-z0-9_./-])[A-Za-z][a-z]+(?![A-Za-z0-9_/-]|\.\w)")


def language_of(text: str) -> Language:
    """The language in which code answers a request: Chinese for Chinese, and else English.

    Names do not decide it: "Describe 秦油2026" is English, and "把 VO2max 做成 PPT" is Chinese.
    """
    han = len(_HAN.findall(text))
    # Japanese and Korean use Chinese characters too. Chinese may quote a name in their scripts.
    if not han or len(_KANA_OR_HANGUL.findall(text)) > len(_CHINESE_ONLY.findall(text)) * 3:
        return "en"
    # A Chinese name runs to about four characters; it takes more to outweigh each English word.
    words = len(_LOWER_CASE_WORD.findall(_CAPITALISED_NAME.sub("", text)))
    particles = len(re.findall(r"[的了吗呢请把我你是和在给帮么怎写查看，。？]", text))
    return "zh" if han + 3 * particles > 4 * words else "en"


def localize(text: Text | None, language: str) -> str:
    """`text` in `language`, else in English, else in whatever language it has."""
    if text is None or isinstance(text, str):
        return text or ""
    return text.get(language) or text.get("en") or next(iter(text.values()), "")
