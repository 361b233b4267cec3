"""The entries of a mesh file for workers that stand for something else."""

import subprocess
import sys

import pytest

from cardmesh.adapters import adapted_worker
from cardmesh.cli.local.processes import MeshProcesses
from cardmesh.config import ConfigError, MeshFile, load_mesh


def written(folder, entry):
    path = folder / "mesh.yaml"
    path.write_text(f"workers: {{w: {entry}}}\nteams: {{t: {{}}}}")
    return path


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("{mcp: {command: run}}", "workers.w.mcp.tools: missing"),
        ("{mcp: {command: run, tools: []}}", "tools: name at least one"),
        ("{mcp: {tools: [a]}}", "either `command`"),
        ("{mcp: {command: run, tools: {a: {aproval: true}}}}", "did you mean 'approval'"),
        ("{a2a: {url: 'agent:80'}}", "a2a.url: write it like https://"),
        ("{a2a: {url: 'http://agent'}, module: 'a.py:a'}", "`module` and `a2a` cannot both"),
        ("{grpc: {address: 'a:1'}}", "workers.w.grpc.methods: missing"),
        ("{grpc: {address: 'https://a', methods: [a]}}", "address: write it as HOST:PORT"),
        ("{grpc: {address: 'a:1', methods: [a], tls: ca.pem}}", "tls: write true, false or"),
        ("{grpc: {address: 'a:1', methods: [a], tls: {key: k}}}", "`ca`, `cert` and `key`"),
        ("{grpc: {address: 'a:1', methods: [a], headers: {a b: c}}}", "headers: a name may"),
        ("{openapi: {url: 'http://a', operations: []}}", "operations: name at least one"),
        ("{openapi: {url: 'http://a', operations: [a], specs: a}}", "did you mean 'spec'"),
    ],
)
def test_a_wrong_entry_is_explained(entry, complaint, tmp_path):
    with pytest.raises(ConfigError, match=complaint):
        load_mesh(written(tmp_path, entry))


def test_the_files_of_an_entry_are_beside_the_mesh_file(tmp_path):
    def adapter(entry):
        return load_mesh(written(tmp_path, entry)).workers["w"].adapter

    grpc = adapter("{grpc: {address: 'a:1', methods: [a], descriptor_set: d, tls: {ca: c}}}")
    assert (grpc.descriptor_set, grpc.tls.ca) == (str(tmp_path / "d"), str(tmp_path / "c"))
    for spec, found in {"a.yaml": str(tmp_path / "a.yaml"), "http://b/c": "http://b/c"}.items():
        assert (
            adapter(f"{{openapi: {{url: 'http://a', operations: [a], spec: '{spec}'}}}}").spec
            == found
        )


def test_an_edit_to_the_allowed_tools_starts_the_worker_again(tmp_path):
    processes = MeshProcesses(MeshFile(written(tmp_path, "{mcp: {command: run, tools: [a, b]}}")))
    before = processes._launches()["w"]
    assert processes._launches()["w"] == before
    written(tmp_path, "{mcp: {command: run, tools: [a]}}")
    assert processes._launches()["w"] != before


@pytest.mark.parametrize(
    ("extra", "entry"), [("mcp", "{command: run, tools: [a]}"), ("a2a", "{url: 'http://agent'}")]
)
def test_a_missing_extra_is_named(extra, entry, tmp_path, monkeypatch):
    for name in list(sys.modules):
        if name.partition(".")[0] == extra or name.startswith(f"cardmesh.adapters.{extra}"):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, extra, None)
    settings = load_mesh(written(tmp_path, f"{{{extra}: {entry}}}"))
    with pytest.raises(ConfigError, match=rf"its extra: '\.\[{extra}\]'"):
        adapted_worker("w", settings.workers["w"], tmp_path)


def test_an_ordinary_worker_imports_neither_sdk():
    code = "import sys, cardmesh.adapters, cardmesh.worker.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "cardmesh.adapters" in loaded and not {"mcp", "a2a"} & set(loaded)
