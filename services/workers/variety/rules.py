"""The rules file: what an application needs, and on whose word."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cardmesh import Context, Fail, File
from cardmesh.tables import decode_text

_SAMPLE = Path(__file__).with_name("sample_rules.yaml")
_SHAPE = (
    "A rules file is YAML or JSON with source, date, form and a list of attachments, and"
    " optionally crop, notice and a list of cultivation points. Each text is a string, or"
    " {en: ..., zh: ...}; put quotation marks round one that contains a colon."
)
_RAPESEED = re.compile(r"油菜|\b(rape(seed)?|canola|colza|napus|osr)\b")

Words = Annotated[str, Field(min_length=1)]
Text = (
    Words | Annotated[dict[Annotated[str, Field(pattern="^(en|zh)$")], Words], Field(min_length=1)]
)


class Rules(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    source: Text
    date: Words
    form: Text
    attachments: Annotated[list[Text], Field(min_length=1)]
    cultivation: list[Text] = []
    crop: Text | None = None
    notice: Text | None = None

    def cover(self, crop: str | None) -> bool:
        """False only if the rules and the record each name a crop, and not the same one."""
        if not crop or not self.crop:
            return True
        names = [self.crop] if isinstance(self.crop, str) else self.crop.values()
        theirs = _usual_name(crop)
        return any(ours in theirs or theirs in ours for ours in map(_usual_name, names))


async def load_rules(ctx: Context) -> Rules:
    """The user's rules, or else the sample."""
    file = await ctx.file("rules") or File(_SAMPLE.name, _SAMPLE.read_bytes())
    try:
        return Rules.model_validate(_parse(file))
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(
            f"item {part + 1}" if isinstance(part, int) else part
            for depth, part in enumerate(problem["loc"][:2])
            if depth == 0 or isinstance(part, int)
        )
        cause = f"{place}: {problem['msg'].lower()}" if place else "it has no keys"
        raise Fail(f"{file.name}: {cause}. {_SHAPE}") from None


def _parse(file: File) -> Any:
    text = decode_text(file.content, file.name)
    try:
        return json.loads(text)
    except ValueError:
        pass
    try:
        # The base loader leaves every value as text, so a date stays as it was written.
        loaded = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        raise Fail(f"{file.name}{line}: this is neither YAML nor JSON. {_SHAPE}") from None
    return {k: v for k, v in loaded.items() if v != ""} if isinstance(loaded, dict) else loaded


def _usual_name(crop: str) -> str:
    name = crop.casefold()
    return "rapeseed" if _RAPESEED.search(name) else name
