"""A Pydantic AI agent as a worker, with the conversation, streaming and usage."""

import os
from typing import Annotated

from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart

from cardmesh import Context, Mark, Worker

MODEL = os.environ["AGENT_MODEL"]
agent = Agent(f"openai-chat:{MODEL}", instructions="You answer questions about the weather.")


@agent.tool_plain
def temperature(city: str) -> int:
    """Today's highest temperature in a city, in Celsius."""
    return 23


class Answer(BaseModel):
    text: Annotated[str, Mark(reply=True)]


worker = Worker("weather", "Answers questions about the weather")


@worker.skill(agent=True)
async def answer(ctx: Context) -> Answer:
    """Answers a question about the weather."""
    history = [
        ModelRequest.user_text_prompt(each.text)
        if each.role == "user"
        else ModelResponse([TextPart(each.text)])
        for each in ctx.history
    ]
    async with agent.run_stream(ctx.goal, message_history=history) as run:
        async for piece in run.stream_text(delta=True, debounce_by=None):
            ctx.stream(piece)
        text = "".join(part.content for part in run.response.parts if isinstance(part, TextPart))
    used = run.usage
    ctx.add_usage(used.input_tokens, used.output_tokens, model_calls=used.requests, model=MODEL)
    return Answer(text=text)
