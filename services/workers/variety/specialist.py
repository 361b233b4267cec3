"""What makes each worker a LangChain agent: one tool, a structured response and a check on it.

The tool is the worker's plain function, which also stands in when there is no model. The agent
words the answer. Every other field of the result is the tool's, and is never retyped by a model.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import BaseModel, Field

from cardmesh import Context, Finding, Invalid, Worker, check

from .records import Request, variety_names

LookUp = Callable[[Request, Context], Awaitable[BaseModel]]

_PROMPT = (Path(__file__).parent / "prompts" / "specialist.md").read_text("utf-8")
_MAX_STEPS = 12


class Response(BaseModel):
    """Your response, once you have looked the variety up."""

    variety: str = Field(description="The variety's name, as in the input.")
    answer: str = Field(min_length=1, description="Markdown for the user.")
    own_figures: list[str] = Field(
        [], description="Each figure in the answer that you worked out, know or suggest yourself."
    )


def add_agent(
    worker: Worker, look_up: LookUp, examples: Sequence[str], response: type[Response] = Response
) -> None:
    """Publishes the agent as a skill with the name, description and output of `look_up`."""
    name, description = look_up.__name__, inspect.getdoc(look_up) or ""

    async def on_record(variety: str, ctx: Context) -> dict[str, Any]:
        if variety not in await variety_names(ctx):
            return {"error": f"no variety is called {variety!r}; spell it as the input does"}
        found = await look_up(Request(variety=variety), ctx)
        return found.model_dump(mode="json", exclude={"answer", "own_figures"})

    def build(model: Any, ctx: Context) -> Any:
        # Imported here, so that a worker with no model starts without LangChain.
        from langchain.agents import create_agent
        from langchain.agents.middleware import after_agent
        from langchain.agents.structured_output import ToolStrategy
        from langchain_core.tools import tool

        @tool(name, description=description)
        async def read(variety: str) -> dict[str, Any]:
            return await on_record(variety, ctx)

        @after_agent
        async def add_record(state: Any, runtime: Any) -> dict[str, Any] | None:
            if (said := state.get("structured_response")) is None:
                return None
            return {"structured_response": await on_record(said.variety, ctx) | said.model_dump()}

        return create_agent(
            model,
            [read],
            system_prompt=_PROMPT.format(part=description),
            response_format=ToolStrategy(response),
            middleware=[add_record],
        )

    async def hold_to_the_record(result: BaseModel, request: Request, ctx: Context) -> None:
        given = result.model_dump(mode="json")
        answer, record = given.pop("answer"), await on_record(request.variety, ctx)
        faults = [f"{key} is {record[key]!r}" for key in record if given[key] != record[key]]
        if answer and not faults:
            named = [each for each in await variety_names(ctx) if each in answer]
            others = [await on_record(each, ctx) for each in named if each != request.variety]
            faults = _doubts(answer, [record, *others], ctx.goal, given["own_figures"])
        if faults:
            raise Invalid("; ".join(faults))

    worker.agent(
        build,
        name=name,
        description=description,
        examples=examples,
        input=Request,
        names={"variety": variety_names},
        output=get_type_hints(look_up)["return"],
        validator=hold_to_the_record,
        without_model=look_up,
        max_steps=_MAX_STEPS,
    )


def _doubts(answer: str, records: list[dict[str, Any]], goal: str, own: list[str]) -> list[str]:
    # The user's wrong figure may be quoted, to correct it.
    quoted = {
        each.text for each in check(goal, records) if each.kind != "name" and _digits(each.text)
    }
    listed = _digits(" ".join(own))
    return [
        f"“{each.text}”: {each.message}"
        + ("" if each.contradicted else " If it is your own, list it in own_figures.")
        for each in check(answer, [*records, goal])
        if each.text not in quoted and _is_wrong(each, listed)
    ]


def _is_wrong(finding: Finding, own: set[str]) -> bool:
    if not (digits := _digits(finding.text)):
        return finding.contradicted
    if digits <= own:  # "Wait 7 days" is not wrong because the record has 7 branches.
        return finding.contradicted and finding.kind != "unit"
    return finding.is_fault


def _digits(text: str) -> set[str]:
    """The "three" of "all three tests" is no figure that a record would have."""
    return set(re.findall(r"\d+", text))
