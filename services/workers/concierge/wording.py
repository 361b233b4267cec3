"""Text in both of the team's languages."""

from cardmesh import localize


def both(en: str, zh: str) -> dict[str, str]:
    return {"en": en, "zh": zh}


def pick(language: str, en: str, zh: str) -> str:
    return localize(both(en, zh), language)
