"""The JSON text that cards carry."""

import json
from typing import Any, NoReturn

MAX_DEPTH = 64

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def dumps(value: Any) -> str:
    """Compact JSON. Raises ValueError for NaN and infinity, which other languages cannot read."""
    text = _ENCODER.encode(value)
    # Half a surrogate pair has no UTF-8 form, so it must stay an escape.
    return text.encode(errors="backslashreplace").decode()


def loads(text: str | bytes) -> Any:
    """Strict JSON. Raises ValueError for anything else, and for nesting past MAX_DEPTH."""
    if isinstance(text, bytes):
        text = text.decode(json.detect_encoding(text), "surrogatepass")
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels") from None
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return value
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return value
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    raise ValueError(f"nested deeper than {MAX_DEPTH} levels")


def load_object(text: str | bytes) -> dict[str, Any]:
    """A JSON object; empty text is an empty one. Raises ValueError for anything else."""
    value = loads(text) if text.strip() else {}
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    return value


def _finite(text: str) -> float:
    value = float(text)
    return value if abs(value) != float("inf") else _refuse(text)


def _refuse(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a number that JSON can hold")


_DECODER = json.JSONDecoder(parse_constant=_refuse, parse_float=_finite)
