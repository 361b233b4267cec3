"""Keeping secrets out of manifests, which get printed, committed and stored in the clear."""

import re
from pathlib import Path

from cardmesh.cli.deploy.layout import Service, texts
from cardmesh.config import ConfigError
from cardmesh.config.loading import VARIABLE

_SECRET_NAME = re.compile(
    r"(?i)(^|[_-])(key|apikey|token|secret|password|passwd|pwd|credentials?|authorization)$"
)
_SECRET_IN_TEXT = re.compile(
    r"(?i)://[^/@\s:]*:([^/\s]+)@"
    r"|(?:^|[?&; ])(?:key|[\w-]*(?:password|token|secret|api[_-]?key))=([^&;\s]+)"
)
_SET_LATER = "\0"


def refuse_written_secrets(file: Path, services: list[Service]) -> None:
    """Raises if a service's mesh file has a key or a password where a variable should be."""
    for service in services:
        for where, text in texts(service.mesh):
            if _is_a_setting(where) and _holds_a_secret(where[-1], text):
                raise ConfigError(
                    f"{file}: {'.'.join(where)}: a secret would be printed into a ConfigMap;"
                    " write ${NAME} in its place, and put NAME in the Secret `cardmesh`"
                )


def _is_a_setting(where: tuple[str, ...]) -> bool:
    """Not prose, a schema, a run's input or a file's name, where such words are only words."""
    if where[0] == "teams":
        return where[2:3] == ("models",)
    return where[0] != "schedules" and where[2:4] != ("grpc", "tls")


def _holds_a_secret(key: str, text: str) -> bool:
    written = VARIABLE.sub(lambda match: match[3] or _SET_LATER, text)
    suspects = [found[1] or found[2] for found in _SECRET_IN_TEXT.finditer(written)]
    if _SECRET_NAME.search(key):
        suspects.append(written)
    return any(suspect and _SET_LATER not in suspect for suspect in suspects)
