"""From the words in a results column to a verdict.

A cell passes only if all of it is a known way to say so. Whatever else it holds is never a pass.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Literal

from cardmesh import Mark

Verdict = Literal["passed", "failed", "unclear", "missing"]
Overall = Literal["passed", "failed", "incomplete"]

LABELS = {
    "distinctness": {"en": "Distinctness", "zh": "特异性"},
    "uniformity": {"en": "Uniformity", "zh": "一致性"},
    "stability": {"en": "Stability", "zh": "稳定性"},
    "overall": {"en": "Overall DUS verdict", "zh": "DUS 总体结论"},
}
_VERDICTS = {
    "passed": {"en": "passed", "zh": "通过"},
    "failed": {"en": "failed", "zh": "未通过"},
    "unclear": {"en": "unclear", "zh": "结果不明确"},
    "missing": {"en": "no result", "zh": "缺少结果"},
    "incomplete": {"en": "incomplete", "zh": "尚不能判定"},
}
VARIATION = {"en": "Coefficient of variation", "zh": "变异系数"}
MARKS = {test: Mark(label, values=_VERDICTS, key=True) for test, label in LABELS.items()}

_QUALITIES = {
    "distinctness": "特异性?|可区别性?|(?:clearly )?distinct(?:ness|ive)?",
    "uniformity": "一致性?|整齐(?:一致)?|(?:sufficiently )?uniform(?:ity)?|homogeneous",
    "stability": "稳定性?|stable|stability",
    "overall": "dus",
}
_APPROVED = (
    "通过|通過|合格|达标|符合(?:要求|标准)?|具备|具有"
    "|pass(?:ed|es)?|ok|qualified|satisfactory|met|compliant"
)
_YES = "是|有|yes|y|true|[√✓✔✅]"
_NO = "否|no|n|false|[x×✗✘❌]|fail(?:ed|s|ure)?|rejected|失败"
_NOT = "未能?|不予?|没有?|无|非|(?:did |does )?not |didn't |non[- ]?|un|in|no "
_TEST = r"(?:(?:dus ?)?(?:测试|鉴定|检测|test )|dus ?)?"
_REMARK_BREAK = re.compile(r"[;:()。]|(?<!\d),|,(?!\d)| - ")
# What may follow a pass without casting doubt on it: a year, a date or a coefficient of variation.
_HARMLESS = re.compile(r"(?:19|20)\d\d[-/.\d年月日]*|(?:(?:cv|变异系数) ?[=为]? ?)?(?:[\d.,]+ ?%)?")


def read_verdict(cell: str, test: str) -> Verdict:
    """What one cell says of `test`."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("_", " ").split())
    text = re.sub(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])|\ufe0f", "", text).replace("’", "'")
    parts = [part for raw in _REMARK_BREAK.split(text) if (part := raw.strip(" .!"))]
    if not parts:
        return "missing"
    quality = _QUALITIES[test]
    subject = rf"{_TEST}(?:(?:{quality})(?:测试|鉴定| test)? ?)?"
    good = rf"(?:{_APPROVED})(?:{quality})?|(?:{quality})(?<!性)(?<!ness)(?<!ity)(?<!dus)"
    passing = re.compile(rf"{subject}已?(?:{good}|有(?:{quality}))|{_YES}")
    failing = re.compile(rf"{subject}(?:(?:{_NOT})(?:{good}|{quality})|{_NO})")
    if "?" in text:
        return "unclear"
    if any(map(failing.fullmatch, parts)):
        return "unclear" if any(map(passing.fullmatch, parts)) else "failed"
    telling = [part for part in parts if not _HARMLESS.fullmatch(part)]
    return "passed" if telling and all(map(passing.fullmatch, telling)) else "unclear"


def verdict_of(cells: Iterable[str], test: str) -> Verdict:
    """What all of a variety's cells say of `test`. It passes only if every one of them does."""
    verdicts = {read_verdict(cell, test) for cell in cells} or {"missing"}
    if len(verdicts) == 1:
        return verdicts.pop()
    return "failed" if "failed" in verdicts else "unclear"


def verdicts_of(results: Mapping[str, list[str]]) -> dict[str, Verdict]:
    """By test. The file's own conclusion can stand in the way of a pass, but never make one."""
    tests = [test for test in LABELS if test != "overall" or any(results.get(test, ()))]
    return {test: verdict_of(results.get(test, ()), test) for test in tests}


def overall(verdicts: Iterable[Verdict]) -> Overall:
    found = set(verdicts)
    if "failed" in found:
        return "failed"
    return "passed" if found == {"passed"} else "incomplete"
