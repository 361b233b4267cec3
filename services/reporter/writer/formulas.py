"""Working out the writer's formulas. The model names the operation, and code does the sums."""

import ast
import operator
import re
from collections.abc import Callable
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

from cardmesh.errors import Invalid
from cardmesh.schema.facts import Fact

from ..facts.outline import Node
from ..facts.results import is_amount
from ..template.page import Cite, Page
from .sheet import Sheet

_RANGE = re.compile(r"\b([A-Z]+)(\d+) ?: ?\1(\d+)\b")
_MAX_LENGTH = 400
_OPERATORS: dict[type, tuple[str, Callable[[Decimal, Decimal], Decimal]]] = {
    ast.Add: ("sum", operator.add),
    ast.Sub: ("difference", operator.sub),
    ast.Mult: ("product", operator.mul),
    ast.Div: ("ratio", operator.truediv),
}
# By name: the derivation that a citation gets, and the function.
_FUNCTIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "sum": ("sum", lambda *values: sum(values)),
    "mean": ("mean", lambda *values: sum(values) / len(values)),
    "min": ("minimum", lambda *values: min(values)),
    "max": ("maximum", lambda *values: max(values)),
    "change": ("change", lambda old, new: 100 * (new - old) / abs(old)),
    "share": ("share", lambda part, whole: 100 * part / whole),
}
_FUNCTIONS |= dict.fromkeys(("avg", "average"), _FUNCTIONS["mean"])


class _Value(NamedTuple):
    number: Decimal
    facts: tuple[Fact, ...] = ()
    derivation: str = ""
    is_rounded: bool = False


class Worked(NamedTuple):
    page: Page
    """The value, cited to any facts in it."""
    added: list[float]
    """The constants that were added or subtracted. A factor is taken for a change of unit."""


def work_out(formula: str, sheet: Sheet) -> Worked:
    """Raises Invalid, which quotes no value."""
    try:
        if len(formula) > _MAX_LENGTH:
            raise SyntaxError
        tree = ast.parse(_RANGE.sub(r"\1[\2:\3]", formula), mode="eval")
        value = (evaluator := _Evaluator(sheet)).one(tree.body)
        text = _written(value)
    except ZeroDivisionError:
        raise Invalid(f"{{{formula}}} divides by zero") from None
    except (SyntaxError, TypeError, ValueError, ArithmeticError):
        raise Invalid(f"{{{formula}}} is not a cell or a formula") from None
    facts = {id(fact): fact for fact in value.facts}.values()
    cites = tuple(Cite(0, len(text), fact, value.derivation or "rounded") for fact in facts)
    return Worked(Page(text, cites), evaluator.added)


class _Evaluator:
    def __init__(self, sheet: Sheet) -> None:
        self.added: list[float] = []
        self._sheet = sheet

    def one(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(int() | float() as number):
                return _Value(Decimal(str(number)))
            case ast.UnaryOp(ast.USub(), operand):
                return (value := self.one(operand))._replace(number=-value.number)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                a, b = self.one(left), self.one(right)
                how, apply = _OPERATORS[type(sign)]
                if isinstance(sign, ast.Mult | ast.Div) and not (a.facts and b.facts):
                    how = a.derivation or b.derivation or "converted"
                else:
                    self.added += [float(each.number) for each in (a, b) if not each.facts]
                return _Value(apply(a.number, b.number), a.facts + b.facts, how)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name.lower(), arguments)
            case ast.Name():
                [value] = self._many(node)
                return value
        raise SyntaxError

    def _call(self, name: str, arguments: list[ast.expr]) -> _Value:
        if name == "count":
            leaves = [leaf for each in arguments for leaf in self._leaves(each)]
            return _Value(Decimal(len(leaves)), _facts(leaves), "count")
        if name in ("day", "days"):
            cells = [each for each in arguments if not isinstance(each, ast.Constant)]
            facts = _facts([leaf for each in cells for leaf in self._leaves(each)])
            dates = [day for each in arguments for day in self._dates(each)]
            if name == "day":
                [only] = dates
                return _Value(Decimal(only.day), facts, "converted")
            first, last = dates
            return _Value(Decimal((last - first).days), facts, "span" if facts else "")
        values = [value for each in arguments for value in self._many(each)]
        match name, values:
            case "abs", [value]:
                return value._replace(number=abs(value.number))
            case "round", [value, *digits]:
                number = _rounded(value.number, int(digits[0].number) if digits else 0)
                return value._replace(number=number, is_rounded=True)
        if name not in _FUNCTIONS:
            raise SyntaxError
        how, apply = _FUNCTIONS[name]
        facts = tuple(fact for value in values for fact in value.facts)
        return _Value(Decimal(apply(*(value.number for value in values))), facts, how)

    def _dates(self, node: ast.expr) -> list[date]:
        if isinstance(node, ast.Constant):
            return [date.fromisoformat(str(node.value))]
        return [date.fromisoformat(f.text[:10]) for leaf in self._leaves(node) for f in leaf.facts]

    def _many(self, node: ast.expr) -> list[_Value]:
        if not isinstance(node, ast.Name | ast.Subscript):
            return [self.one(node)]
        leaves = self._leaves(node)
        if not all(is_amount(leaf.fact) for leaf in leaves):
            raise Invalid(f"{ast.unparse(node)} is not a number, so no formula can use it")
        return [_Value(Decimal(leaf.fact.text), leaf.facts) for leaf in leaves]

    def _leaves(self, node: ast.expr) -> list[Node]:
        cells, columns = self._sheet.cells, self._sheet.columns
        match node:
            case ast.Name(name) if name in cells:
                return [cells[name]]
            case ast.Name(name) if name in columns:
                if not columns[name].is_whole:
                    raise Invalid(f"the column {name} has rows that were not read")
                return columns[name].leaves
            case ast.Name(name):
                raise Invalid(f"there is no cell {name}")
            case ast.Subscript(
                ast.Name(name), ast.Slice(ast.Constant(int() as first), ast.Constant(int() as last))
            ) if last - first <= len(cells):
                names = (f"{name}{number}" for number in range(first, last + 1))
                return [cells[each] for each in names if each in cells]
        raise SyntaxError


def _facts(leaves: list[Node]) -> tuple[Fact, ...]:
    return tuple(fact for leaf in leaves for fact in leaf.facts)


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _written(value: _Value) -> str:
    number = value.number
    places = max(1 if value.derivation in ("change", "share") else 2, 2 - number.adjusted())
    if not value.is_rounded:
        number = (
            _rounded(number, places) if number != _rounded(number, places) else number.normalize()
        )
    return f"{number + 0:,f}"
