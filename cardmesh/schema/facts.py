"""Facts: a result taken apart into its values, each with its source and its meaning."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from cardmesh.schema.marks import Mark
from cardmesh.schema.payloads import binary_of
from cardmesh.schema.walking import Schema, child_pointer, field_schema, item_schema, resolve
from cardmesh.text.language import localize

Scalar = str | int | float | bool | None

_NO_MARK = Mark()
_YES_NO = {"en": ("no", "yes"), "zh": ("否", "是")}
_BINARY = {"en": "binary data, {} bytes", "zh": "二进制数据，{} 字节"}
_MAX_NAMES = 2
_MAX_NAME_LENGTH = 48
_NAME_KEY = re.compile(r"(^|[ _-])(name|title|label)$|名称|姓名", re.IGNORECASE)
_ORDER_KEY = re.compile(
    r"date|year|month|week|day|rank|step|number|年份?|月份?|周次?|序号", re.IGNORECASE
)
_DATE = re.compile(r"\d{4}-\d\d")


@dataclass(frozen=True)
class Fact:
    """One value in a task's result."""

    pointer: str
    """Where the value is, as a JSON Pointer."""
    value: Scalar
    task_id: str = ""
    label: str = ""
    """What people call the field: its mark's label, else its schema's title, else its key."""
    unit: str = ""
    text: str = ""
    """The value as a report shows it, without its unit. Empty for null."""
    about: tuple[str, ...] = ()
    """Its parents' labels, and the names and dates that identify its row, outermost first."""
    mark: Mark = field(default=_NO_MARK, compare=False, repr=False)
    """Its mark, with `section`, `key`, `notice`, `reword` and `sensitive` from parents too."""


class Excerpt(list[Any]):
    """Some items of a longer list. Their facts point to where they stand in that one."""

    def __init__(self, items: Mapping[int, Any]) -> None:
        super().__init__(items.values())
        self.places = list(items)


def placed(items: Sequence[Any]) -> Iterable[tuple[int, Any]]:
    return zip(items.places, items, strict=True) if isinstance(items, Excerpt) else enumerate(items)


class _Located(NamedTuple):
    pointer: str
    value: Any
    schema: Schema
    label: str
    about: tuple[str, ...]
    mark: Mark
    is_row: bool = False


def facts_of(
    data: Any, schema: Schema | None = None, *, task_id: str = "", language: str = "en"
) -> list[Fact]:
    """One fact for each scalar in the JSON value `data`, in order, leaving out hidden fields."""
    root = schema or {}
    top = resolve(root, root)
    mark = Mark.of(top)
    facts: list[Fact] = []
    # A stack, because JSON may nest deeper than Python recurses.
    stack = [_Located("", data, top, localize(mark.label, language), (), mark)]
    while stack:
        node = stack.pop()
        if node.mark.hidden:
            continue
        if isinstance(node.value, Mapping):
            stack.extend(reversed(_fields(node, root, language)))
        elif isinstance(node.value, list | tuple):
            stack.extend(reversed(list(_items(node, root, language))))
        else:
            value = _scalar(node.value, language)
            unit = localize(node.mark.unit, language)
            text = _shown(value, node.mark, language)
            facts.append(
                Fact(node.pointer, value, task_id, node.label, unit, text, node.about, node.mark)
            )
    return facts


def _scalar(value: Any, language: str) -> Scalar:
    if (content := binary_of(value)) is not None:
        return localize(_BINARY, language).format(len(content))
    return value if isinstance(value, Scalar) else str(value)


def _fields(parent: _Located, root: Schema, language: str) -> list[_Located]:
    declared = parent.schema.get("properties", {})
    about = (*parent.about, parent.label) if parent.label else parent.about
    nodes = []
    for key, value in parent.value.items():
        key = str(key)
        raw = field_schema(parent.schema, key)
        schema = resolve(raw, root) if raw else {}
        mark = _inherit(schema, parent.mark, same_kind=key not in declared)
        # After `resolve`, the title may be that of the field's type.
        title = raw.get("title") if key in declared and isinstance(raw, Mapping) else None
        label = localize(mark.label, language) if key in declared else ""
        label = label or str(title or key.replace("_", " ").strip())
        nodes.append(
            _Located(child_pointer(parent.pointer, key), value, schema, label, about, mark)
        )
    names = _row_names(nodes, parent.is_row, language)
    if not names:
        return nodes
    everyone = (*about, *names.values())
    return [
        node._replace(about=(*about, *(n for p, n in names.items() if p != node.pointer)))
        if node.pointer in names
        else node._replace(about=everyone)
        for node in nodes
    ]


def _items(parent: _Located, root: Schema, language: str) -> Iterator[_Located]:
    leading = len(parent.schema.get("prefixItems", ()))
    for count, (index, value) in enumerate(placed(parent.value)):
        if count <= leading:  # Those after a tuple's own items are all alike.
            schema = resolve(item_schema(parent.schema, index), root)
            mark = _inherit(schema, parent.mark, same_kind=True)
            label = parent.label or localize(mark.label, language)
        yield _Located(f"{parent.pointer}/{index}", value, schema, label, parent.about, mark, True)


def _inherit(schema: Schema, parent: Mark, *, same_kind: bool) -> Mark:
    """A field's mark. The entries of a list or a map are of its kind, and so in its unit."""
    own = Mark.of(schema) if schema else _NO_MARK
    if choices := [each for each in schema.get("enum", ()) if isinstance(each, str)]:
        own = replace(own, values={**dict(zip(choices, choices, strict=True)), **own.values})
    if parent is _NO_MARK or (same_kind and own is _NO_MARK):
        return own if parent is _NO_MARK else parent
    if same_kind:
        own = replace(
            own,
            label=own.label or parent.label,
            unit=own.unit or parent.unit,
            values=own.values or parent.values,
        )
    return replace(
        own,
        section=own.section or parent.section,
        key=own.key or parent.key,
        notice=own.notice or parent.notice,
        reword=own.reword if own.notice else parent.reword,
        sensitive=own.sensitive or parent.sensitive,
    )


def _row_names(fields: list[_Located], is_row: bool, language: str) -> dict[str, str]:
    """The text of the fields that tell an object from its like, by their pointers."""
    names: dict[str, str] = {}
    for node in fields:
        value, key = node.value, node.pointer.rpartition("/")[2]
        if node.mark.hidden or node.mark.sensitive or node.mark.notice:
            continue
        if isinstance(value, str) and 0 < len(value) <= _MAX_NAME_LENGTH:
            if _NAME_KEY.search(key) or (is_row and (not names or _DATE.match(value))):
                names[node.pointer] = _shown(value, node.mark, language)
        elif is_row and type(value) is int and _ORDER_KEY.fullmatch(key):
            names[node.pointer] = f"{node.label} {value}"
        if len(names) == _MAX_NAMES:
            break
    return names


def _shown(value: Scalar, mark: Mark, language: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        plain = _YES_NO.get(language, _YES_NO["en"])[value]
        return localize(mark.values.get(str(value).lower()), language) or plain
    plain = value if isinstance(value, str) else _digits(value)
    return localize(mark.values.get(plain), language) or plain


def _digits(number: float) -> str:
    if isinstance(number, int):
        return f"{Decimal(number):f}"  # `str` refuses very long integers.
    if not math.isfinite(number) or (number and not 1e-9 < abs(number) < 1e21):
        return str(number)
    # Fifteen digits are all that a float promises; past them lies the noise in 0.1 + 0.2.
    return f"{Decimal(f'{number + 0.0:.15g}'):f}"
