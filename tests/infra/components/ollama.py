"""Ollama on the CPU, serving a small open model that is imported from Hugging Face once."""

import hashlib
import os
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from .process import HOST, ServerProcess, answers, free_ports
from .programs import ComponentError, cache_folder, program, run


@dataclass(frozen=True)
class Model:
    name: str
    repository: str
    quantization: str


MODELS = {
    "360m": Model("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "q8_0"),
    "1.7b": Model("smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "q4_K_M"),
}
DEFAULT_SIZE = "360m"

# Ollama's default repeat penalty punishes a model for copying names from its prompt.
SETTINGS = '''\
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_ctx 8192
PARAMETER repeat_penalty 1.0
'''


@dataclass(frozen=True)
class Ollama:
    base_url: str
    model: str


@contextmanager
def serve_ollama(folder, size=DEFAULT_SIZE):
    """Yield a running Ollama that holds the model of this size. Its log goes in `folder`."""
    model = MODELS[size]
    address = f"{HOST}:{free_ports(1)[0]}"
    base_url = f"http://{address}"
    home = cache_folder() / "ollama"
    home.mkdir(exist_ok=True)
    env = os.environ | {
        "HOME": str(home),  # Keeps clear of the user's own ~/.ollama.
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_FLASH_ATTENTION": "0",  # On a CPU it slows the reading of a long prompt.
    }
    server = ServerProcess(
        [program("ollama"), "serve"],
        ready=lambda: answers(f"{base_url}/api/version"),
        log=folder / "ollama.log",
        env=env,
    )
    with ExitStack() as running:
        # A starting server deletes unused blobs, so it must not overlap another's import.
        with FileLock(home / "store.lock"):
            running.enter_context(server)
            _import_once(model, home, env)
        yield Ollama(base_url, model.name)


def _import_once(model, home, env):
    recipe = hashlib.sha256(f"{model}{SETTINGS}".encode()).hexdigest()
    imported = home / f"{model.name}.imported"
    if imported.exists() and imported.read_text() == recipe:
        return
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        weights, modelfile = Path(scratch, "weights"), Path(scratch, "Modelfile")
        _download(model.repository, weights)
        modelfile.write_text(f"FROM ./weights\n{SETTINGS}")
        options = ["--quantize", model.quantization, "--file", modelfile]
        run([program("ollama"), "create", model.name, *options], env=env)
    imported.write_text(recipe)


def _download(repository, folder):
    from huggingface_hub import snapshot_download

    # Real files in a folder: Ollama refuses the symbolic links of the hub's own cache.
    files = ["config.json", "*token*.json", "model*.safetensors*"]
    try:
        snapshot_download(repository, local_dir=folder, allow_patterns=files)
    except Exception as error:
        raise ComponentError(f"Could not download {repository}: {error}") from error
