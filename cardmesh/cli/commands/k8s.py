"""`k8s`: a mesh file as Kubernetes manifests."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from cardmesh.cli import options, terminal
from cardmesh.cli.deploy import kubernetes, layout
from cardmesh.cli.deploy.secrets import refuse_written_secrets
from cardmesh.cli.exits import BadInput


def k8s(
    file: options.MeshPath = None,
    image: Annotated[
        str, Option("--image", metavar="IMAGE", help="The image. By default FOLDER:dev.")
    ] = "",
    worker_images: Annotated[
        list[str] | None,
        Option("--worker-image", metavar="WORKER=IMAGE", help="Another image for one worker."),
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="No TLS or keys: only network policies keep others out.")
    ] = False,
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Write a kustomize base here instead.")
    ] = None,
) -> None:
    """Print the Kubernetes manifests of a mesh file, by default ./mesh.yaml.

    No variable is expanded: each ${NAME} is read in the cluster, from the Secret `cardmesh`.
    """
    file = file or Path("mesh.yaml")
    own_images = options.pairs("--worker-image", worker_images)
    for name in (*own_images.values(), image or layout.STOCK_IMAGE):
        if not re.fullmatch(r"\w[\w./:@-]*", name, re.ASCII):
            raise BadInput(f"{name!r} is not an image; write it like registry.example.com/team:1")
    services = layout.services_of(file, image, own_images)
    refuse_written_secrets(file, services)
    if out:
        _write(out, kubernetes.kustomize_base(services, insecure=insecure))
    else:
        sys.stdout.buffer.write(kubernetes.manifests(services, insecure=insecure).encode())

    needed = {name for each in services for name, required in each.variables.items() if required}
    if needed:
        terminal.note(f"The Secret {kubernetes.SECRET} must hold {', '.join(sorted(needed))}.")
    if not insecure:
        names = ", ".join(f"{service.name}-tls" for service in services)
        terminal.note(f"These Secrets must hold tls.crt, tls.key and ca.crt: {names}.")


def _write(folder: Path, files: dict[str, str]) -> None:
    """Replaces what an earlier call wrote there, and nothing else."""
    header = kubernetes.HEADER.encode()
    earlier = [path for path in folder.glob("*.yaml") if path.read_bytes().startswith(header)]
    for name in files:
        if (folder / name).exists() and folder / name not in earlier:
            raise BadInput(f"{folder / name} is not from `cardmesh k8s`; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path in earlier:
        path.unlink()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
