"""How well the checker finds the Quintd texts that human annotators marked as wrong.

python benchmarks/grounding/quintd.py DATA_FOLDER
"""

import argparse
import json
import random
from pathlib import Path
from typing import NamedTuple

from cardmesh.checker import check


class Score(NamedTuple):
    texts: int
    precision: float
    recall: float


def halves(data_folder: Path) -> dict[str, list[dict]]:
    """The rows in two seeded halves. All the texts written from one source are in the same half."""
    lines = (data_folder / "grounding" / "quintd.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    sources = sorted({_source_id(row) for row in rows})
    random.Random(0).shuffle(sources)
    tuning = set(sources[: len(sources) // 2])
    return {
        "tuning": [row for row in rows if _source_id(row) in tuning],
        "held out": [row for row in rows if _source_id(row) not in tuning],
    }


def is_wrong(row: dict) -> bool:
    return any(span["type"] in ("incorrect", "not_checkable") for span in row["human"])


def score(rows: list[dict]) -> Score:
    flagged = [row for row in rows if check(row["text"], row["source"])]
    found = sum(map(is_wrong, flagged))
    return Score(len(rows), found / max(1, len(flagged)), found / max(1, sum(map(is_wrong, rows))))


def _source_id(row: dict) -> str:
    return row["id"].removesuffix(f"-{row['model']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path)
    for name, rows in halves(parser.parse_args().data_folder).items():
        texts, precision, recall = score(rows)
        print(f"{name}: {texts} texts, precision {precision:.3f}, recall {recall:.3f}")


if __name__ == "__main__":
    main()
