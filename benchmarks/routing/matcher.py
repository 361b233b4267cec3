"""Measures the matcher, with no model, on CLINC150, BFCL and CrossWOZ.

    python benchmarks/routing/matcher.py DATA_FOLDER [--half tune|report|all] [--only clinc ...]

Each set is cut in two by a seed. The matcher's constants were tuned on the `tune` half.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cardmesh.matcher import Candidate, Matcher, Selection

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def half_of(items: list[Any], half: str) -> list[Any]:
    shuffled = list(items)
    random.Random(0).shuffle(shuffled)
    return {"tune": shuffled[::2], "report": shuffled[1::2], "all": shuffled}[half]


def show(name: str, outcomes: Iterable[object]) -> None:
    hits = [bool(outcome) for outcome in outcomes]
    print(f"  {name:<58}{sum(hits) / max(len(hits), 1):.3f}  ({sum(hits)}/{len(hits)})")


def show_sets(name: str, pairs: list[tuple[set[str], set[str]]]) -> None:
    show(f"{name}: exact set", (found == wanted for found, wanted in pairs))
    shared = sum(len(found & wanted) for found, wanted in pairs)
    total = sum(len(found) + len(wanted) for found, wanted in pairs)
    print(f"  {name + ': micro F1':<58}{2 * shared / total:.3f}")


def show_confidence(pairs: list[tuple[Selection, set[str]]]) -> None:
    show("confident", (chosen.confident for chosen, _ in pairs))
    show("  and then the right workers", (workers(c) == want for c, want in pairs if c.confident))


def workers(selection: Selection) -> set[str]:
    return {match.candidate.worker for match in selection.matches}


def clinc_data(folder: Path, half: str) -> tuple[list[Candidate], list[Row]]:
    skills = json.loads((folder / "clinc150_skills.json").read_text(encoding="utf-8"))
    team = [Candidate(s["worker"], s["skill"], examples=tuple(s["examples"])) for s in skills]
    return team, half_of(read_rows(folder / "clinc150_requests.jsonl"), half)


def clinc(folder: Path, half: str) -> None:
    """CLINC150: 10 workers, 150 skills, 5 examples each."""
    team, rows = clinc_data(folder, half)
    started = time.process_time()
    matcher = Matcher(team)
    indexed = time.process_time()
    results = [(matcher.select(row["text"]), row) for row in rows]
    each = (time.process_time() - indexed) / len(rows)
    print(f"  index {indexed - started:.2f} s, request {each * 1000:.1f} ms of CPU")

    inside = [(chosen, row) for chosen, row in results if row["skill"]]
    for key in ("worker", "skill"):
        show(
            f"in scope: first match has the right {key}",
            (c.matches and getattr(c.matches[0].candidate, key) == row[key] for c, row in inside),
        )
    show("in scope: more than one worker", (len(workers(c)) > 1 for c, _ in inside))
    show("in scope: a match, and a part uncovered", (c.matches and c.uncovered for c, _ in inside))
    show("out of scope: abstains", (not c.matches for c, row in results if not row["skill"]))
    show_confidence([(c, {row["worker"]} if row["skill"] else set()) for c, row in results])
    show(
        "right skill among the first 20 of the ranking",
        (
            r["skill"] in [m.candidate.skill for m in matcher.rank(r["text"])[:20]]
            for _, r in inside
        ),
    )


def small(folder: Path, half: str) -> None:
    """Small teams drawn from CLINC150, each skill from another worker."""
    everyone, rows = clinc_data(folder, half)
    requests = defaultdict(list)
    for row in rows:
        requests[row["skill"]].append(row["text"])
    by_worker = defaultdict(list)
    for skill in everyone:
        by_worker[skill.worker].append(skill)

    draw = random.Random(0)
    for size, examples in ((1, 1), (4, 5)):
        own, foreign, double = [], [], []
        for _ in range(150 // size):
            skills = [draw.choice(group) for group in draw.sample(list(by_worker.values()), size)]
            team = [Candidate(s.worker, s.skill, examples=s.examples[:examples]) for s in skills]
            select = Matcher(team).select
            own += [(select(text), {s.worker}) for s in team for text in requests[s.skill]]
            foreign += [(select(text), set()) for text in draw.sample(requests[None], 10)]
            for _ in range(10 if size > 1 else 0):
                pair = draw.sample(team, 2)
                text = " and ".join(draw.choice(requests[s.skill]) for s in pair)
                double.append((select(text), {s.worker for s in pair}))
        name = f"{size} skills x {examples} examples"
        show(f"{name}: exactly the right skill", (workers(c) == want for c, want in own))
        show(f"{name}: abstains out of scope", (not c.matches for c, _ in foreign))
        if double:
            show_sets("two requests joined", [(workers(c), want) for c, want in double])
        show_confidence(own + foreign + double)


def schema_words(schema: Row) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        yield from (name, field.get("description", ""), *map(str, field.get("enum", ())))
        yield from schema_words(field)


def bfcl(folder: Path, half: str) -> None:
    """BFCL: each request has its own functions, with descriptions and no examples."""
    results = defaultdict(list)
    for row in half_of(read_rows(folder / "bfcl.jsonl"), half):
        matcher = Matcher(
            [
                Candidate(
                    f["name"],
                    f["name"],
                    f["description"],
                    fields=tuple(schema_words(f["parameters"])),
                )
                for f in row["functions"]
            ]
        )
        wanted = {name for call in row["calls"] for name in call}
        first = matcher.rank(row["text"])[0].candidate.worker
        results[row["id"].rpartition("_")[0]].append((matcher.select(row["text"]), wanted, first))

    one = results["multiple"]
    show("one: first of the ranking", (first in wanted for _, wanted, first in one))
    show("one: first match", (c.matches and c.matches[0].candidate.worker in w for c, w, _ in one))
    show("one: exactly that function selected", (workers(c) == wanted for c, wanted, _ in one))
    show_sets("several", [(workers(c), wanted) for c, wanted, _ in results["parallel_multiple"]])
    show("none: abstains", (not c.matches for c, _, _ in results["irrelevance"]))


def crosswoz(folder: Path, half: str) -> None:
    """CrossWOZ: 5 workers, 20 examples each from the tune half's dialogues; no earlier turns."""
    rows = read_rows(folder / "crosswoz_zh.jsonl")
    dialogues = sorted({row["dialog"] for row in rows})
    tune, measured = set(half_of(dialogues, "tune")), set(half_of(dialogues, half))
    examples = defaultdict(list)
    for row in half_of(rows, "all"):
        if row["dialog"] in tune and len(row["domains"]) == 1:
            examples[row["domains"][0]].append(row["text"])
    team = [Candidate(name, name, examples=tuple(texts[:20])) for name, texts in examples.items()]
    seen = {text for skill in team for text in skill.examples}

    select = Matcher(team).select
    results = [
        (select(row["text"]), set(row["domains"]))
        for row in rows
        if row["dialog"] in measured and row["text"] not in seen
    ]
    show_sets("all turns", [(workers(chosen), wanted) for chosen, wanted in results])
    show("turns with no domain: abstains", (not c.matches for c, wanted in results if not wanted))
    show("a match, and a part uncovered", (c.uncovered for c, _ in results if c.matches))
    show_confidence(results)


def main() -> None:
    sets = {measure.__name__: measure for measure in (clinc, small, bfcl, crosswoz)}
    parser = argparse.ArgumentParser(description="Measure the matcher on public routing data.")
    parser.add_argument("data", type=Path, help="the folder that holds routing/")
    parser.add_argument("--half", choices=("tune", "report", "all"), default="report")
    parser.add_argument("--only", nargs="+", choices=sets, default=list(sets))
    arguments = parser.parse_args()
    if not (arguments.data / "routing").is_dir():
        parser.error(f"{arguments.data} has no routing/ folder; give the folder that holds it")
    for name in arguments.only:
        print(sets[name].__doc__)
        sets[name](arguments.data / "routing", arguments.half)


if __name__ == "__main__":
    main()
