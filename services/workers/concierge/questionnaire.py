"""Questionnaires, which are data: the shipped ones, and those in CONCIERGE_QUESTIONNAIRES."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError, model_validator

from cardmesh import Fail, localize
from cardmesh.tables import TableError, decode_text

Text = str | dict[str, str]

_FOLDER_VARIABLE = "CONCIERGE_QUESTIONNAIRES"


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Option(_Part):
    value: NonNegativeInt
    text: Text
    aliases: list[str] = []


class Band(_Part):
    up_to: int
    name: Text
    advice: Text = ""


class Alert(_Part):
    """A message that any answer to `item` above the lowest option calls for."""

    item: int
    message: Text
    words: list[str] = []
    """Phrases that call for the message by themselves."""
    if_unanswered: Text = ""
    """Said instead when only a total is known."""


class Questionnaire(_Part):
    name: str = Field(min_length=1)
    title: Text = ""
    aliases: list[str] = []
    topics: list[str] = []
    """What it screens for. Asking to be screened for one of these starts it."""
    instruction: Text = ""
    options: list[Option] = Field(min_length=2)
    items: list[Text] = Field(min_length=1, max_length=99)
    reverse: list[int] = []
    """The items whose scale runs the other way."""
    bands: list[Band] = Field(min_length=1)
    positive_from: int | None = None
    alerts: list[Alert] = []
    credit: Text = ""

    @property
    def values(self) -> list[int]:
        return sorted(option.value for option in self.options)

    @property
    def numbers(self) -> range:
        return range(1, len(self.items) + 1)

    @property
    def totals(self) -> range:
        return range(self.values[0] * len(self.items), self.values[-1] * len(self.items) + 1)

    def points(self, item: int, answer: int) -> int:
        return self.values[0] + self.values[-1] - answer if item in self.reverse else answer

    def is_positive(self, item: int, answer: float) -> bool:
        """Whether an answer, even one out of range, is other than the item's mildest."""
        return answer < self.values[-1] if item in self.reverse else answer > self.values[0]

    def voiced(self, text: str) -> set[int]:
        """The items whose alert `text` calls for. Quoting an item is not saying it."""
        items = any_of(wording for item in self.items for wording in spellings(item))
        own_words = re.sub(items, " ", plain(text))
        return {alert.item for alert in self.alerts if re.search(any_of(alert.words), own_words)}

    def help(self, items: Collection[int], language: str) -> list[str]:
        """The messages that positive answers to these items call for."""
        return [localize(alert.message, language) for alert in self.alerts if alert.item in items]

    def band(self, total: int) -> tuple[Band, int]:
        """The band that holds a total, and that band's lowest total."""
        below = [band for band in self.bands if band.up_to < total]
        return self.bands[len(below)], below[-1].up_to + 1 if below else self.totals[0]

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if len(set(self.values)) < len(self.options):
            raise ValueError("two options have the same value")
        ends = [band.up_to for band in self.bands]
        if ends != sorted(set(ends)) or ends[-1] != self.totals[-1]:
            raise ValueError(f"the bands' `up_to` must rise, and end at {self.totals[-1]}")
        for item in (*self.reverse, *(alert.item for alert in self.alerts)):
            if item not in self.numbers:
                raise ValueError(f"there is no item {item}; they run from 1 to {len(self.items)}")
        return self


def plain(text: str) -> str:
    """`text` in lower case and ordinary width."""
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'")


def spellings(text: Text) -> list[str]:
    return [text] if isinstance(text, str) else list(text.values())


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for any of the phrases in a `plain` text, whatever their spaces and punctuation."""
    patterns = []
    for phrase in sorted(phrases, key=len, reverse=True):
        if words := re.findall(r"[a-z]+|[0-9]+|[^\W_]", plain(phrase)):
            before = "(?<![a-z])" if words[0].isascii() else ""
            after = "(?![0-9])" if words[-1].isdigit() else "(?![a-z])" * words[-1].isascii()
            patterns.append(before + r"[^\w\n]{0,3}".join(words) + after)
    return f"(?:{'|'.join(patterns) or '(?!)'})"


def load(path: Path) -> Questionnaire:
    try:
        return Questionnaire.model_validate(yaml.safe_load(decode_text(path.read_bytes(), "it")))
    except ValidationError as error:
        cause = "; ".join(
            f"{'.'.join(map(str, each['loc'])) or 'the file'}: {each['msg']}"
            for each in error.errors()
        )
    except (OSError, TableError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
    raise Fail(f"the questionnaire {path} is not valid: {cause}", reason="BAD_CONFIGURATION")


@cache
def catalogue() -> Mapping[str, Questionnaire]:
    """Every questionnaire, by name. A user's own replaces a shipped one of the same name."""
    folders = [Path(__file__).parent / "questionnaires"]
    if own := os.environ.get(_FOLDER_VARIABLE):
        folders.append(Path(own).expanduser())
        if not folders[-1].is_dir():
            raise Fail(
                f"{_FOLDER_VARIABLE} is {own}, which is no folder", reason="BAD_CONFIGURATION"
            )
    paths = [
        path
        for folder in folders
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".yaml", ".yml", ".json") and not path.name.startswith(".")
    ]
    return {form.name: form for form in map(load, paths)}
