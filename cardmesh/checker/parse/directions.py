"""The words that call a figure a rise or a fall."""

import re
from functools import lru_cache

_UP = (
    r"rose|ris(?:e[ns]?|ing)|gr[eo]w(?:n|s|ing|th)?|increas(?:e[ds]?|ing)|gain(?:ed|s|ing)?|up"
    r"|(?:climb|jump)(?:ed|s|ing)?|surg(?:e[ds]?|ing)"
)
_DOWN = (
    r"fell|fall(?:en|s|ing)?|drop(?:ped|s|ping)?|(?:decreas|declin|reduc|plung)(?:e[ds]?|ing)"
    r"|reduction|down|shr[aiu]nk|lost|loss|(?:dip|slip)(?:ped|s)?"
)
_HAN_UP = "增长|增加|上升|上涨|提高|提升|增产|增幅|涨幅|回升|高出|多出|升高|[增涨升]"
_HAN_DOWN = "下降|减少|下跌|下滑|降低|减产|降幅|跌幅|回落|缩短|亏损|[减跌降]"
_HAN_FILL = r"(?:了|幅度|达|为|率|[:\s])*"
_LINK = r"(?:\s\w+ly)?(?:(?:\s(?!to\b|from\b)[a-z]+){0,4}?\s(?:by|of)|\s(?:was|is)|:)?\s*(?:an?\s)?"


def _either(up: str, down: str, template: str) -> re.Pattern[str]:
    return re.compile(template.format(f"(?:(?P<up>{up})|{down})"), re.IGNORECASE)


_BEFORE = (
    _either(_HAN_UP, _HAN_DOWN, "{}(?<!增减|涨跌|升降)(?<!增减幅|涨跌幅)" + _HAN_FILL + "$"),
    _either("[高多]", "[低少矮]", r"[比较][^，。；]*(?<![最至]){}了?\s?$"),
    _either("[↑▲]", "[↓▼]", r"{}\s?$"),
)
_AFTER = (
    _either(
        "higher|more|above|greater|larger|taller|longer|increase|rise|gain|growth|jump",
        "lower|less|fewer|below|smaller|shorter|decrease|drop|decline|fall|loss|reduction",
        r"^\s{}\b",
    ),
    _either("增长|增幅|涨幅|提升", "下降|降幅|跌幅|下滑", "^的{}"),
)
_WORD = (_either(_UP, _DOWN, r"\b{}\b"), _either(_HAN_UP, _HAN_DOWN, "{}"))
_CHANGE = re.compile(
    r"\b(?:change|delta|diff|difference|vs|versus|trend|[wmy]o[wmy])\b|变化|变动|增减|涨跌|[同环]比|差",
    re.IGNORECASE,
)


def direction_at(before: str, after: str) -> int:
    """1 if the text around a figure says that something rose by it, -1 if it fell, else 0."""
    if said := next(filter(None, (pattern.search(after) for pattern in _AFTER)), None):
        return 1 if said["up"] else -1
    english = [*_WORD[0].finditer(before)][-1:]
    for word in english:
        is_phrasal = re.search(r"(?:ma[dk]\w+ |-)$", before[: word.start()])
        if not is_phrasal and re.fullmatch(_LINK, before[word.end() :], re.IGNORECASE):
            return 1 if word["up"] else -1
    said = next(filter(None, (pattern.search(before) for pattern in _BEFORE)), None)
    return 0 if not said else 1 if said["up"] else -1


def movements(text: str) -> list[tuple[int, int, int]]:
    """The start and end of each word of movement, in order, with 1 for upward or -1."""
    text = re.sub("增减|涨跌|升降", "§§", text)
    words = (word for pattern in _WORD for word in pattern.finditer(text))
    return sorted((*word.span(), 1 if word["up"] else -1) for word in words)


@lru_cache(maxsize=4096)
def leaning(text: str) -> int:
    """1 if the last word of movement in `text` is upward, -1 if it is downward, else 0."""
    words = movements(text)
    return words[-1][2] if words else 0


@lru_cache(maxsize=4096)
def names_a_change(label: str) -> bool:
    """Whether a field with this label holds a change, so that its sign is a direction."""
    return bool(leaning(label) or _CHANGE.search(label))
