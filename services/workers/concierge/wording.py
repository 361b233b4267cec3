"""Text in both of the team's languages, and the fields that its results share."""

from typing import Annotated

from cardmesh import Mark, localize


def both(en: str, zh: str) -> dict[str, str]:
    return {"en": en, "zh": zh}


def pick(language: str, en: str, zh: str) -> str:
    return localize(both(en, zh), language)


Notes = Annotated[list[str], Mark(both("Notes", "说明"))]
Notice = Annotated[str, Mark(both("Notice", "提示"), notice=True)]

ENTERTAINMENT = both(
    "Take this as entertainment, and let your own judgment make the decisions.",
    "以上仅供娱乐参考，主意还请您自己拿。",
)
