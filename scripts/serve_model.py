"""Serve the tests' local model on loopback until Ctrl-C."""

import argparse
import signal
import sys
import tempfile
import threading
from pathlib import Path

from tests.infra.components.ollama import MODELS, serve_ollama
from tests.infra.components.programs import ComponentError, cache_folder


def main() -> None:
    parser = argparse.ArgumentParser(prog="make model", description=__doc__)
    parser.add_argument("size", metavar="MODEL_SIZE", type=str.lower, choices=MODELS)
    size = parser.parse_args().size
    # Unwind as Ctrl-C does, so that the server is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    print(f"Starting {MODELS[size].repository}. The first run downloads it to {cache_folder()}.")
    with tempfile.TemporaryDirectory() as folder, serve_ollama(Path(folder), size) as ollama:
        print("\nReady until Ctrl-C. In another terminal:\n")
        print(f"export CARDMESH_MODEL=ollama:{ollama.model}")
        print(f"export CARDMESH_MODEL_BASE_URL={ollama.base_url}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        pass
    except ComponentError as error:
        sys.exit(str(error))
