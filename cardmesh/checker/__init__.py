"""The checker: traces the figures, dates, names and verdicts in a text to data, with no model."""

from typing import Any

from cardmesh.checker.examiner import Examiner, examine
from cardmesh.checker.findings import Citation, Examination, Finding, Sentence
from cardmesh.schema.facts import facts_of

__all__ = ["Citation", "Examination", "Examiner", "Finding", "Sentence", "check", "examine"]


def check(text: str, data: Any) -> list[Finding]:
    """What `text` says that the JSON value `data` does not bear out; empty if there is nothing.

    The text is English or Chinese, plain or Markdown. A string in `data` may hold JSON or CSV.
    """
    return examine(text, facts_of(data)).findings
