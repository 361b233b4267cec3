"""A questionnaire's score, as assessment_agent hands it to scale_report_agent."""

from typing import Annotated

from pydantic import BaseModel

from cardmesh import Mark

from .alerts import Help
from .wording import both


class Answer(BaseModel):
    number: Annotated[int, Mark(both("Item", "题号"))]
    question: Annotated[str, Mark(both("Question", "题目"))]
    answer: Annotated[str, Mark(both("Answer", "回答"))]
    points: Annotated[int, Mark(both("Points", "得分"))]


class Score(BaseModel):
    questionnaire: Annotated[str, Mark(both("Questionnaire", "量表"), key=True)]
    total: Annotated[int, Mark(both("Total score", "总分"), key=True)]
    answers: Annotated[
        list[Answer] | None, Mark(both("Your answers", "您的回答"), sensitive=True)
    ] = None
    """None when the user gave only a total."""
    help: Help = []
