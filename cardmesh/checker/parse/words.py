"""Words in English and Chinese, in a form that survives case, accents and inflection."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

HAN = "\u3400-\u9fff"

_TOKEN = re.compile(rf"[{HAN}%]|(?:(?<![\w.-])-)?\d+(?:\.\d+)?|[^\W\d_{HAN}]+")
_TERM = re.compile(rf"[{HAN}]+|[^\W\d_{HAN}]+|\d+")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_BRACKETS = re.compile(r"\([^()]*\)")
_NARROW = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；！？"},
    **str.maketrans("−’′″“”\u00a0\u202f\u3000\u2011￥", '-\'\'"""   -¥'),
}
_FILLER = re.compile(
    r"an?|the|of|in|on|at|to|for|by|and|or|is|are|was|were|be|been|has|have|had|with|from|as|its?"
    r"|per|that|s|count|number|num|pct|percent"
)
_SYNONYMS = {
    "previous": r"prev|prior|last|before|earlier|preceding",
    "current": r"this|now|latest",
    "average": r"avg|mean|averag(?:ed|es|ing)",
    "maximum": r"max|highest|peak(?:ed|s|ing)?",
    "minimum": r"lowest",
    "valu": r"worth",
}
# Keys are mostly English, even where the text is Chinese. These are words that any data may use.
_GLOSSARY = {
    "previous": "上周 上期 上月 去年",
    "average": "平均 均值 周均 日均 月均",
    "total": "合计 总计 累计 总分 总额 总量 总数",
    "maximum": "满分 上限 最高",
    "minimum": "下限 最低",
    "longest": "最长",
    "closing": "期末",
    "planned": "计划",
    "recent": "近期",
    "actual": "实际",
    "usual": "通常 平常",
    "share": "占比 份额",
    "trend": "趋势",
    "value": "金额 价值",
    "price": "价格 单价",
    "cost": "成本",
    "profit": "利润",
    "revenue": "收入 营收",
    "rows": "行数",
    "distance": "距离 里程",
    "height": "高度 身高",
    "weight": "重量 体重",
    "temperature": "温度 气温",
    "age": "年龄",
}
_ENGLISH = {han: word for word, spellings in _GLOSSARY.items() for han in spellings.split()}


class Token(NamedTuple):
    start: int
    end: int
    text: str


def normalize(text: str) -> str:
    """`text` with full-width and typographic forms made plain. Its length does not change."""
    return text.translate(_NARROW)


@lru_cache(maxsize=8192)
def unaccented(word: str) -> str:
    """`word` without case or accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=1024)
def tokens(text: str) -> tuple[Token, ...]:
    """The words, numbers and single Chinese characters of `text`, folded."""
    return tuple(Token(m.start(), m.end(), unaccented(m[0])) for m in _TOKEN.finditer(text))


@lru_cache(maxsize=8192)
def phrase(text: str) -> tuple[str, ...]:
    """`text` as a key that ignores spacing, punctuation and case."""
    return tuple(map(unaccented, _TOKEN.findall(normalize(text))))


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """What the forms of an English word share: `anomaly` and `anomalies` have one stem."""
    word = unaccented(word)
    for meaning, pattern in _SYNONYMS.items():
        if word == meaning or re.fullmatch(pattern, word):
            return meaning
    word = re.sub(r"(?<=..)(?:ies|ied)$", "y", word)
    word = re.sub(r"(?<=...)(?:ing|ed|es|(?<!s)s|e)$", "", word)
    return re.sub(r"(?<=..)([a-z])\1$", r"\1", word)


@lru_cache(maxsize=8192)
def terms(text: str) -> frozenset[str]:
    """What `text` speaks of: English stems, and pairs of Chinese characters."""
    found: set[str] = set()
    for word in _TERM.findall(_CAMEL.sub(" ", text)):
        if "\u3400" <= word[0] <= "\u9fff":
            found.update(word[i : i + 2] for i in range(max(1, len(word) - 1)))
        elif not _FILLER.fullmatch(word.lower()):
            found.add(stem(word))
    return frozenset(found | {stem(_ENGLISH[term]) for term in found if term in _ENGLISH})


@lru_cache(maxsize=8192)
def label_terms(label: str) -> frozenset[str]:
    """The terms by which a text names a field. A writer may leave out the part in brackets."""
    label = normalize(label)
    own = terms(_BRACKETS.sub(" ", label)) or terms(label)
    return frozenset() if own == terms("value") else own


class Phrases:
    """Finds known phrases in a text, in time that does not grow with their number."""

    def __init__(self, known: Iterable[tuple[str, ...]]) -> None:
        self._known = {words for words in known if words}
        lengths: dict[str, set[int]] = {}
        for words in self._known:
            lengths.setdefault(words[0], set()).add(len(words))
        self._lengths = {first: sorted(sizes, reverse=True) for first, sizes in lengths.items()}

    def find(self, text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """The start, end and key of each phrase, the longest where several begin together."""
        found = tokens(text)
        words = tuple(token.text for token in found)
        at = 0
        while at < len(words):
            for size in self._lengths.get(words[at], ()):
                if at + size <= len(words) and words[at : at + size] in self._known:
                    yield found[at].start, found[at + size - 1].end, words[at : at + size]
                    at += size - 1
                    break
            at += 1


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """`text` with each span overwritten, so that a later scan does not read it again."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "§" * (end - start)
    return "".join(letters)
