"""Writes the files under deploy/ that follow from the sample team's mesh file.

Run it as `python -m deploy.generate`. A test fails if the committed files differ.
"""

import json
import sys
from pathlib import Path

from cardmesh.cli.deploy import kubernetes, layout
from cardmesh.cli.deploy.draining import with_drain_times
from cardmesh.cli.local import shipped

HERE = Path(__file__).parent
FOLDERS = ("k8s/base", "compose/generated")


def generated() -> dict[Path, str]:
    file = shipped.mesh_files()["variety"]
    services = layout.services_of(file)
    services = with_drain_times(file, [*services, layout.gateway_of(file, services)], sys.exit)
    base, compose = (HERE / folder for folder in FOLDERS)
    files = {base / name: text for name, text in kubernetes.kustomize_base(services).items()}
    files |= {compose / f"{service.name}.yaml": service.mesh_text for service in services}
    targets = [
        {"targets": [f"{service.name}:{layout.METRICS_PORT}"], "labels": {"service": service.name}}
        for service in services
    ]
    files[compose / "targets.json"] = json.dumps(targets, indent=2) + "\n"
    return files


def committed() -> list[Path]:
    return [path for folder in FOLDERS for path in (HERE / folder).glob("*")]


if __name__ == "__main__":
    for path in committed():
        path.unlink()
    for path, text in generated().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
