"""Puts one model alone, with native tool calls, beside the same model in a mesh.

python -m benchmarks.calls DATA --model PROVIDER:NAME [--base-url URL] [--json FILE]
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from langchain.chat_models import init_chat_model

from tests.mesh import Mesh

from .cases import Call, Case, read_cases

Row = dict[str, Any]

_STRATEGIES = ("plan", "router", "handoff", "loop")
_COLUMNS = ("alone", *(f"{name}{form}" for name in _STRATEGIES for form in ("", "/json")))
_PATIENCE_SECONDS = 900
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
    model = init_chat_model(arguments.model, **_settings(arguments))
    tools = [each | {"name": name} for name, each in functions.items()]
    reply = await model.bind_tools(tools).ainvoke(case.text)
    calls = [(functions.get(call["name"], call)["name"], call["args"]) for call in reply.tool_calls]
    return {"calls": calls, "model_calls": 1, "text": reply.text}


async def in_mesh(case: Case, arguments: argparse.Namespace, mesh: Mesh, column: str) -> Row:
    """The calls that reach the skills, however many times the model is asked."""
    strategy, _, form = column.partition("/")
    model = _settings(arguments) | {"name": arguments.model, "timeout_seconds": _PATIENCE_SECONDS}
    models = {"default": model | ({"calls_tools": False} if form else {})}
    calls: list[Call] = []
    settings = {"strategy": strategy, "models": models, "skip_report": True}
    async with mesh.team(case.worker(calls), **settings) as client:
        run = await client.run("team", case.text)
    return {
        "calls": calls,
        "model_calls": run.usage.model_calls,
        "text": run.decisions[-1].text if run.decisions else run.error.message,
        "rejections": [reason for each in run.decisions for reason in each.rejections],
        "notices": list(run.notices),
    }


async def _measure(arguments: argparse.Namespace, mesh: Mesh, file: Path) -> list[Row]:
    kept = map(json.loads, file.read_bytes().splitlines()) if file.exists() else ()
    known = {(row["column"], row["id"]): row for row in kept}
    cases = read_cases(arguments.data, arguments.half, arguments.longest)[: arguments.sample]
    rows = []
    for column in arguments.columns:
        for case in cases:
            if (row := known.get((column, case.id))) is None:
                started = time.monotonic()
                row = {"column": column, "id": case.id, "kind": case.kind} | await (
                    alone(case, arguments)
                    if column == "alone"
                    else in_mesh(case, arguments, mesh, column)
                )
                row["seconds"] = round(time.monotonic() - started, 1)
                with file.open("a", encoding="utf-8") as record:
                    print(json.dumps(row, ensure_ascii=False), file=record)
            rows.append(row | {"right": case.is_right(row["calls"])})
            print(column, case.id, "right" if rows[-1]["right"] else "wrong", file=sys.stderr)
    return rows


def _table(rows: list[Row]) -> str:
    kinds = sorted({row["kind"] for row in rows})
    columns = defaultdict(list)
    for row in rows:
        columns[row["column"]].append(row)
    lines = [["", "right", *kinds, "model calls", "median seconds"], ["---"] * (len(kinds) + 4)]
    for name, own in columns.items():
        parts = [own, *([row for row in own if row["kind"] == kind] for kind in kinds)]
        scores = [f"{sum(row['right'] for row in part)} of {len(part)}" for part in parts]
        calls = sum(row["model_calls"] for row in own)
        lines.append([name, *scores, str(calls), f"{median(row['seconds'] for row in own):.0f}"])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    arguments = _arguments()
    os.environ["CARDMESH_DRAIN_SECONDS"] = "0"
    with tempfile.TemporaryDirectory() as folder, Mesh(Path(folder)) as mesh:
        file = arguments.json or Path(folder, "rows")
        print(_table(asyncio.run(_measure(arguments, mesh, file))))


if __name__ == "__main__":
    main()
