"""What an exception from a provider's SDK means, and how to say so without quoting a key."""

import os
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from pydantic import ValidationError

from cardmesh.config import ModelSettings
from cardmesh.errors import CardmeshError, Invalid, ModelUnavailable, clip
from cardmesh.schema.redaction import redact
from cardmesh.schema.walking import REDACTED

_SDKS = (
    "anthropic.",
    "google.genai.",
    "langchain_anthropic.",
    "langchain_core.exceptions.ModelError",
    "langchain_google_genai.",
    "langchain_ollama.",
    "langchain_openai.",
    "ollama.",
    "openai.",
)
# A skill may use boto3 for other things than models.
_BEDROCK_CALLS = ("Converse", "ConverseStream", "InvokeModel", "InvokeModelWithResponseStream")
# By name, so that no SDK is imported to look at an error.
_TIMEOUTS = {"TimeoutError", "TimeoutException", "ReadTimeoutError", "ConnectTimeoutError"}
_BOTO_TRANSPORT = {"ConnectionError", "HTTPClientError", "IncompleteReadError"}

_PASSING_STATUSES = (408, 409, 424, 425, 499)
_QUOTA_CODES = {"insufficient_quota", "ServiceQuotaExceededException"}
_OVERFLOW_CODES = {"context_length_exceeded", "exceed_context_size_error"}
_FILTER_CODES = {"content_filter", "content_policy_violation", "invalid_prompt"}
# The one look at an error's words: vLLM and its like give an overflow no code of its own.
_OVERFLOW = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)
_SECRET_NAME = re.compile(r"(key|token|secret|password)$", re.IGNORECASE)
_KEY_PIECE = 8


class ModelRejected(CardmeshError):
    """A setting of the model is wrong. Falling back would hide that, so it is an error."""

    reason = "MODEL_REJECTED"


class InvalidRequest(ModelRejected):
    """The provider found fault with the request, which it may take in a plainer form."""


class FailureKind(Enum):
    """The kinds of failure that time may cure."""

    RATE_LIMIT = auto()
    OUTAGE = auto()
    HANG = auto()


class Failure(NamedTuple):
    error: CardmeshError
    kind: FailureKind | None = None
    """None if the same call would fail again."""
    retry_after: float = 0


def classify(error: Exception) -> CardmeshError | None:
    """What an exception from a provider's SDK means, for models that a skill calls by itself."""
    kinds = (f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__)
    if (
        any(kind.startswith(_SDKS) for kind in kinds)
        or getattr(error, "operation_name", None) in _BEDROCK_CALLS
        or _is_azures_filter(error)
    ):
        return diagnose(error, None).error
    return None


