"""Checking a plan's CEL expressions against the schemas of what they read.

CEL checks types by protobuf descriptors, so each JSON Schema is described to it as a message. The
values themselves stay JSON, and `jobs/conditions.py` evaluates the expressions on them.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool, struct_pb2, wrappers_pb2
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

from cardmesh import v1 as pb
from cardmesh.config import suggest
from cardmesh.schema.walking import Schema, pointer_steps, properties, resolve

from .inputs import INPUT, source_of

MAX_LENGTH = 1000

_DEPTH = 8
_MESSAGES = 500
_QUOTES = ("'''", '"""', "'", '"')
_STRING = "|".join(
    [rf"\b[rR]{q}(?s:.*?){q}|{q}(?s:\\.|[^\\])*?{q}" for q in _QUOTES] + [r"//[^\n]*"]
)
"""Strings and comments, in which nothing is a name."""
_READ = re.compile(
    rf"""{_STRING}|(?<![\w.])(?P<variable>tasks|item|input)\b"""
    rf"""(?:\s*\.\s*(?P<name>\w+)|\s*\[\s*['"](?P<key>[\w.-]+)['"]\s*\])?"""
)
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ANY = ".google.protobuf.Value"
# Wrappers, unlike plain types, may be compared with null.
_SCALARS = {"string": ".google.protobuf.StringValue", "boolean": ".google.protobuf.BoolValue"}
_NUMBERS = {"integer": ".google.protobuf.Int64Value", "number": ".google.protobuf.DoubleValue"}
_MIXED_NUMBERS = re.compile(
    r"'(_[<>=!]=?_|@in)' applied to '\((list\()?(int|double), (list\()?(int|double)"
)
_HAS = re.compile(rf"{_STRING}|\bhas\(\s*(?P<path>[\w.]+)\s*\)")
_EQUALS = re.compile(rf"""\.(?P<field>\w+)\s*[=!]=\s*(['"])(?P<text>[^'"\\]*)\2|{_STRING}""")


class Typed(NamedTuple):
    """The schema of a value, and the schema that its references point into."""

    schema: Schema
    root: Schema


def names_in(expression: str, variable: str) -> list[str]:
    """The fields of `tasks`, `input` or `item` that it reads. "" stands for the whole variable."""
    found = (match for match in _READ.finditer(expression) if match["variable"] == variable)
    return list(dict.fromkeys(match["name"] or match["key"] or "" for match in found))


def inputs_in(task: pb.PlannedTask) -> list[str]:
    """The names of the run's input that a task reads. "" stands for all of it."""
    sources = map(source_of, (task.for_each, *task.input_from.values()))
    bound = [[*pointer_steps(pointer), ""][0] for source, pointer in sources if source == INPUT]
    return [*bound, *names_in(task.when, "input"), *names_in(task.repeat.until, "input")]


def optional_tasks(expression: str) -> list[str]:
    """The tasks that it asks about with `has`, which therefore need give no result."""
    paths = ((match["path"] or "").split(".") for match in _HAS.finditer(expression))
    return [path[1] for path in paths if len(path) == 2 and path[0] == "tasks"]


def with_null_as_absent(expression: str) -> str:
    """A field that Pydantic left unset arrives as null, and `has` would find it."""
    return _HAS.sub(lambda m: f"({m[0]} && {m['path']} != null)" if m["path"] else m[0], expression)


def with_tasks_renamed(expression: str, renamed: Mapping[str, str]) -> str:
    def replace(match: re.Match[str]) -> str:
        new = renamed.get(match["name"] or match["key"]) if match["variable"] == "tasks" else None
        return f"tasks.{new}" if new else match[0]

    return _READ.sub(replace, expression)


def problem_with(
    expression: str, variables: Mapping[str, Typed], tasks: Mapping[str, Schema]
) -> str:
    """Why the expression cannot be a condition on these values. Empty if it can."""
    if len(expression) > MAX_LENGTH:
        return f"it has {len(expression):,} characters, and the limit is {MAX_LENGTH:,}"
    if "{" in re.sub(_STRING, "", expression):
        # Maps of maps make types that take the checker exponential time.
        return "a condition cannot build a map"
    fields = {key: key if _IDENTIFIER.fullmatch(key) else f"_{n}" for n, key in enumerate(tasks)}
    results = {fields[key]: Typed(schema, schema) for key, schema in tasks.items()}
    return _problem(with_tasks_renamed(expression, fields), json.dumps([variables, results]))


