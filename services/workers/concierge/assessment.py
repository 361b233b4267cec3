"""assessment_agent: collects the answers to a questionnaire, and scores them by code."""

import asyncio
import re
from typing import Annotated, Any

from pydantic import BaseModel

from cardmesh import Ask, Context, Decline, Invalid, Mark, Worker, localize

from . import retelling
from .alerts import Help, help_for
from .answers import Sheet
from .questionnaire import Questionnaire, any_of, catalogue, plain
from .score import Answer, Score
from .wording import both, pick

_FORMS = catalogue()
_PAGE_LENGTH = 2400
_TURNED_DOWN = r"(?:\b(?:instead of|rather than|not|forget)(?: the)? |不做|不是|不要)"

worker = Worker("assessment_agent", "Adds up answers, as the first step of a scale report")


class Responses(BaseModel):
    """What a caller may give as typed input. The rest is read from the user's words."""

    questionnaire: Annotated[str | None, Mark(verbatim=True, hidden=True, fresh=True)] = None
    answers: Annotated[
        list[float | None] | str | None,
        Mark(both("Answers", "回答"), sensitive=True, fresh=True, verbatim=True, hidden=True),
    ] = None
    total: Annotated[float | None, Mark(sensitive=True, fresh=True, verbatim=True, hidden=True)] = (
        None
    )


class Support(BaseModel):
    help: Help


def _as_given(given: dict[str, Any]) -> dict[str, Any]:
    """The skill reads answers out of the words for itself, so no reader or model need try."""
    return given


def _check_score(score: Score, ctx: Context) -> None:
    """Raises Invalid unless the total follows from the answers, with any message they call for."""
    form = _FORMS[score.questionnaire]
    if score.total not in form.totals:
        raise Invalid(f"{form.name} has no total of {score.total}")
    if score.answers is None:
        return
    points = {answer.number: answer.points for answer in score.answers}
    if list(points) != list(form.numbers) or sum(points.values()) != score.total:
        raise Invalid("the total is not the sum of one answer to each item")
    positive = [item for item, value in points.items() if value > form.values[0]]
    if set(form.help(positive, ctx.language)) - set(score.help):
        raise Invalid("an answer calls for the message on getting help")


# No examples: the team names it under `otherwise`.
@worker.skill
def screen(ctx: Context) -> Support:
    """Looks for talk of self-harm in a message that is for no other specialist."""
    if not (messages := help_for(ctx)):
        raise Decline("nothing in the message calls for help")
    return Support(help=messages)


# No examples: requests go to scale_report_agent, which needs this result and so brings it along.
@worker.skill(reader=_as_given, validator=_check_score)
async def add_up(responses: Responses, ctx: Context) -> Score:
    """Adds up item responses for scale_report_agent. Hand requests to that worker instead."""
    language = ctx.language
    form, sheets = await asyncio.to_thread(_fill, responses, ctx)
    if form is not None:
        await retelling.complete(sheets[form.name], ctx)
    alerted = (text for each in sheets.values() for text in each.form.help(each.alerts, language))
    messages = list(dict.fromkeys([*help_for(ctx), *alerted]))
    if form is None:
        question = "\n\n".join([*messages, *_which(language)])
        raise Ask(question, field="questionnaire", choices=list(_FORMS))
    sheet = sheets[form.name]
    if not sheet.missing and not sheet.refused:
        texts = {option.value: localize(option.text, language) for option in form.options}
        answers = [
            Answer(
                number=item,
                question=localize(form.items[item - 1], language),
                answer=texts[value],
                points=form.points(item, value),
            )
            for item, value in sorted(sheet.answers.items())
        ]
        total = sum(answer.points for answer in answers)
        return Score(questionnaire=form.name, total=total, answers=answers, help=messages)
    if sheet.total is not None and sheet.total in form.totals:
        return Score(questionnaire=form.name, total=int(sheet.total), help=messages)
    raise Ask("\n\n".join([*messages, *_question(sheet, language)]), field="answers")


def _choose(texts: list[str]) -> Questionnaire | None:
    """The questionnaire that is meant after these messages, of which the first is the request."""
    for text in map(plain, reversed(texts)):
        named = [form for form in _FORMS.values() if _names(text, form)]
        if len(named) == 1:
            return named[0]
    # A topic only starts a questionnaire: "my depression score is 20" may be from another one.
    for place, text in reversed(list(enumerate(map(plain, texts)))):
        fitting = [form for form in _FORMS.values() if re.search(any_of(_cues(form)), text)]
        if len(fitting) == 1 and (place or _is_a_start(fitting[0], texts[0])):
            return fitting[0]
    return None


