"""Which of a file's columns is the date, the amount and so on: by header, or else by values."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from cardmesh.tables import Column, Scan

from .results import Subject

FIGURE: dict[Subject, str] = {"sales": "amount", "stock": "stock"}
"""The role of the column that each kind of file is about."""

_ROLES: dict[str, Any] = yaml.safe_load(Path(__file__).with_name("columns.yaml").read_text("utf-8"))
_ID = re.compile(r"(?:(?<=[a-z])(?:ID|Id|No|Code)|(?i:(?:^|[ _-])(?:id|no|number|code))|编?号)\.?$")


@dataclass
class Roles:
    taken: dict[str, str]
    """The header that plays each role. An amount may be two, as `product_of` writes them."""
    open: dict[str, list[str]] = field(default_factory=dict)
    """The roles that several headers could play."""
    is_guess: bool = False
    """Whether the figure's column was taken on slight evidence."""


def usual_columns(subject: Subject) -> dict[str, Column]:
    roles = _ROLES["both"] | _ROLES[subject]
    return {role: Column(**said, required=False) for role, said in roles.items()}


def product_of(taken: Mapping[str, str]) -> str | None:
    has_both = {"quantity", "price"} <= taken.keys()
    return f"{taken['quantity']} × {taken['price']}" if has_both else None


def without_id(header: str) -> str:
    """What a column of identifiers identifies: Customer for CustomerID."""
    return _ID.sub("", header)


def _has_word(header: str, word: str) -> bool:
    if not word.isascii():
        return word in header
    header, word = (re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", s).lower() for s in (header, word))
    return f" {word.strip()} " in f" {header} "


def find_roles(
    scan: Scan, subject: Subject, stated: Collection[str], answers: Collection[str]
) -> Roles:
    """`stated` are the roles whose headers the user gave, and `answers` may settle an open one."""
    roles, figure = Roles(dict(scan.matched)), FIGURE[subject]
    taken = roles.taken

    def free(*kinds: str) -> list[str]:
        unused = (header for header in scan.kinds if header not in taken.values())
        return [h for h in unused if scan.kinds[h] in kinds and without_id(h) == h]

    def offer(role: str, headers: list[str]) -> None:
        chosen = [header for header in headers if header.casefold() in answers] or headers
        if len(chosen) == 1:
            taken[role] = chosen[0]
        elif chosen:
            roles.open[role] = chosen

    dates = [header for header, kind in scan.kinds.items() if kind == "date"] or free("month")
    if dates and "date" not in stated and taken.get("date") not in dates:
        taken.pop("date", None)
        offer("date", dates)
    if (product := product_of(taken)) and (figure not in taken or "price" in stated):
        taken[figure] = product

    like_figure: list[str] = []
    for role, column in usual_columns(subject).items():
        if role not in taken and role != "date":
            alike = [h for h in free(column.kind) if any(_has_word(h, n) for n in column.names)]
            if role == figure:
                like_figure = alike
            elif len(alike) == 1:
                taken[role] = alike[0]
    if figure not in taken:
        likely = [*like_figure, *filter(None, [product_of(taken)])]
        offer(figure, likely or free("number") or [taken[r] for r in ("price",) if r in taken])
        roles.is_guess = figure in taken and taken[figure].casefold() not in answers
    for role, other in (("category", "product"), ("product", "category")):
        if role not in taken and other in taken:
            taken[role] = taken[other]
    return roles
