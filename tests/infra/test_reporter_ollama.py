from cardmesh.checker import check
from tests.reporter.samples import compose, task

SCHEMA = {"properties": {"length": {"x-cardmesh": {"label": "Length", "unit": "m", "key": True}}}}


async def test_a_small_real_model_cannot_spoil_the_figures(ollama, monkeypatch):
    monkeypatch.setenv("CARDMESH_MODEL", f"ollama:{ollama.model}")
    monkeypatch.setenv("CARDMESH_MODEL_BASE_URL", ollama.base_url)
    data = {"name": "Kestrel Bridge", "length": 284.5}

    report = await compose(task(data, schema=SCHEMA), goal="How long is the bridge?")

    assert report.summary.usage.model_calls >= 1
    assert "284.5" in report.text
    assert set(report.cited) == {"/name", "/length"}
    assert not [finding for finding in check(report.text, data) if finding.is_fault]
