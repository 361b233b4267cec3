"""An OpenAPI 3 document: reading it, following its references, and finding an operation."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import jsonpointer
import yaml

from cardmesh.config import ConfigError, suggest
from cardmesh.errors import CardmeshError
from cardmesh.text.encoding import decode

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


class _Loader(yaml.CSafeLoader):
    """YAML as OpenAPI has it: keys are text, and so are `no`, `12:30` and dates."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        self.flatten_mapping(node)
        return {str(key.value): self.construct_object(value, deep) for key, value in node.value}


for _tag, _form in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(0|[1-9][0-9]*|(?=\.[0-9]))(\.[0-9]*)?([eE][-+]?[0-9]+)?(?<=[0-9.])",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_form})$"), None)


@dataclass(frozen=True)
class Operation:
    method: str
    """In capitals."""
    path: str
    keys: dict[str, Any]
    """What the document says of it."""
    shared_parameters: list[Any]

    def __str__(self) -> str:
        return f"{self.method} {self.path}"


class Document:
    def __init__(self, content: bytes) -> None:
        self._root = _parse(content)
        version = str(self._root.get("openapi")) if isinstance(self._root, dict) else ""
        if version.partition(".")[0] != "3":
            raise ConfigError(
                "`spec` is no OpenAPI 3 document; name the JSON or YAML itself, not its web page,"
                " and convert Swagger 2 first"
            )
        self.title = str((self._root.get("info") or {}).get("title") or "")
        self.operations = [
            Operation(method.upper(), path, item[method], item.get("parameters") or [])
            for path, listed in (self._root.get("paths") or {}).items()
            if path.startswith("/") and (item := self.follow(listed))
            for method in _METHODS
            if method in item
        ]

    def operation(self, name: str) -> Operation:
        """By its `operationId`, or as `GET /path`."""
        found = [o for o in self.operations if name in (o.keys.get("operationId"), str(o))]
        if len(found) > 1:
            raise ConfigError(f"{name!r} is the id of several operations; write it as '{found[0]}'")
        if not found:
            names = [n for o in self.operations for n in (str(o), o.keys.get("operationId")) if n]
            raise ConfigError(f"there is no operation {name!r}; {suggest(name, names)}")
        return found[0]

    def follow(self, node: Any) -> Any:
        """`node`, laid over whatever it refers to."""
        seen = set()
        while isinstance(node, dict) and (reference := node.get("$ref")):
            if reference in seen:
                raise ConfigError(f"{reference} refers to itself")
            seen.add(reference)
            target, own = self.target(reference), {k: v for k, v in node.items() if k != "$ref"}
            node = target | own if isinstance(target, dict) else target
        return node

    def target(self, reference: str) -> Any:
        if not reference.startswith("#"):
            raise ConfigError(
                f"`spec` refers to another file, {reference}; bundle the document into one"
            )
        try:
            return jsonpointer.resolve_pointer(self._root, unquote(reference[1:]))
        except jsonpointer.JsonPointerException:
            raise ConfigError(f"`spec` refers to {reference}, which is not in it") from None


def _parse(content: bytes) -> Any:
    try:
        text = decode(content, "`spec`")
        try:
            return json.loads(text)
        except ValueError:
            return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise ConfigError(f"`spec` is neither JSON nor YAML: {cause}") from None
    except CardmeshError as error:
        raise ConfigError(str(error)) from None
