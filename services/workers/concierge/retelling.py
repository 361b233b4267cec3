"""Having a model read answers that are told in a way which code cannot follow."""

import re
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from cardmesh import Context, Invalid, ModelUnavailable, localize

from .answers import Sheet

_PROMPT = (Path(__file__).parent / "prompts" / "answers.md").read_text("utf-8")


class Retold(BaseModel):
    answers: list[int | None]
    total: int | None = None


async def complete(sheet: Sheet, ctx: Context) -> None:
    """Fills the sheet if the request answers every item or states a total. Else the user is asked.

    Only the request is sent, which a deciding model has seen. Later answers reach no model.
    """
    if ctx.model is None or ctx.answers or not sheet.is_at_a_loss(ctx.goal):
        return
    form = sheet.form
    system = _PROMPT.format(
        name=form.name,
        items="\n".join(f"{n}. {localize(item, 'en')}" for n, item in enumerate(form.items, 1)),
        options=", ".join(f"{each.value} = {localize(each.text, 'en')}" for each in form.options),
    )
    with suppress(Invalid, ModelUnavailable):
        retold = await ctx.model.ask(ctx.goal, Retold, system=system)
        if len(retold.answers) == len(form.items) and set(retold.answers) <= set(form.values):
            sheet.refused = {}
            sheet.take_row([*retold.answers])
        elif str(retold.total) in re.findall(r"\d+", ctx.goal):
            sheet.total = retold.total
