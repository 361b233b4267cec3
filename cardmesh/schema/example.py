"""A sample request, as a skill's author gives it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Example:
    """A request with the input that it means, and perhaps a good output.

    Readers learn the wording from it, and the worker's model is shown it.
    """

    request: str
    input: Mapping[str, Any]
    output: Mapping[str, Any] | None = None
