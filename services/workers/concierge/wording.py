"""Text in both of the team's languages, and the fields that its results share."""

from typing import Annotated

from cardmesh import Mark, localize


def both(en: str, zh: str) -> dict[str, str]:
    return {"en": en, "zh": zh}


def pick(language: str, en: str, zh: str) -> str:
    return localize(both(en, zh), language)


Notes = Annotated[list[str], Mark(both("Notes", "说明"))]
Notice = Annotated[str, Mark(both("Notice", "提示"), notice=True, reword=True)]

ENTERTAINMENT = both(
    "This is for entertainment, and no basis for any decision.",
    "以上内容仅供娱乐，不能作为任何决定的依据。",
)
