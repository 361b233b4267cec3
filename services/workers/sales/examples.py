"""Requests that each skill answers, by the skill's name. The matcher goes by these."""

from pathlib import Path

import yaml

EXAMPLES: dict[str, list[str]] = yaml.safe_load(
    Path(__file__).with_name("examples.yaml").read_text("utf-8")
)
