"""Numbers as people write them: "1,200.5", "2.5k", "$3m", "twenty-one", "3万5", "两百五十".

A capital M or B after digits is a million or a billion. A small m is one only after a currency.

text2num and cn2an are not used: the first fails on "a thousand" and "one and a half million", the
second reads 三四 ("three or four") as 34, and neither says how exact a number is.
"""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from cardmesh.text.spans import LEFT, RIGHT, Found, narrow
from cardmesh.text.units import CURRENCY_SIGN, SCALES

Number = int | float

HAN_DIGITS = "零〇一二两三四五六七八九"
_SMALL = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"
    "|fifteen|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split("|"))},
    **{word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)},
    **dict(zip(HAN_DIGITS, (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True)),
}

_BELOW_100 = rf"(?:(?:{_TENS})(?:[\s-](?:{_SMALL}))?|{_SMALL})(?![a-z])"
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion)(?![a-z])"
_ENGLISH = (
    rf"(?:{_BELOW_100}|a(?=\s{_SCALE}))(?:\s{_SCALE}(?:\s(?:and\s)?{_BELOW_100})?){{0,6}}"
    rf"(?:(?:\spoint(?:\s(?:{_SMALL})(?![a-z])){{1,6}}|\sand\sa\shalf)(?:\s{_SCALE})?)?"
)
# The 千 of 千克 and the 百 of 百分点 belong to the unit.
_HAN_SCALE = r"(?:[十百千万]?[万亿]|百(?!分[点比之位])|千(?![克米卡瓦焦]))"
HAN_NUMBER = (
    rf"[{HAN_DIGITS}十](?:(?!两)[{HAN_DIGITS}十]|两(?=[百千万])|{_HAN_SCALE}){{0,20}}"
    rf"(?:点(?:(?!两)[{HAN_DIGITS}]){{1,6}}[万亿]?)?"
)
# Groups of two before the last are Indian: 12,34,567.
_GROUPED = r"\d{1,3}(?:,\d{3}){1,30}|[1-9]\d?(?:,\d{2}){1,9},\d{3}"

COUNT = rf"(?:\d{{1,4}}|{_ENGLISH}|(?![零〇])[{HAN_DIGITS}十][{HAN_DIGITS}十百]{{0,5}})"
"""A pattern for a small whole number."""

NUMBER = (
    rf"(?P<sign>(?<![a-z0-9.%)-])[-+]|负)?(?:(?P<currency>{CURRENCY_SIGN})"
    r"(?P<late_sign>(?<![a-z])-)?\s?)?(?P<percent>百分之)?(?P<number>"
    rf"(?P<digits>(?:(?:{_GROUPED})(?!\d)|\d{{1,90}}|(?<![\w.§)%])(?=\.\d))"
    r"(?:\.\d{1,90})?(?:e(?:-[1-3]?|\+?1?)\d{1,2}(?![0-9a-z]))?)"
    r"(?P<rest>(?:\s?[¼½¾]|\sand\sa\shalf|\s[1-9]/[2348](?![0-9/]))?"
    rf"(?:\s?{_SCALE}|(?:\s?[bm]n|k|(?-i:[MB])|(?(currency)[mb]|(?!)))(?![a-z])"
    rf"|\s?(?P<more>[多余])?{_HAN_SCALE}(?:(?<=亿)\d{{1,4}}[千百]?万)?"
    r"(?:[1-9](?:[千百]|(?![0-9%]|\.\d)))?)?)"
    rf"|{LEFT}(?P<words>{_ENGLISH}){RIGHT}|(?P<han>{HAN_NUMBER}))"
)
"""A pattern for any number, to compile with IGNORECASE. `read_number` takes its match."""

_TOKEN = re.compile(r"\d/\d|\d+|[a-z]+|\S")


class Numeral(NamedTuple):
    """A number with what its spelling says besides."""

    size: Decimal
    """The value without its sign."""
    sign: int
    """1 or -1 if a sign is written, else 0."""
    step: float
    """The place of the last digit written: 0.01 for `3.14`, and 1000 for `12k`."""
    scale: int
    """What multiplies its digits: 1000 for `12k`."""

    @property
    def value(self) -> Number:
        size = int(self.size) if self.size == int(self.size) else float(self.size)
        return -size if self.sign < 0 else size