@lru_cache(maxsize=256)
def _problem(expression: str, schemas: str) -> str:
    problem = _checked(expression, schemas, _Types(_SCALARS | _NUMBERS))
    # CEL compares an integer with a decimal when it runs, though its checker says that it cannot.
    if _MIXED_NUMBERS.search(problem):
        return _checked(expression, schemas, _Types(_SCALARS))
    return problem


def _checked(expression: str, schemas: str, types: "_Types") -> str:
    from cel_expr_python import cel  # Most runs have no condition.

    variables, results = json.loads(schemas)
    declared = {name: types.of(*typed) for name, typed in variables.items()}
    tasks = types.message({name: types.of(*typed) for name, typed in results.items()})
    declared["tasks"] = tasks, False

    def cel_type(name: str, is_list: bool) -> Any:
        one = cel.Type.DYN if name == _ANY else cel.Type(name.removeprefix("."))
        return cel.Type.List(one) if is_list else one

    env = cel.NewEnv(types.pool(), variables={k: cel_type(*v) for k, v in declared.items()})
    try:
        kind = env.compile(expression).return_type()
    except RuntimeError as error:
        return types.explained(str(error))
    for match in _EQUALS.finditer(expression):
        choices = types.choices.get(match["field"], [None])
        if None not in choices and match["text"] not in choices:
            known = suggest(match["text"], dict.fromkeys(map(str, choices)))
            return f"{match['field']} is never {match['text']!r}; {known}"
    is_condition = kind.name() in ("BOOL", "DYN") or "BoolValue" in kind.name()
    return "" if is_condition else "it must be true or false; compare the value with something"


class _Types:
    """Each type is a message's name, and whether the value is a list of them."""

    def __init__(self, scalars: Mapping[str, str]) -> None:
        self.choices: dict[str, list[Any]] = {}
        """What the fields of each name may hold. None among them stands for any value."""
        self._scalars = scalars
        self._messages: dict[str, DescriptorProto] = {}

    def of(self, schema: Schema, root: Schema, depth: int = _DEPTH) -> tuple[str, bool]:
        may_be_null = isinstance(schema, Mapping) and "anyOf" in schema
        schema = resolve(schema, root)
        kind, fields = schema.get("type"), schema.get("properties")
        if not depth or len(self._messages) > _MESSAGES:
            return _ANY, False
        if kind == "array" and not may_be_null and "prefixItems" not in schema:
            name, is_list = self.of(schema.get("items", {}), root, depth - 1)
            return _ANY if is_list else name, True
        is_open = schema.get("additionalProperties") or schema.get("patternProperties")
        if fields and not is_open and all(map(_IDENTIFIER.fullmatch, fields)):
            for name, field in properties(schema, root).items():
                allowed = [each for each in field.get("enum", ()) if each is not None]
                self.choices.setdefault(name, []).extend(allowed or [None])
            inner = {name: self.of(field, root, depth - 1) for name, field in fields.items()}
            return self.message(inner), False
        return self._scalars.get(str(kind), _ANY), False

    def message(self, fields: Mapping[str, tuple[str, bool]]) -> str:
        message = DescriptorProto(name=f"Object{len(self._messages)}")
        for number, (name, (kind, is_list)) in enumerate(fields.items(), 1):
            field = message.field.add(name=name, json_name=name, number=number, type_name=kind)
            field.type = FieldDescriptorProto.TYPE_MESSAGE
            field.label = field.LABEL_REPEATED if is_list else field.LABEL_OPTIONAL
        self._messages[message.name] = message
        return f".{message.name}"

    def pool(self) -> descriptor_pool.DescriptorPool:
        from google.protobuf import any_pb2, duration_pb2, empty_pb2, timestamp_pb2

        pool = descriptor_pool.DescriptorPool()
        known = (struct_pb2, wrappers_pb2, any_pb2, duration_pb2, empty_pb2, timestamp_pb2)
        for module in known:
            pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
        imports = [module.DESCRIPTOR.name for module in known]
        messages = self._messages.values()
        pool.Add(FileDescriptorProto(name="values", dependency=imports, message_type=messages))
        return pool

    def explained(self, error: str) -> str:
        """CEL's first complaint, in the terms of the plan. It has them only as text."""
        said = error.partition("\n")[0].rpartition("<input>:")[2]
        said = said.partition(": ")[2].removesuffix(" (in container '')") or said
        if found := re.match(r"undefined field '(\w+)' not found in struct '(\w+)'", said):
            known = [field.name for field in self._messages[found[2]].field]
            return f"there is no field {found[1]!r}; {suggest(found[1], known)}"
        said = re.sub(r"wrapper\((\w+)\)", r"\1", said)
        return re.sub(r"\bObject\d+\b", "object", said)
