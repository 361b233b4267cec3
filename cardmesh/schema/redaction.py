"""Keeping secrets, personal identifiers and sensitive values out of text that is not their owner's.

Secrets and identifiers are known by their form. The values of sensitive fields have none, so the
work that handles them says which they are, with `concealing` and `conceal`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from cardmesh.schema.walking import REDACTED, Schema, masked

_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret)[_ -]?key|密码|密钥)"
)
_START, _END = r"(?<![A-Za-z0-9])(?<!\d\.)", r"(?![A-Za-z0-9]|\.\d)"

# Every form starts at a boundary or is bounded, so that no text takes more than linear time.
# A group called `lead` is kept, and so shows what kind of thing was there.
_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
        r"(?P<lead>://[^\s/:@]{0,128}:)[^\s/]{1,256}(?=@)",
        r"(?i)(?P<lead>\bbearer |authorization\W{1,4}basic )(?![a-z]{0,19}(?:\s|[.,`]\B|$))"
        r"[\w.~+/=-]+",
        rf"(?i)(?P<lead>{_SECRET_NAME}(?:\\?[\"'])? ?(?:[:=：]|是) ?)"
        r"""(?:"[^"\n]{1,256}"|'[^'\n]{1,256}'|(?!\[redacted)[!#-%(-+\--:<-~]{4,})""",
        r"(?<![\w-])(?:(?:cmk|gh[pousr]|github_pat|hf|[sr]k_live|whsec)_|(?:sk|xox[abprs]|glpat)-"
        r"|AKIA|ASIA(?=[A-Z0-9]{16}\b)|AIza)[\w-]{16,}",
        r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",  # A JSON Web Token.
        r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}",
        # A Chinese resident's number: a place, a date of birth, and four more.
        rf"{_START}[1-9]\d{{5}}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{{4}}[\dXx]{_END}",
        # Phones: with a country code, Chinese mobile and fixed, and North American.
        rf"{_START}(?:\+[1-9](?:[ ()-]{{0,2}}\d){{9,14}}|1[3-9]\d[ -]?\d{{4}}[ -]?\d{{4}}"
        rf"|0\d{{2,3}}-\d{{7,8}}|(?:\(\d{{3}}\) ?|\d{{3}}[.-])\d{{3}}[.-]\d{{4}}){_END}",
    )
]
_CARD = re.compile(
    rf"{_START}[2-6]\d{{3}}(?:\d{{9,15}}|(?:[ -]\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{5}}){_END}",
    re.ASCII,
)
_SECRET_KEY = re.compile(rf"(?i){_SECRET_NAME}$")

_SHORTEST_VALUE = 2
"""A lone digit or letter stands in any text, and tells nothing there."""
_MOST_VALUES = 500


@dataclass
class _Scope:
    is_private: bool = False
    values: set[str] = field(default_factory=set)
    pattern: re.Pattern[str] | None = None


_scope: ContextVar[_Scope | None] = ContextVar("redaction", default=None)


def redact(text: str) -> str:
    """`text` without secrets, personal identifiers, and the values that are being concealed."""
    text = _CARD.sub(lambda found: REDACTED if _passes_luhn(found[0]) else found[0], text)
    for form in _FORMS:
        text = form.sub(lambda found: found.groupdict().get("lead", "") + REDACTED, text)
    return without_concealed(text)


def redact_json(value: Any) -> Any:
    """`redact` for every string in a JSON value, and for all under a name such as "password"."""
    if isinstance(value, dict):
        return {
            redact(name): REDACTED if _SECRET_KEY.search(name) else redact_json(inner)
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [redact_json(inner) for inner in value]
    return redact(value) if isinstance(value, str) else value


def without_concealed(text: str) -> str:
    scope = _scope.get()
    return scope.pattern.sub(REDACTED, text) if scope and scope.pattern else text


@contextmanager
def concealing(*, private: bool = False) -> Iterator[None]:
    """Bounds the effect of `conceal`.

    In `private` work the user's own words may hold a sensitive value that nothing has read yet.
    """
    token = _scope.set(_Scope(private))
    try:
        yield
    finally:
        _scope.reset(token)


def is_private() -> bool:
    scope = _scope.get()
    return scope is not None and scope.is_private


def conceal(value: Any, schema: Schema) -> None:
    """Has `redact` remove the sensitive parts of `value` too, until `concealing` ends."""
    if (scope := _scope.get()) is None:
        return
    found: list[Any] = []
    masked(value, schema, found)
    before = len(scope.values)
    for spelling in _spellings(found):
        if len(spelling) >= _SHORTEST_VALUE and len(scope.values) < _MOST_VALUES:
            scope.values.add(spelling)
    if len(scope.values) > before:
        longest_first = "|".join(map(re.escape, sorted(scope.values, key=len, reverse=True)))
        scope.pattern = re.compile(rf"{_START}(?:{longest_first}){_END}", re.IGNORECASE)


def _spellings(value: Any) -> Iterator[str]:
    """The ways in which code is likely to write a value or its parts into a message."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            if isinstance(inner, list) and inner and all(isinstance(n, int) for n in inner):
                yield from (str(inner), str(inner).replace(" ", ""))
            yield from _spellings(inner)
    elif isinstance(value, str):
        yield from (value.strip(), repr(value)[1:-1].strip())
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield from (str(value), str(value).removesuffix(".0"))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
