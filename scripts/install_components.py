"""Install every test component ahead of pytest, so that no download counts against a time limit."""

import sys
import tempfile
from pathlib import Path

from tests.infra.components.chromium import chromium
from tests.infra.components.images import base_folder
from tests.infra.components.ollama import serve_ollama
from tests.infra.components.pgbouncer import pgbouncer
from tests.infra.components.programs import (
    PACKAGES,
    ComponentError,
    cache_folder,
    node_folder,
    program,
)


def main() -> None:
    print(f"Installing any missing test components into {cache_folder()}", flush=True)
    for name in PACKAGES:
        program(name)
    chromium()
    pgbouncer()
    base_folder()
    node_folder()
    with tempfile.TemporaryDirectory() as folder, serve_ollama(Path(folder)):
        pass  # Starting the server imports its model.


if __name__ == "__main__":
    try:
        main()
    except ComponentError as error:
        sys.exit(str(error))
