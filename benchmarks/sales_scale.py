"""How a whole sales run grows with its file: the file as it is, and its rows ten times over.

    python benchmarks/sales_scale.py online_retail.csv

Each size is run twice through the `cardmesh` command, which starts and stops a mesh. The run with
no model is timed. The other has a scripted model, which asks for the deck and keeps its prompts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from resource import struct_rusage
from typing import Any

from cardmesh.testing import Reply, ScriptedModel

REQUEST = "Sum up sales by week, find the products that swing abnormally, and make slides"


def play(request: dict[str, Any]) -> Reply | str:
    return Reply(tasks=[("deck_builder.build_deck", {})]) if "tools" in request else "{}"


def run(sales: Path, folder: Path, model: Mapping[str, str]) -> tuple[float, struct_rusage]:
    """Seconds by the clock, and what the command and all its processes used."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("CARDMESH_")}
    env |= {**model, "CARDMESH_HOME": tempfile.mkdtemp(dir=folder)}
    command = [Path(sys.executable).with_name("cardmesh"), "run", "sales", REQUEST]
    command += ["--file", f"sales={sales}", "--out", folder / "out"]
    started = time.perf_counter()
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log)
        *_, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    decks = list((folder / "out").rglob("*.pptx"))
    if not decks:
        sys.exit(f"the run made no deck:\n{(folder / 'log').read_text('utf-8')[-2000:]}")
    for deck in decks:
        deck.unlink()
    return seconds, usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", type=Path, help="a sales file with its header on the first line")
    header, *rows = parser.parse_args().csv.read_bytes().splitlines()

    print("| Rows | Clock, s | CPU, s | Largest process, MB | Longest prompt, characters |")
    print("|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for times in (1, 10):
            sales = folder / "sales.csv"
            with sales.open("wb") as file:
                file.writelines(line + b"\n" for line in [header, *rows * times])
            seconds, usage = run(sales, folder, {})
            with ScriptedModel(then=play) as model:
                run(sales, folder, model.env)
            prompt = max(sum(len(m["content"]) for m in r["messages"]) for r in model.requests)
            megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            print(
                f"| {len(rows) * times:,} | {seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f}"
                f" | {megabytes:.0f} | {prompt:,} |"
            )


if __name__ == "__main__":
    main()
