"""Log lines: readable on a terminal, JSON elsewhere, with the request and trace ids."""

import json
import logging
import os
import sys
from datetime import UTC, datetime

from opentelemetry import trace

from cardmesh.errors import CardmeshError, clip
from cardmesh.schema.redaction import redact
from cardmesh.telemetry.spans import REQUEST_ID, current_request_id

# These log every request that they make at the level INFO.
_CHATTY = ("httpx", "httpx2", "httpcore", "openai", "dbos")


def setup(service: str) -> None:
    style = os.environ.get("CARDMESH_LOG_FORMAT") or ("text" if sys.stderr.isatty() else "json")
    level = os.environ.get("CARDMESH_LOG_LEVEL", "").upper() or "INFO"
    if level not in logging.getLevelNamesMapping():
        raise CardmeshError(
            f"CARDMESH_LOG_LEVEL: {level!r} is not DEBUG, INFO, WARNING or ERROR",
            reason="BAD_CONFIGURATION",
        )
    handler = logging.StreamHandler()
    handler.setFormatter(_Json(service) if style == "json" else _Text(service))
    logging.basicConfig(level=level, handlers=[handler, _SpanEvents()], force=True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)


class _Text(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname:<7} {self._service}: "
        line += redact(super().format(record))
        ids = " ".join(_ids().values())
        first, newline, rest = line.partition("\n")
        return f"{first} [{ids}]{newline}{rest}" if ids else line


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "message": redact(record.getMessage()),
            **_ids(),
        }
        if record.exc_info:
            entry["exception"] = redact(self.formatException(record.exc_info))
        return json.dumps(entry, ensure_ascii=False)


class _SpanEvents(logging.Handler):
    """Shows a skill's own log lines in the trace, on the span in which they were written."""

    def emit(self, record: logging.LogRecord) -> None:
        current = trace.get_current_span()
        if current.is_recording():
            try:
                message = clip(redact(record.getMessage()), 300)
                current.add_event(message, {"level": record.levelname})
            except (TypeError, ValueError):
                self.handleError(record)


def _ids() -> dict[str, str]:
    ids = {}
    if request_id := current_request_id.get():
        ids[REQUEST_ID] = request_id
    if trace_id := trace.get_current_span().get_span_context().trace_id:
        ids["trace_id"] = f"{trace_id:032x}"
    return ids
