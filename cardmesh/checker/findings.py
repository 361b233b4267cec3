"""What the checker returns. Offsets count code points in the text as it was given."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from cardmesh.schema.facts import Fact

Kind = Literal["figure", "date", "name", "subject", "unit", "direction", "verdict", "hearsay"]


@dataclass(frozen=True)
class Finding:
    """A piece of the text that the data does not bear out."""

    start: int
    end: int
    text: str
    kind: Kind
    message: str
    """Why it is wrong, in words fit for a person or for the model that wrote it."""
    contradicted: bool = False
    """True if the data says otherwise, and false if it is only silent."""

    @property
    def is_fault(self) -> bool:
        """Whether a report may not show it. Anything else that the data lacks is commentary."""
        return self.contradicted or self.kind in ("figure", "subject")


@dataclass(frozen=True)
class Citation:
    """A piece of the text, and the facts that it rests on."""

    start: int
    end: int
    facts: tuple[Fact, ...]
    """Empty only when the piece echoes the request."""
    derivation: str = ""
    """Empty for a value stated as it is, else how it was reached, such as `rounded` or `sum`."""


@dataclass(frozen=True)
class Sentence:
    """A sentence, heading, list item or table row."""

    start: int
    end: int
    cited: bool
    """False for commentary: nothing in it could be traced to a fact."""


@dataclass(frozen=True)
class Examination:
    """Everything that the checker found in one text, each list in the text's order."""

    findings: list[Finding]
    citations: list[Citation]
    sentences: list[Sentence]


class Fault(NamedTuple):
    """A finding that has not been given its place yet."""

    kind: Kind
    message: str
    contradicted: bool = True


def unknown_name(name: str) -> Fault:
    return Fault("name", f'"{name}" is nowhere in the data.', contradicted=False)


class Support(NamedTuple):
    """A citation that has not been given its place yet."""

    facts: tuple[Fact, ...]
    derivation: str = ""


Ruling = tuple[int, int, Fault | Support]
"""A span of a passage's plain text, and what the data says of it."""
