"""A run's events as one text, for a reader who cannot be made to forget what they have seen."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, closing
from typing import Any

from cardmesh import v1 as pb
from cardmesh.cards import text_after, text_ended_by


class Narrator:
    """Follows one task's text at a time, and then the report.

    What has been told is not told again. A text that does not go on from it, as after a retry,
    begins after a blank line.
    """

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        """By task, in the order in which they began. The first is the one being told."""
        self._ended: set[str] = set()
        self._sections = ""
        self._told = ""

    def tell(self, event: pb.RunEvent) -> str:
        """What to add to the text for this event."""
        if event.HasField("text"):
            source = event.text.task_id
            self._texts[source] = text_after(event.text, self._texts.get(source, ""))
            self._ended.discard(source)
        elif (source_ended := text_ended_by(event)) is not None:
            self._ended.add(source_ended)
        if event.HasField("section_written"):
            self._sections += event.section_written.content.markdown
        news = ""
        for task_id in list(filter(None, self._texts)):
            news += self.reach(self._texts[task_id])
            if task_id not in self._ended:
                return news
            del self._texts[task_id]
        ahead = self._texts.get("", "")
        return news + self.reach(ahead if ahead.startswith(self._sections) else self._sections)

    def ask(self, run: pb.Run) -> str:
        """What a run that has come to wait wants of a person."""
        return self.reach("\n\n".join(dict.fromkeys(wait.question.text for wait in run.waits)))

    def reach(self, text: str) -> str:
        """What to add, for the reader to have seen `text`."""
        told = self._told
        # The report may differ from a worker's own text by the escapes that keep its HTML inert.
        if told.replace("\\", "").startswith(text.replace("\\", "")):
            return ""
        self._told = text
        if text.startswith(told):
            return text[len(told) :]
        blocks = text.split("\n\n")
        while blocks[1:] and f"{blocks[0]}\n\n" in told:
            del blocks[0]
        return "\n" * (2 - told[-2:].count("\n")) + "\n\n".join(blocks)


class TextStream:
    """Iterate over it for the text. `run` is the run as it began, and at the end as it stands."""

    def __init__(self, client: Any, run: pb.Run) -> None:
        self.run = run
        self._pieces = filter(None, self._follow(client))

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        return next(self._pieces)

    def _follow(self, client: Any) -> Iterator[str]:
        narrator = Narrator()
        with closing(client.watch(self.run.request_id)) as events:
            for event in events:
                yield narrator.tell(event)
                if _stops(event, self.run):
                    break
        self.run = client.get(self.run.request_id)
        yield narrator.ask(self.run)


class AsyncTextStream:
    """The same for `async for`. `run` is empty until the first piece has been asked for."""

    def __init__(self, client: Any, start: Callable[[], Awaitable[pb.Run]]) -> None:
        self.run = pb.Run()
        self._pieces = self._follow(client, start)

    def __aiter__(self) -> AsyncIterator[str]:
        return self

    async def __anext__(self) -> str:
        while not (piece := await anext(self._pieces)):
            pass
        return piece

    async def _follow(
        self, client: Any, start: Callable[[], Awaitable[pb.Run]]
    ) -> AsyncIterator[str]:
        self.run, narrator = await start(), Narrator()
        async with aclosing(client.watch(self.run.request_id)) as events:
            async for event in events:
                yield narrator.tell(event)
                if _stops(event, self.run):
                    break
        self.run = await client.get(self.run.request_id)
        yield narrator.ask(self.run)


def _stops(event: pb.RunEvent, started: pb.Run) -> bool:
    return event.state == pb.RUN_STATE_WAITING and event.number >= started.last_event