def diagnose(error: Exception, settings: ModelSettings | None) -> Failure:
    """What the failure of a call to this model means. None stands for a skill's own model."""
    from langchain_core import exceptions as lc

    model = f"the model {settings.name}" if settings else "the skill's model"
    status, details, cause = status_of(error), _details(error), quoted(error, settings)
    codes = {
        value
        for part in details
        for key in ("code", "type", "reason", "Code")
        if isinstance(value := part.get(key), str)
    }
    kinds = {kind.__name__ for link in _chain(error) for kind in type(link).__mro__}
    http = f" (HTTP {status})" if status else ""

    if (
        isinstance(error, lc.ModelAuthenticationError | lc.ModelPermissionDeniedError)
        or status in (401, 403)
        or "API_KEY_INVALID" in codes  # Google sends this with a 400.
    ):
        fix = "set its `api_key`, or the provider's key variable"
        return Failure(ModelRejected(f"{model} refused the API key{http}; {fix}"))
    if isinstance(error, lc.ModelNotFoundError) or status == 404:
        return Failure(ModelRejected(f"{model} was not found{http}; check its name and base URL"))
    if status == 402 or codes & _QUOTA_CODES or _is_daily_quota(details):
        return Failure(ModelUnavailable(f"{model} has used up its quota ({cause})"))
    if isinstance(error, lc.ModelRateLimitError) or status == 429:
        limited = ModelUnavailable(f"{model} is over its rate limit ({cause})")
        return Failure(limited, FailureKind.RATE_LIMIT, _retry_after(error, details))
    if (
        isinstance(error, lc.ContextOverflowError)
        or status == 413
        or codes & _OVERFLOW_CODES
        or (status == 400 and _OVERFLOW.search(str(error)))
    ):
        fix = "set `context_tokens` to what it takes"
        message = f"the prompt is too long for {model} ({cause}); {fix}"
        return Failure(ModelUnavailable(message, reason="CONTEXT_EXCEEDED"))
    if isinstance(error, lc.ModelRefusalError) or codes & _FILTER_CODES or _is_azures_filter(error):
        return Failure(Invalid("the answer was refused or filtered by the model's provider"))
    if isinstance(error, lc.OutputParserException) or (
        isinstance(error, ValidationError) and error.title == "AIMessage"
    ):
        return Failure(Invalid("the arguments of a tool call were not a JSON object"))
    if isinstance(error, lc.ModelInvalidRequestError) or (
        status and 400 <= status < 500 and status not in _PASSING_STATUSES
    ):
        fix = _setting_to_check(details, settings)
        return Failure(InvalidRequest(f"{model} rejected the request ({cause}); {fix}"))
    # Nothing was sent. An SDK raises TypeError for an unknown setting, Anthropic's for no key.
    if ("BotoCoreError" in kinds and not kinds & _BOTO_TRANSPORT) or (
        isinstance(error, TypeError) and _raised_in(error)[1] != "_create_chat_result"
    ):
        fix = _setting_to_check(details, settings)
        return Failure(ModelRejected(f"cannot call {model} ({cause}); {fix}"))
    if isinstance(error, lc.ModelTimeoutError) or kinds & _TIMEOUTS:
        limit = f"{settings.timeout_seconds:g} s, its `timeout_seconds`" if settings else "its time"
        return Failure(ModelUnavailable(f"{model} gave no reply within {limit}"), FailureKind.HANG)
    down = ModelUnavailable(f"{model} is not answering ({cause})")
    return Failure(down, FailureKind.OUTAGE, _retry_after(error, details))


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind an error, wherever its SDK keeps it."""
    for link in _chain(error):
        for status in (
            getattr(link, "status_code", None),
            getattr(link, "code", None),
            _boto_metadata(link).get("HTTPStatusCode"),
        ):
            if isinstance(status, int) and 300 <= status < 600:
                return status
    return None


def quoted(error: Exception, settings: ModelSettings | None) -> str:
    """An error's words, on one short line. Keys go first: half of one would not be recognised."""
    if isinstance(error, ValidationError):  # Its own text quotes the input, cut in the middle.
        text = "; ".join(" ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
    else:
        said = (part.get("message") or part.get("Message") for part in _details(error))
        text = next((words for words in said if isinstance(words, str)), str(error))
    named = {**os.environ, **(settings.model_extra or {} if settings else {})}
    keys = [str(value) for name, value in named.items() if _SECRET_NAME.search(name)]
    if settings and settings.api_key:
        keys.append(settings.api_key.get_secret_value())

    def without_key(word: re.Match[str]) -> str:
        pieces = (word[0][at : at + _KEY_PIECE] for at in range(len(word[0]) - _KEY_PIECE + 1))
        is_key = word[0] in keys or any(piece in key for piece in pieces for key in keys)
        return REDACTED if is_key else word[0]

    text = redact(re.sub(r"[\w~+/-]{4,}", without_key, " ".join(text[:10_000].split())))
    return clip(text, 300) or type(error).__name__


def _setting_to_check(details: list[Mapping[str, Any]], settings: ModelSettings | None) -> str:
    if settings is None:
        return "check its settings"
    sent = [*(["temperature"] if settings.temperature is not None else [])]
    sent += settings.model_extra or {}
    blamed = [name for name in sent if any(part.get("param") == name for part in details)]
    names = blamed or sent or ["name", "base_url", "api_key"]
    return "check its " + ", ".join(f"`{name}`" for name in names)


def _chain(error: BaseException) -> Iterator[BaseException]:
    """An error and its causes. LangChain wraps some SDKs' errors in ones that say less."""
    link: BaseException | None = error
    for _ in range(8):
        if link is None:
            return
        yield link
        link = link.__cause__


def _details(error: BaseException) -> list[Mapping[str, Any]]:
    """Every object in the body of the provider's response, the outermost first."""
    found = []
    values = [
        getattr(link, name, None)
        for link in _chain(error)
        for name in ("body", "details", "response")
    ]
    for value in values:
        if isinstance(value, dict):
            found.append(value)
            values.extend(value.values())
        elif isinstance(value, list):
            values.extend(value)
    return list(found)


def _boto_metadata(error: BaseException) -> Mapping[str, Any]:
    response = getattr(error, "response", None)
    return response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}


def _is_daily_quota(details: list[Mapping[str, Any]]) -> bool:
    """Google sends a day's quota as it does a minute's, but for the quota's id."""
    return any("PerDay" in str(part.get("quotaId")) for part in details)


def _is_azures_filter(error: Exception) -> bool:
    """LangChain raises a bare ValueError for an answer that Azure has filtered."""
    place = ("langchain_openai.chat_models.azure", "_create_chat_result")
    return type(error) is ValueError and _raised_in(error) == place


def _raised_in(error: Exception) -> tuple[str, str]:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not frames:
        return "", ""
    return frames[-1].f_globals.get("__name__", ""), frames[-1].f_code.co_name


def _retry_after(error: Exception, details: list[Mapping[str, Any]]) -> float:
    headers: dict[str, str] = {}
    for link in _chain(error):
        sent = getattr(getattr(link, "response", None), "headers", None)
        sent = sent or _boto_metadata(link).get("HTTPHeaders", {})
        headers |= {name.lower(): value for name, value in sent.items()}
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError, TypeError):
        return (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
    for part in details:
        with suppress(KeyError, ValueError):
            return float(str(part["retryDelay"]).removesuffix("s"))
    return 0