def _which(language: str) -> list[str]:
    listed = [f"- {form.name} {localize(form.title, language)}".strip() for form in _FORMS.values()]
    lead = pick(language, "Which questionnaire? I have these:", "请问是哪一份量表？目前有：")
    return [lead, "\n".join(listed)]


def _names(text: str, form: Questionnaire) -> bool:
    name = any_of([form.name, *form.aliases])
    return bool(re.search(name, re.sub(_TURNED_DOWN + name, " ", text)))


def _cues(form: Questionnaire) -> list[str]:
    return [*form.topics, *(word for alert in form.alerts for word in alert.words)]


def _is_a_start(form: Questionnaire, request: str) -> bool:
    sheet = Sheet(form)
    sheet.read(request, asked=False)
    return sheet.is_blank and not re.search(r"\d\d", re.sub(r"\d\d\s?(?:岁|years)", "", request))


def _fill(responses: Responses, ctx: Context) -> tuple[Questionnaire | None, dict[str, Sheet]]:
    """The questionnaire that is meant, and every sheet. Until one is meant, answers go on all."""
    texts = [ctx.goal, responses.questionnaire or ""]
    meant = _choose(texts)
    sheets = {
        name: _opened(form, responses, ctx)
        if meant in (None, form) or _names(plain(ctx.goal), form)
        else Sheet(form)
        for name, form in _FORMS.items()
    }
    for _, answer in ctx.answers:
        texts.append(answer)
        before, meant = meant, _choose(texts)
        if before and meant and meant != before:
            # What was answered so far was answered to other questions. Only its alerts stay.
            sheets[meant.name] = Sheet(meant, alerts=sheets[meant.name].alerts)
        for sheet in sheets.values():
            if before is None or sheet.form in (before, meant):
                sheet.read(answer, asked=True)
    return meant, sheets


def _opened(form: Questionnaire, responses: Responses, ctx: Context) -> Sheet:
    sheet = Sheet(form)
    sheet.read(ctx.goal, asked=False)
    if isinstance(responses.answers, str):
        sheet.read(responses.answers, asked=True)
    elif responses.answers:
        sheet.take_row(responses.answers)
    if responses.total is not None:
        sheet.total = responses.total
    return sheet


def _question(sheet: Sheet, language: str) -> list[str]:
    """The paragraphs that say what was refused, and ask for what is missing."""
    form = sheet.form

    def say(en: str, zh: str) -> str:
        return pick(language, en, zh)

    if sheet.total is not None and not sheet.answers:
        low, high = form.totals[0], form.totals[-1]
        return [
            say(
                f"I need one {form.name} total, a whole number from {low} to {high}. What is it?",
                f"请给出一个 {form.name} 总分，应为 {low} 到 {high} 的整数。",
            )
        ]
    lead = [
        say(f"Item {item} cannot be “{value}”.", f"第 {item} 题不能答“{value}”。")
        if item in form.numbers
        else say(f"{form.name} has no item {item}.", f"{form.name} 没有第 {item} 题。")
        for item, value in list(sheet.refused.items())[:10]
    ]
    if sheet.surplus:
        lead.append(
            say(
                f"That was {sheet.surplus} answers, and I need {len(sheet.missing)}.",
                f"您给了 {sheet.surplus} 个答案，但需要 {len(sheet.missing)} 个。",
            )
        )
    if not sheet.missing:
        return [" ".join([*lead, say("Say “OK” to go on without it.", "回复“好”即可继续。")])]
    if sheet.answers:
        done = f"{len(sheet.answers)}/{len(form.items)}"
        lead.append(say(f"I have {done} answers.", f"已收到 {done} 个答案。"))
    lead.append(f"{form.name}{say(': ', '：')}{localize(form.instruction, language)}")
    lines: list[str] = []
    for item in sheet.missing:  # A long questionnaire is asked a page at a time.
        if sum(map(len, lines)) < _PAGE_LENGTH:
            lines.append(f"- {say(f'Item {item}: ', f'第 {item} 题：')}")
            lines[-1] += localize(form.items[item - 1], language)
    options = say(", ", "，").join(
        f"{o.value} = {localize(o.text, language)}" for o in form.options
    )
    how = say(
        f"Answer in order, or by item, with the numbers or the words: {options}.",
        f"请按顺序或按题号回答，用数字或文字均可：{options}。",
    )
    bands = say(", ", "，").join(
        f"{form.band(b.up_to)[1]}–{b.up_to} {localize(b.name, language)}" for b in form.bands
    )
    scoring = say(f"The points add up to a total: {bands}.", f"各题得分相加为总分：{bands}。")
    closing = [how] if sheet.answers else [how, scoring]
    return [say(" ", "").join(lead), "\n".join(lines), say(" ", "").join(closing)]
