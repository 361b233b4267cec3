"""The messages on getting help that the user's own words call for, whatever was asked."""

from typing import Annotated

from cardmesh import Context, Mark

from .questionnaire import catalogue
from .wording import both

_FORMS = catalogue()

Help = Annotated[
    list[str], Mark(both("Getting help", "寻求帮助"), notice=True, key=True, sensitive=True)
]
"""A field of every result, because any one specialist may be handed the message."""


def help_for(ctx: Context) -> list[str]:
    """What every question and result must say first, given the request and the answers so far."""
    said = [ctx.goal, *(answer for _, answer in ctx.answers)]
    voiced = [(form, set().union(*map(form.voiced, said))) for form in _FORMS.values()]
    return [message for form, items in voiced for message in form.help(items, ctx.language)]
