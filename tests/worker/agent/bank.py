"""An agent with tools that count their calls, in a real mesh."""

import asyncio
from contextlib import asynccontextmanager

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.types import interrupt

from cardmesh import Worker
from cardmesh.testing import Reply, ScriptedModel


def call(name, **arguments):
    return Reply(tool_calls=[(name, arguments)])


def said(request):
    """A prompt's messages as text, with a tool's name in place of a call to it."""
    return [
        message.get("content") or message["tool_calls"][0]["function"]["name"]
        for message in request["messages"]
    ]


class Bank:
    def __init__(self):
        self.calls = []
        self.hangs = False

    def tools(self):
        def balance(account: str) -> dict:
            """An account's balance."""
            self.calls.append(("balance", account))
            return {"account": account, "balance": 1250.5}

        async def pay(to: str, amount: int) -> str:
            """Pays someone."""
            self.calls.append(("pay", to, amount))
            if self.hangs:
                self.hangs = False
                await asyncio.Event().wait()
            return f"paid {amount}"

        def order_card() -> str:
            """Orders a card."""
            colour = interrupt({"question": "Which colour?", "choices": ["red", "blue"]})
            name = interrupt("Which name?")
            self.calls.append(("order_card", colour, name))
            return "ordered"

        return [balance, pay, order_card]

    def agent(self, model, approves=False, **options):
        middleware = [HumanInTheLoopMiddleware({"pay": True})] if approves else []
        return create_agent(model, self.tools(), middleware=middleware, **options)

    def manager(self, model):
        """An agent that has a deputy, who has the agent whose payments need approval."""
        clerk = self.agent(model, approves=True)

        async def ask_clerk(request: str) -> str:
            """Hands a request to the clerk."""
            return (await clerk.ainvoke({"messages": [request]}))["messages"][-1].text

        deputy = create_agent(model, [ask_clerk])

        async def ask_deputy(request: str) -> str:
            """Hands a request to the deputy."""
            return (await deputy.ainvoke({"messages": [request]}))["messages"][-1].text

        return create_agent(model, [ask_deputy])


def worker_of(agent, model, **options):
    worker = Worker("bank", "Answers questions about accounts, and pays", model=model.settings)
    worker.agent(agent, **options)
    return worker


@asynccontextmanager
async def talking(mesh, agent, *script, team=None, **options):
    """A client of a team of this one agent. Its `model` plays the script."""
    with ScriptedModel(*script) as model:
        async with mesh.team(worker_of(agent, model, **options), **team or {}) as client:
            client.model = model
            yield client
