"""A worker whose tasks a test can hold up and count."""

import asyncio

from pydantic import BaseModel

from cardmesh import Context, Worker
from tests.mesh import task


class Note(BaseModel):
    text: str = "hello"


class Desk:
    def __init__(self, **options):
        self.worker = Worker("desk", "Handles notes", **options)
        self.calls = []
        """The request id and skill of each call."""
        self.earlier_goals = []
        self.open = asyncio.Event()

        @self.worker.skill()
        async def quick(note: Note, ctx: Context) -> Note:
            """Returns at once."""
            self.calls.append((ctx.request_id, "quick"))
            return note

        @self.worker.skill()
        async def keep(note: Note, ctx: Context) -> Note:
            """Leaves a file."""
            await ctx.save("note.txt", note.text.encode())
            return note

        @self.worker.skill()
        async def pile(note: Note, ctx: Context) -> Note:
            """Adds to the user's notes, and returns them all."""
            self.earlier_goals = list(ctx.earlier_goals)
            return Note(text=await ctx.state.update("notes", lambda old: old + note.text, ""))

        @self.worker.skill()
        async def slow(note: Note, ctx: Context) -> Note:
            """Returns once the desk is open."""
            self.calls.append((ctx.request_id, "slow"))
            await self.open.wait()
            return note

        @self.worker.skill(side_effects=True)
        async def post(note: Note, ctx: Context) -> Note:
            """Acts at once, and says so once the desk is open."""
            self.calls.append((ctx.request_id, "post"))
            await self.open.wait()
            return note

    def count(self, request_id, skill):
        return self.calls.count((request_id, skill))


def start(client, request_id, *skills, text="hello", **options):
    """Runs the skills one after another. Unless told to `wait`, returns at once."""
    plan = [
        task(skill, f"desk.{skill}", input={"text": text}, depends_on=list(skills[:place]))
        for place, skill in enumerate(skills)
    ]
    options = {"wait": False, "skip_report": True, **options}
    return client.run("team", "Handle it", plan=plan, request_id=request_id, **options)
