"""Requests that each skill answers, by the skill's name. The matcher goes by these."""

from pathlib import Path

import yaml

_LISTED = yaml.safe_load(Path(__file__).with_name("examples.yaml").read_text("utf-8"))
_REVIEW = _LISTED.pop("review")

EXAMPLES: dict[str, list[str]] = {skill: own + _REVIEW for skill, own in _LISTED.items()}
