"""An operation's parameters and body as one input, and that input as an HTTP request."""

import glob
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

import httpx

from cardmesh.adapters.openapi_document import Document, Operation
from cardmesh.adapters.openapi_schemas import Schemas
from cardmesh.adapters.remote import SIZE_LIMIT
from cardmesh.schema import payloads
from cardmesh.schema.walking import parts
from cardmesh.transport import rpc

_JSON = "application/json"
_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_VARIABLE = re.compile(r"\{([^{}]+)\}")
_NO_PARAMETERS = {"accept", "authorization", "content-length", "content-type", "host"}
_NO_PARAMETERS |= {"transfer-encoding", "traceparent", "tracestate", "x-request-id"}
_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "%7C"}
_WHOLE_OBJECT_RULES = {"allOf", "anyOf", "oneOf", "additionalProperties", "patternProperties"}

_escaped = partial(quote, safe="")


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().endswith(("/json", "+json"))


@dataclass(frozen=True)
class _Parameter:
    name: str
    place: str
    style: str
    explode: bool
    as_json: bool = False

    @classmethod
    def of(cls, keys: dict[str, Any]) -> "_Parameter":
        style = keys.get("style", "form" if keys["in"] in ("query", "cookie") else "simple")
        as_json = any(map(is_json, keys.get("content", ())))
        return cls(keys["name"], keys["in"], style, keys.get("explode", style == "form"), as_json)

    def pieces(self, value: Any) -> list[str]:
        """The value in its style: `name=value` pairs, or for a path or a header, bare values."""
        escape = str if self.place == "header" else _escaped
        value = payloads.dumps(value) if self.as_json else value
        name = escape(self.name)
        if isinstance(value, dict) and self.style == "deepObject":
            return [f"{escape(key)}={escape(_text(v))}" for key, v in _leaves(self.name, value)]
        if isinstance(value, dict):
            pairs = [(escape(k), escape(_text(v))) for k, v in value.items() if v is not None]
            if self.explode:
                return [f"{key}={text}" for key, text in pairs]
            texts = [text for pair in pairs for text in pair]
        else:
            texts = [escape(_text(v)) for v in (value if isinstance(value, list) else [value])]
        if not self.explode:
            texts = [_DELIMITERS.get(self.style, ",").join(texts)]
        return texts if self.style in ("simple", "label") else [f"{name}={text}" for text in texts]

    def joined(self, value: Any) -> str:
        lead = {"label": ".", "matrix": ";"}.get(self.style, "")
        return lead + (lead or ",").join(self.pieces(value))


