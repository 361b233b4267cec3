"""The JSON text that cards carry."""

import base64
import json
import math
import re
from typing import Any, NoReturn

from cardmesh.errors import whole_characters

MAX_DEPTH = 64

_BINARY = "data:application/octet-stream;base64,"
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def dumps(value: Any) -> str:
    """Compact JSON. Raises ValueError for NaN and infinity, which other languages cannot read."""
    return whole_characters(_ENCODER.encode(value))


def dump_result(value: Any) -> str:
    """`dumps`, with null for NaN and infinity."""
    try:
        return dumps(value)
    except ValueError:
        return dumps(load_result(json.dumps(value)))


def loads(text: str | bytes) -> Any:
    """Strict JSON. Raises ValueError for anything else, and for nesting past MAX_DEPTH."""
    return _load(text, _DECODER)


def load_result(text: str) -> Any:
    """`loads`, with None for NaN and infinity, which many JSON libraries write."""
    return _load(text, _RESULT_DECODER)


def plain_result(text: str) -> tuple[Any, str]:
    """A result's value, and JSON for it that any language reads: `text` itself, if that will do."""
    try:
        value = loads(text)
    except ValueError:
        value = load_result(text)
    else:
        if not _ESCAPED_SURROGATE.search(text):
            return value, text
    return value, dumps(value)


def text_of_bytes(content: bytes | bytearray) -> str:
    """Bytes as a JSON string: themselves if they are UTF-8 text, and otherwise a data URL."""
    try:
        if not (text := content.decode()).startswith(_BINARY):
            return text
    except UnicodeDecodeError:
        pass
    return _BINARY + base64.b64encode(content).decode()


def binary_of(value: Any) -> bytes | None:
    """The content of a data URL such as `text_of_bytes` writes; None for any other value."""
    if not (isinstance(value, str) and value.startswith(_BINARY)):
        return None
    try:
        return base64.b64decode(value.removeprefix(_BINARY), validate=True)
    except ValueError:
        return None


def load_object(text: str | bytes) -> dict[str, Any]:
    """A JSON object; empty text is an empty one. Raises ValueError for anything else."""
    value = loads(text) if text.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    return value


def _load(text: str | bytes, decoder: json.JSONDecoder) -> Any:
    if isinstance(text, bytes):
        text = text.decode(json.detect_encoding(text), "surrogatepass")
    try:
        value = decoder.decode(whole_characters(text))
    except RecursionError:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    return json.loads(dumps(value)) if _ESCAPED_SURROGATE.search(text) else value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(f"nested deeper than {MAX_DEPTH} levels")


def _bytes_only(value: Any) -> str:
    if isinstance(value, bytes | bytearray):
        return text_of_bytes(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def _finite_or_none(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None


def _finite(text: str) -> float:
    value = float(text)
    return value if abs(value) != float("inf") else _refuse(text)


def _refuse(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a number that JSON can hold")


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_bytes_only
)
_DECODER = json.JSONDecoder(parse_constant=_refuse, parse_float=_finite)
_RESULT_DECODER = json.JSONDecoder(parse_constant=_finite_or_none, parse_float=_finite_or_none)
