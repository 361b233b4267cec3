"""An OpenAI Agents SDK agent as a worker, with the conversation, streaming and usage."""

import os
from typing import Annotated

from agents import Agent, Runner, function_tool, set_default_openai_api, set_tracing_disabled
from pydantic import BaseModel

from cardmesh import Context, Mark, Worker

MODEL = os.environ["AGENT_MODEL"]
set_default_openai_api("chat_completions")  # Any OpenAI-compatible server has this one.
set_tracing_disabled(True)  # Otherwise the SDK sends its own traces to OpenAI.


@function_tool
def temperature(city: str) -> int:
    """Today's highest temperature in a city, in Celsius."""
    return 23


agent = Agent(
    "weather",
    instructions="You answer questions about the weather.",
    model=MODEL,
    tools=[temperature],
)


class Answer(BaseModel):
    text: Annotated[str, Mark(reply=True)]


worker = Worker("weather", "Answers questions about the weather")


@worker.skill(agent=True)
async def answer(ctx: Context) -> Answer:
    """Answers a question about the weather."""
    history = [{"role": each.role, "content": each.text} for each in ctx.history]
    run = Runner.run_streamed(agent, [*history, {"role": "user", "content": ctx.goal}])
    async for event in run.stream_events():
        if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
            ctx.stream(event.data.delta)
    used = run.context_wrapper.usage
    ctx.add_usage(used.input_tokens, used.output_tokens, model_calls=used.requests, model=MODEL)
    return Answer(text=run.final_output)
