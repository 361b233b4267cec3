"""Peak memory of each container of the dev overlay, run as a local process. Linux only.

python -m benchmarks.deployed_memory [RUNS]
"""

import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cardmesh import Client
from cardmesh import v1 as pb
from cardmesh.cli.local import shipped
from cardmesh.config import load_mesh
from cardmesh.testing import ScriptedModel
from tests.infra.components.kubernetes import kustomize
from tests.infra.components.pods import pods_of, running
from tests.infra.components.postgres import serve_postgres

OVERLAY = Path(__file__).parents[1] / "deploy/k8s/overlays/dev"
AT_ONCE = 10


def measure(label, runs, env):
    pods = pods_of(kustomize(OVERLAY))
    for pod in pods.values():
        del pod.env["OTEL_EXPORTER_OTLP_ENDPOINT"]
        pod.env |= env
    goal = load_mesh(shipped.mesh_files()["variety"]).teams["variety"].demo[0].goal
    with serve_postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        pods["supervisor"].env["CARDMESH_DATABASE_URL"] = postgres.new_database()
        with (
            running(pods, Path(folder)) as resolver,
            Client(f"{resolver}supervisor:7400") as client,
            ThreadPoolExecutor(AT_ONCE) as threads,
        ):
            ended = list(threads.map(lambda _: client.run("variety", goal), range(runs)))
            print(label, sorted({pb.RunState.Name(run.state) for run in ended}))
            for name, pod in pods.items():
                status = Path(f"/proc/{pod.process.pid}/status").read_text()
                peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024
                print(f"  {name:20} {peak:4} MiB", flush=True)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 10
    # Its replies are of no use, but they make the services load the provider's libraries.
    with ScriptedModel(then="{}") as model:
        measure("With a model", runs, model.env)
    measure("With no model", runs, {})
