"""Answering from passages. A model may search and choose sentences, but it words none of them.

A paraphrase can drop a "not" and keep every figure, and no checker would see it. In advice on
health that is the lie that matters, so only a passage's own sentences get through.
"""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from cardmesh import Context, Invalid, ModelUnavailable, check, localize

from .documents import own_passages, sentences
from .library import Passage, built_in_passages, search
from .results import Answer
from .symptoms import own_words, warning, without_denials
from .wording import both

_PROMPT = Path(__file__).parent / "prompts" / "answer.md"
_MOST_STEPS = 10
_NOTHING_FOUND = both(
    "I found nothing on that in the {topic} library.",
    "{topic}资料库里没有找到相关内容。",
)
_TOPIC_NAMES = {"health": both("health", "伤病"), "training": both("training", "训练")}
_DISCLAIMER = both(
    "The built-in library is model-written general information, and no medical advice.",
    "内置资料库是由模型撰写的一般性信息，不构成医疗建议。",
)

Quote = tuple[Passage, str]


@dataclass(frozen=True)
class Research:
    answer: Answer
    passages: list[Passage]
    """What the user's words call up, whatever a model chose; failing that, what it cited."""

    def or_fallback(self, ctx: Context) -> "Research":
        """A model can answer where the library is silent. With none, that is no success."""
        if self.answer.nothing_found and not ctx.model:
            raise ModelUnavailable(self.answer.nothing_found, reason="NOT_COVERED")
        return self


async def research(topic: str, ctx: Context, *, with_model: bool) -> Research:
    """Raises Invalid if a model's answer is not borne out by the passages that it retrieved."""
    own, notes = await own_passages(ctx)
    library = [*own, *built_in_passages(topic, ctx.language)]
    found = await asyncio.to_thread(search, without_denials(own_words(ctx)), library)
    answer = Answer(warning=warning(ctx), notes=notes)
    quotes = [(passage, passage.text) for passage in found]
    if answer.warning:
        # Advice on self-care would only compete with the warning, and a model could delay it.
        return Research(answer, [])
    if with_model and ctx.model and await ctx.model.calls_tools():
        # If it picks nothing, the writer still sees what the user's words call up.
        quotes = await _ask_agent(library, ctx) or quotes
    cited = list({passage.id: passage for passage, _ in quotes}.values())
    answer.passages = [f"{text} [{passage.id}]" for passage, text in quotes]
    answer.sources = [f"[{passage.id}] {passage.title}" for passage in cited]
    if not quotes:
        name = localize(_TOPIC_NAMES[topic], ctx.language)
        answer.nothing_found = localize(_NOTHING_FOUND, ctx.language).format(topic=name)
    if any(passage.built_in for passage in [*found, *cited]):
        answer.disclaimer = localize(_DISCLAIMER, ctx.language)
    return Research(answer, found or cited)


async def _ask_agent(library: Sequence[Passage], ctx: Context) -> list[Quote]:
    # The import takes over a second, which the event loop cannot spare.
    await asyncio.to_thread(import_module, "langchain.agents")
    from langchain.agents import create_agent
    from langchain_core.tools import tool
    from langgraph.errors import GraphRecursionError

    retrieved: dict[str, Passage] = {}

    @tool("search")
    def search_library(query: str) -> str:
        """Finds passages in the library, given a few words for their subject."""
        found = search(query, library)
        retrieved.update({passage.id: passage for passage in found})
        return "\n\n".join(f"[{p.id}] {p.title}\n{p.text}" for p in found) or "Nothing found."

    assert ctx.model is not None
    agent = create_agent(
        await ctx.model.chat(), [search_library], system_prompt=_PROMPT.read_text("utf-8")
    )
    question = own_words(ctx)
    if ctx.instruction != ctx.goal:
        question += f"\n\nYour part: {ctx.instruction}"
    if ctx.feedback:
        question += f"\n\nYour last answer was refused: {ctx.feedback}"
    try:
        state = await agent.ainvoke(
            {"messages": [{"role": "user", "content": question}]}, {"recursion_limit": _MOST_STEPS}
        )
    except GraphRecursionError:
        raise Invalid("the agent kept searching, and never answered") from None
    return _quotes(state["messages"][-1].text.rpartition("</think>")[2], retrieved)


def _quotes(reply: str, retrieved: Mapping[str, Passage]) -> list[Quote]:
    """The reasons never repeat the reply, because the last one is shown to the user."""
    if _letters(reply) == "nothing":
        return []
    *parts, rest = re.split(r"\[([^\[\]\n]*[/#][^\[\]\n]*)\]", reply)
    if not parts or _letters(rest):
        raise Invalid("every line must end with the id of its passage, in brackets")
    chosen: dict[str, list[str]] = {}
    for number, (statement, cited) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        if cited not in retrieved:
            raise Invalid(f"line {number} cites a passage that no search returned")
        text = retrieved[cited].text
        originals = {_letters(sentence): sentence for sentence in sentences(text)}
        said = [letters for each in sentences(statement) if (letters := _letters(each))]
        if not said or not originals.keys() >= set(said):
            findings = check(statement, {"passage": text})
            fault = f"has a {findings[0].kind} that is not in" if findings else "is not copied from"
            raise Invalid(f"line {number} {fault} the passage it cites; copy whole sentences")
        chosen.setdefault(cited, []).extend(originals[letters] for letters in said)
    return [(retrieved[cited], " ".join(dict.fromkeys(each))) for cited, each in chosen.items()]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