class Requests:
    """Makes the requests of one operation. Nothing that `url` or `headers` set is an input."""

    def __init__(
        self, document: Document, operation: Operation, url: httpx.URL, headers: Collection[str]
    ) -> None:
        self._document = document
        self._operation = operation
        self._url = url
        self._schemas = Schemas(document, is_input=True)
        self._fields: dict[str, Any] = {}
        self._required: list[str] = []
        self._parameters: dict[str, _Parameter] = {}
        self._media_type = ""
        self._body_key: str | None = None
        """None if the body's fields are inputs themselves."""
        self._body_fields: dict[str, Any] = {}
        self._needs_body = False
        self._add_parameters(headers)
        if body := document.follow(operation.keys.get("requestBody")):
            self._add_body(body)
        root = {"type": "object", "properties": self._fields, "required": self._required}
        self.schema = self._schemas.whole(root | {"additionalProperties": False})

    def _add_parameters(self, headers: Collection[str]) -> None:
        operation = self._operation
        in_path = _VARIABLE.findall(operation.path)
        listed = [{"name": name, "in": "path", "schema": {"type": "string"}} for name in in_path]
        listed += [*operation.shared_parameters, *(operation.keys.get("parameters") or ())]
        latest = {(each["in"], each["name"]): each for each in map(self._document.follow, listed)}
        for (place, name), keys in latest.items():
            is_taken = {
                "path": name not in in_path,
                "query": name in self._url.params,
                "header": name.lower() in {*headers, *_NO_PARAMETERS},
                "cookie": "cookie" in headers,
            }
            if is_taken[place]:
                continue
            holder = next(iter(keys.get("content", {}).values()), keys)
            key = f"{name}_{place}" if name in self._fields else name
            self._parameters[key] = _Parameter.of(keys)
            self._add(key, holder.get("schema"), keys, place == "path" or keys.get("required"))

    def _add_body(self, body: dict[str, Any]) -> None:
        content = body["content"]
        named = min(content, key=_awkwardness)
        self._media_type = _JSON if named == "*/*" else named
        schema = (content[named] or {}).get("schema", {})
        if not (is_json(self._media_type) or named in (_FORM, _MULTIPART)):
            schema = {"type": "string"}
        whole = self._document.follow(schema)
        unsent = self._schemas.read_only(whole)
        fields = {k: v for k, v in whole.get("properties", {}).items() if k not in unsent}
        needed = [name for name in whole.get("required", ()) if name in fields]
        self._body_fields, self._needs_body = fields, bool(body.get("required"))
        # As inputs of their own, the fields can be read from the request, and asked for.
        if (
            fields
            and not fields.keys() & self._fields.keys()
            and not any(whole.get(rule) for rule in _WHOLE_OBJECT_RULES)
            and (self._needs_body or not needed)
        ):
            for name, field in fields.items():
                self._add(name, field, {}, name in needed)
        else:
            self._body_key = "request_body" if "body" in self._fields else "body"
            self._add(self._body_key, schema, body, self._needs_body)

    def _add(self, key: str, schema: Any, about: dict[str, Any], is_required: Any) -> None:
        described = {"description": about["description"]} if about.get("description") else {}
        converted = self._schemas.convert(schema)
        self._fields[key] = (converted if isinstance(converted, dict) else {}) | described
        self._required += [key] if is_required else []

    def make(self, given: dict[str, Any]) -> httpx.Request:
        """Raises ValueError for a value that cannot be sent as it is."""
        variables, headers, cookies = {}, {}, []
        query = [self._url.query.decode()] if self._url.query else []
        for key, parameter in self._parameters.items():
            if (value := given.get(key)) is None:
                continue
            if parameter.place == "path":
                variables[parameter.name] = parameter.joined(value)
            elif parameter.place == "query":
                query += parameter.pieces(value)
            elif parameter.place == "cookie":
                cookies += parameter.pieces(value)
            elif (text := parameter.joined(value)).isascii() and text.isprintable():
                headers[parameter.name] = text
            else:
                raise ValueError(f"{key} goes in a header, so it must be one line of ASCII")
        if cookies:
            headers["cookie"] = "; ".join(cookies)
        base = self._url.raw_path.decode().partition("?")[0].rstrip("/")
        target = f"{base}{self._path(variables)}?{'&'.join(query)}".removesuffix("?")
        try:
            url = self._url.copy_with(raw_path=target.encode())
        except httpx.InvalidURL:
            raise ValueError("it is too long for a URL") from None
        request = httpx.Request(self._operation.method, url, **self._body(given, headers))
        if len(request.read()) > rpc.MAX_MESSAGE_BYTES:
            raise ValueError(f"the body is over {SIZE_LIMIT}")
        return request

    def _path(self, variables: dict[str, str]) -> str:
        """Escaping is not enough, as many servers undo it before they choose an operation."""
        own = self._operation
        for name in _VARIABLE.findall(own.path):
            steps = re.split(r"[/\\]", unquote(variables.get(name, "")))
            if {"", ".", ".."} & {steps[0], steps[-1]} or {".", ".."} & set(steps):
                raise ValueError(
                    f"{name} goes in a path, so it cannot be empty, begin or end with a slash, or"
                    " have . or .. as a step"
                )
        template = quote(own.path, safe="/{}%:@!$&'()*+,;=")
        path = _VARIABLE.sub(lambda found: variables[unquote(found[1])], template)
        for other in self._document.operations if variables else ():
            if other.method == own.method and _outranks(other.path, own.path, unquote(path)):
                raise ValueError(f"its path would be that of another operation, {other}")
        return path

    def _body(self, given: dict[str, Any], headers: dict[str, str]) -> dict[str, Any]:
        if self._body_key is None:
            value = {key: inner for key, inner in given.items() if key in self._body_fields}
            is_sent = bool(value) or self._needs_body
        else:
            value, is_sent = given.get(self._body_key, {}), self._body_key in given
        if not is_sent:
            return {"headers": headers}
        if self._media_type in (_FORM, _MULTIPART) and not isinstance(value, dict):
            raise ValueError("the body is a form, so it must be an object")
        if self._media_type == _MULTIPART:
            return {"headers": headers, "files": list(self._parts(value))}
        if self._media_type == _FORM:
            content = "&".join(
                piece
                for name, inner in value.items()
                if inner is not None
                for piece in _Parameter(name, "query", "form", explode=True).pieces(inner)
            ).encode()
        else:
            content = _bytes(payloads.dumps(value) if is_json(self._media_type) else value)
        return {"headers": headers | {"content-type": self._media_type}, "content": content}

    def _parts(self, form: dict[str, Any]) -> Iterator[tuple[str, tuple[str | None, bytes]]]:
        for name, value in form.items():
            schemas = parts(self._document.follow(self._body_fields.get(name)))
            is_file = any(s.get("format") == "binary" or "contentMediaType" in s for s in schemas)
            for item in value if isinstance(value, list) else [value]:
                if item is not None:
                    yield name, (name, _bytes(item)) if is_file else (None, _text(item).encode())


def _awkwardness(media_type: str) -> tuple[int, bool]:
    """The types that carry an object as it is come first."""
    best = [_JSON, "application/merge-patch+json", _FORM, _MULTIPART]
    return [*best, media_type].index(media_type), not is_json(media_type)


def _outranks(other: str, own: str, path: str) -> bool:
    """Whether a server could take `path`, which was made from `own`, for the template `other`."""
    is_more_exact = len(_VARIABLE.sub("", other)) > len(_VARIABLE.sub("", own))
    return _fits(path, other) and (is_more_exact or not _fits(path, own))


def _fits(path: str, template: str) -> bool:
    steps, patterns = path.split("/"), _VARIABLE.sub("?*", glob.escape(template)).split("/")
    return len(steps) == len(patterns) and all(map(fnmatchcase, steps, patterns))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{name}[{key}]", inner)
    elif value is not None:
        yield name, value


def _text(value: Any) -> str:
    return value if isinstance(value, str) else payloads.dumps(value)


def _bytes(value: Any) -> bytes:
    content = payloads.binary_of(value)
    return _text(value).encode() if content is None else content