def find_numbers(text: str) -> list[Found[Number]]:
    """Every number in `text`, in order. Digits that end a word ("B12", "ISO-9001") are none."""
    text = narrow(text)
    found = []
    for match in re.finditer(NUMBER, text, re.IGNORECASE):
        start = match.start() if match["sign"] or match["late_sign"] else match.start("number")
        before, after = text[max(match.start() - 2, 0) : match.start()], text[match.end() :][:2]
        if match["digits"] and (
            (not match["currency"] and re.search(r"(?i)(?:[a-z0-9_]|\d\.|[a-z]-)$", before))
            or (not match["rest"] and re.match(r"\d|\.\d", after))
        ):
            continue
        try:
            found.append(Found(read_number(match).value, start, match.end()))
        except ValueError:
            continue
    return found


def parse_number(text: str) -> Number:
    """The number that the whole of `text` spells. Raises ValueError if it spells none."""
    text = text.strip()
    if text.isdecimal() and len(text) < 19:
        return int(text)
    found = find_numbers(text)
    if len(found) != 1 or found[0].end - found[0].start != len(text):
        raise ValueError(f"{text!r} is not a number")
    return found[0].value


def read_number(match: re.Match[str]) -> Numeral:
    """The number in a match of NUMBER. Raises ValueError for a rough figure such as 三四."""
    sign = {"-": -1, "负": -1, "+": 1}.get(match["sign"] or match["late_sign"], 0)
    if match["digits"]:
        digits = Decimal(match["digits"].replace(",", ""))
        size, step, scale = _evaluate(match["rest"], digits)
        return Numeral(size, sign, step, scale)
    han = match["han"] or ""
    if len(han) > 2 and not han.strip(HAN_DIGITS):  # Digit by digit, as in 一九九〇.
        return Numeral(Decimal("".join(str(_VALUES[digit]) for digit in han)), sign, 1, 1)
    if re.search(f"[{HAN_DIGITS[2:]}]{{2}}", han.partition("点")[0]):
        raise ValueError(f"{han} is a rough figure")
    size = _evaluate(match["number"])[0]
    return Numeral(size, sign, min(_place(size.normalize()), 1), 1)


def with_decimal_point(digits: str, mark: str) -> str | None:
    """`1.234,5` as `1234.5`, if `mark` is the decimal mark. None if it cannot be."""
    whole, _, decimals = digits.partition(mark)
    whole = re.sub("[.,' ]", ",", whole)
    is_grouped = whole[:1] != "0" and re.fullmatch(_GROUPED, whole)
    plain = (whole.replace(",", "") if is_grouped else whole) + (decimals and f".{decimals}")
    return plain if re.fullmatch(r"\d*\.?\d+", plain) else None


def _place(digits: Decimal) -> float:
    return 10.0 ** int(digits.as_tuple().exponent)


def _evaluate(words: str, digits: Decimal | None = None) -> tuple[Decimal, float, int]:
    """The value, step and scale of number words in either language, after any `digits`.

    A scale multiplies all the smaller parts before it: 二千三百万 is (2000 + 300) × 10,000.
    """
    if digits is not None and not words:
        return digits, _place(digits), 1
    parts = [] if digits is None else [(1, digits)]
    step, scale, decimals = _place(digits or Decimal(1)), 1, 0
    tokens = _TOKEN.findall(words.lower())
    for at, token in enumerate(tokens):
        if size := SCALES.get(token):
            below = [value for place, value in parts if place <= size] or [Decimal(1)]
            parts = [
                *(part for part in parts if part[0] > size),
                (size, sum(below, Decimal()) * size),
            ]
            step, scale, decimals = step * size, scale * size, 0
        elif token in ("point", "点"):
            decimals = 1
        elif token == "half" or token in "¼½¾" or "/" in token:
            top, _, bottom = token.replace("half", "½").partition("/")
            parts.append((1, Decimal(unicodedata.numeric(top)) / int(bottom or 1)))
            step = 0.01
        elif token in _VALUES or token.isdigit():
            value = Decimal(_VALUES.get(token, token)).scaleb(-decimals)
            step, scale, decimals = 1, 1, decimals and decimals + 1
            # A last digit straight after a Chinese scale is of the next place: 两百五 is 250.
            if 0 < at == len(tokens) - 1 and tokens[at - 1] in "百千万亿":
                step = SCALES[tokens[at - 1]] // 10
            parts += [(1, value * int(step))] if value else []
    return sum((value for _, value in parts), Decimal()), step, scale
