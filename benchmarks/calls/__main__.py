"""Puts one model alone, with native tool calls, beside the same model in a mesh.

python -m benchmarks.calls DATA --model PROVIDER:NAME [--base-url URL] [--json FILE]
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from langchain.chat_models import init_chat_model

from cardmesh import AsyncClient
from cardmesh.config import MeshFile
from cardmesh.worker.server import serve
from tests.mesh import Mesh

from .cases import Call, Case, read_cases

Row = dict[str, Any]
Ask = Callable[[Case], Awaitable[Row]]

_STRATEGIES = ("plan", "router", "handoff", "loop")
_COLUMNS = ("alone", *(f"{name}{form}" for name in _STRATEGIES for form in ("", "/json")))
_PATIENCE_SECONDS = 1800
_REPLY_TOKENS = 256


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.calls", description=__doc__.partition("\n")[0]
    )
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds calls/")
    add("--model", required=True, help="PROVIDER:NAME")
    add("--base-url", help="where the model is served")
    add("--temperature", type=float)
    add("--sample", type=int, default=40, help="how many cases")
    add(
        "--longest", type=int, help="leave out cases of more characters than this, for a slow model"
    )
    add("--half", choices=("tune", "report", "all"), default="report")
    add(
        "--columns",
        nargs="+",
        choices=_COLUMNS,
        default=["alone", "plan"],
        help="a strategy, with /json for one JSON object in place of native tool calls",
    )
    add("--parallel", type=int, default=1, help="how many cases to ask about at once")
    add("--json", type=Path, help="keep each result here, and skip those that it already has")
    return parser.parse_args()


def _settings(arguments: argparse.Namespace) -> Row:
    """What both sides give the provider."""
    settings: Row = {"base_url": arguments.base_url} if arguments.base_url else {}
    if arguments.model.startswith("ollama:"):
        settings |= {"num_ctx": 8192, "num_predict": _REPLY_TOKENS}
    elif arguments.model.startswith("openai:") and arguments.base_url:
        settings |= {
            "api_key": os.environ.get("OPENAI_API_KEY", "none"),
            "max_tokens": _REPLY_TOKENS,
        }
    if arguments.temperature is not None:
        settings["temperature"] = arguments.temperature
    return settings


async def alone(case: Case, arguments: argparse.Namespace) -> Row:
    """One call, with the request and the functions and nothing else."""
    functions = {each["name"].replace(".", "_"): each for each in case.functions}
    model = init_chat_model(arguments.model, timeout=_PATIENCE_SECONDS, **_settings(arguments))
    tools = [each | {"name": name} for name, each in functions.items()]
    reply = await model.bind_tools(tools).ainvoke(case.text)
    calls = [(functions.get(call["name"], call)["name"], call["args"]) for call in reply.tool_calls]
    return {"calls": calls, "model_calls": 1, "text": reply.text}


@asynccontextmanager
async def in_mesh(
    cases: Sequence[Case], arguments: argparse.Namespace, folder: Path, column: str
) -> AsyncIterator[Ask]:
    """A team for each case. What counts is the calls that reach the skills."""
    strategy, _, form = column.partition("/")
    model = _settings(arguments) | {"name": arguments.model, "timeout_seconds": _PATIENCE_SECONDS}
    models = {"default": model | ({"calls_tools": False} if form else {})}
    team = {"strategy": strategy, "skip_report": True, "task_timeout_seconds": _PATIENCE_SECONDS}
    names = {case.id: f"tools{number}" for number, case in enumerate(cases)}
    calls: dict[str, list[Call]] = defaultdict(list)
    async with AsyncExitStack() as stack:
        mesh, workers = stack.enter_context(Mesh(folder, models=models)), {}
        for case in cases:
            served = serve(case.worker(calls[case.id]), "127.0.0.1:0", MeshFile(mesh.file))
            workers[names[case.id]] = {"address": await stack.enter_async_context(served)}
        mesh.configure(workers, {name: team | {"workers": [name]} for name in workers})
        client = await stack.enter_async_context(AsyncClient(mesh.supervisor.address))

        async def ask(case: Case) -> Row:
            run = await client.run(names[case.id], case.text)
            return {
                "calls": calls[case.id],
                "model_calls": run.usage.model_calls,
                "text": run.decisions[-1].text if run.decisions else run.error.message,
                "rejections": [reason for each in run.decisions for reason in each.rejections],
                "notices": list(run.notices),
            }

        yield ask


async def _ask_each(cases: Iterator[Case], ask: Ask, column: str, file: Path) -> None:
    for case in cases:
        row = {"column": column, "id": case.id, "kind": case.kind} | await ask(case)
        with file.open("a", encoding="utf-8") as record:
            print(json.dumps(row, ensure_ascii=False), file=record)
        print(column, case.id, "right" if case.is_right(row["calls"]) else "wrong", file=sys.stderr)


async def _measure(arguments: argparse.Namespace, folder: Path) -> list[Row]:
    file = arguments.json or folder / "rows"
    file.touch()

    def kept() -> dict[tuple[str, str], Row]:
        return {(r["column"], r["id"]): r for r in map(json.loads, file.read_bytes().splitlines())}

    cases = read_cases(arguments.data, arguments.half, arguments.longest)[: arguments.sample]
    for column in arguments.columns:
        known = kept()
        if left := [case for case in cases if (column, case.id) not in known]:
            async with (
                nullcontext(partial(alone, arguments=arguments))
                if column == "alone"
                else in_mesh(cases, arguments, folder, column)
            ) as ask:
                askers = [iter(left)] * arguments.parallel
                await asyncio.gather(*(_ask_each(each, ask, column, file) for each in askers))
    known = kept()
    return [
        (row := known[column, case.id]) | {"right": case.is_right(row["calls"])}
        for column in arguments.columns
        for case in cases
    ]


def _table(rows: list[Row]) -> str:
    kinds = sorted({row["kind"] for row in rows})
    columns = defaultdict(list)
    for row in rows:
        columns[row["column"]].append(row)
    lines = [["", "right", *kinds, "model calls"], ["---"] * (len(kinds) + 3)]
    for name, own in columns.items():
        parts = [own, *([row for row in own if row["kind"] == kind] for kind in kinds)]
        scores = [f"{sum(row['right'] for row in part)} of {len(part)}" for part in parts]
        calls = sum(row["model_calls"] for row in own)
        lines.append([name, *scores, str(calls)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    arguments = _arguments()
    os.environ["CARDMESH_DRAIN_SECONDS"] = "0"
    with tempfile.TemporaryDirectory() as folder:
        print(_table(asyncio.run(_measure(arguments, Path(folder)))))


if __name__ == "__main__":
    main()
