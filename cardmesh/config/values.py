"""The kinds of value that a mesh file's sections have in common."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write it like https://HOST/PATH")
    return url


# The length is not in the pattern: a counted run of Unicode letters is slow to compile.
Name = Annotated[str, Field(pattern=r"^\w[\w-]*$", max_length=63)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Localized = str | dict[str, str]
Url = Annotated[str, AfterValidator(_check_url)]


class SettingsModel(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )
