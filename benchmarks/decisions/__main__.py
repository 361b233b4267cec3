"""Measures routing and planning through PreviewPlan, and prints a Markdown table.

python -m benchmarks.decisions DATA [--model 1.7b] [--sample N] [--json FILE]
"""

import argparse
import asyncio
import os
import signal
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.infra.components.ollama import MODELS, serve_ollama

from .asking import MATCHER, MODEL, ask_matcher, ask_model, clients_for
from .record import Record, Row
from .scores import table
from .sets import SETS


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.decisions", description=__doc__.partition("\n")[0]
    )
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds routing/ and planning/")
    add("--model", help=f"PROVIDER:NAME, or {' or '.join(MODELS)} to start the tests' local model")
    add("--base-url", help="where a PROVIDER:NAME model is served")
    add("--context", type=int, default=4096, help="the model's context, in tokens")
    add("--sample", type=int, help="at most this many requests of each set")
    add("--only", nargs="+", choices=SETS, default=list(SETS))
    add("--half", choices=("tune", "report", "all"), default="all")
    add("--json", type=Path, help="keep each decision here, and skip those that it already has")
    arguments = parser.parse_args()
    if not (arguments.data / "routing").is_dir():
        parser.error(f"{arguments.data} has no routing/ folder; give the folder that holds it")
    if arguments.model and arguments.model not in MODELS and ":" not in arguments.model:
        parser.error(f"--model takes PROVIDER:NAME, or one of {', '.join(MODELS)}")
    return arguments


def _model(arguments: argparse.Namespace, folder: Path, stack: ExitStack) -> Row | None:
    name, base_url = arguments.model, arguments.base_url
    limits = {"context_tokens": arguments.context, "timeout_seconds": 900}
    if name in MODELS:
        ollama = stack.enter_context(serve_ollama(folder, name))
        name, base_url = f"ollama:{ollama.model}", ollama.base_url
        limits["temperature"] = 0
        limits["num_predict"] = 384  # Else one rambling answer takes as long as ten good ones.
    return {"name": name, "base_url": base_url, **limits} if name else None


async def _measure(
    arguments: argparse.Namespace, folder: Path, model: Row | None, record: Record
) -> None:
    whole = (SETS[name](arguments.data, arguments.half) for name in arguments.only)
    sets = [each.sample(arguments.sample) for each in whole]
    columns = (MATCHER, MODEL) if model else (MATCHER,)
    async with clients_for(folder, sets, columns, model) as clients:
        await ask_matcher(clients[MATCHER], sets, record)
        if model:
            await ask_model(clients, sets, record)


def main() -> None:
    arguments = _arguments()
    os.environ["CARDMESH_DRAIN_SECONDS"] = "0"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        record = Record(arguments.json or folder / "rows")
        with suppress(KeyboardInterrupt):
            asyncio.run(_measure(arguments, folder, _model(arguments, folder, stack), record))
    print(table(record.rows))


if __name__ == "__main__":
    main()
