"""The guard at every boundary: generate, validate, retry with the reason, then degrade."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cardmesh import telemetry
from cardmesh.errors import CardmeshError, Invalid, ModelUnavailable, clip
from cardmesh.telemetry.metrics import Counter

TRIES = 3

_REJECTIONS = Counter("guard.rejections", "Drafts that a guard refused.")
_DEGRADATIONS = Counter("degradations", "Times that a guard fell back on its stand-in.")

Draft = TypeVar("Draft")
T = TypeVar("T")


@dataclass(frozen=True)
class Guarded(Generic[T]):
    value: T
    rejections: tuple[str, ...] = ()
    """Why each earlier draft was refused."""
    degraded: CardmeshError | None = None
    """Why the value came from `degrade`, if it did."""


async def guard(
    boundary: str,
    generate: Callable[[str], Awaitable[Draft]],
    validate: Callable[[Draft], T | Awaitable[T]],
    degrade: Callable[[], T | Awaitable[T]] | None = None,
    *,
    tries: int = TRIES,
) -> Guarded[T]:
    """The first draft that `validate` accepts, or else what `degrade` gives.

    `generate` is told why the previous draft was refused; at first, "". Either may refuse a draft
    by raising Invalid. With no `degrade`, the last refusal is raised.
    """
    rejections: list[str] = []
    cause: CardmeshError = Invalid("no draft was made")
    for number in range(1, tries + 1):
        name = boundary if number == 1 else f"{boundary} (try {number})"
        try:
            with telemetry.span(f"guard {name}", {"cardmesh.guard.try": number}):
                draft = await generate(rejections[-1] if rejections else "")
                return Guarded(await _settled(validate(draft)), tuple(rejections))
        except Invalid as refusal:
            cause = refusal
            _REJECTIONS.add(boundary=boundary)
            rejections.append(clip(str(refusal)))
        except ModelUnavailable as outage:
            cause = outage
            break
    if degrade is None:
        raise cause
    _DEGRADATIONS.add(boundary=boundary)
    return Guarded(await _settled(degrade()), tuple(rejections), cause)


async def _settled(value: T | Awaitable[T]) -> T:
    return await value if inspect.isawaitable(value) else value
