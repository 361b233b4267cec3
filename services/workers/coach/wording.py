"""Text in both of the team's languages."""

Words = dict[str, str]


def both(english: str, chinese: str) -> Words:
    """What `Mark` and `localize` take."""
    return {"en": english, "zh": chinese}
