"""Fuzzes one parser: `python -m tests.fuzz plans -max_total_time=20`. Needs `pip install atheris`.

The names are those in targets.py, and the flags are libFuzzer's. An input that fails is saved in
the current folder.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cardmesh", "json_repair"]):
    from tests.fuzz import targets

name, *flags = sys.argv[1:]
target = getattr(targets, name)
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(targets.SEEDS[target]):
        Path(corpus, str(number)).write_text(seed, encoding="utf-8")
    atheris.Setup([sys.argv[0], "-max_len=1000", "-timeout=10", *flags, corpus], target)
    atheris.Fuzz()
