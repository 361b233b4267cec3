import json

from cardmesh.checker import check
from cardmesh.config import MeshFile
from tests.reporter.samples import compose, task

SCHEMA = {"properties": {"length": {"x-cardmesh": {"label": "Length", "unit": "m", "key": True}}}}


async def test_a_small_real_model_cannot_spoil_the_figures(ollama, tmp_path):
    model = {"name": f"ollama:{ollama.model}", "base_url": ollama.base_url, "temperature": 0}
    mesh = {
        "workers": {"surveyor": {"address": "127.0.0.1:1"}},
        "teams": {"bridges": {}},
        "models": {"reporter": model | {"num_predict": 160}},
    }
    (tmp_path / "mesh.yaml").write_text(json.dumps(mesh))
    data = {"name": "Kestrel Bridge", "length": 284.5}

    report = await compose(
        task(data, schema=SCHEMA),
        goal="How long is the bridge?",
        mesh=MeshFile(tmp_path / "mesh.yaml"),
    )

    assert report.summary.usage.model_calls >= 1
    assert report.cited["/length"].startswith("284.5")
    # The model may give a figure as its own, which is then marked as commentary.
    own = report.sections["answer"].commentary if "answer" in report.sections else []
    for fault in (finding for finding in check(report.text, data) if finding.is_fault):
        assert any(part.start <= fault.start < part.end for part in own), report.text
