"""`k8s`: a mesh file as Kubernetes manifests."""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from cardmesh.cli import options, terminal
from cardmesh.cli.deploy import files, kubernetes, layout
from cardmesh.cli.deploy.draining import with_drain_times
from cardmesh.cli.deploy.secrets import refuse_written_secrets
from cardmesh.cli.exits import BadInput
from cardmesh.config.adapters import AdapterKeys
from cardmesh.config.loading import mesh_as_written

_LOOPBACK = re.compile(r"\b(?:localhost|127\.0\.0\.1):\d+")
_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"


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
    ingress: Annotated[
        str, Option("--ingress", metavar="HOST", help="Publish the gateway under this host name.")
    ] = "",
    no_gateway: Annotated[
        bool, Option("--no-gateway", help="Leave out the HTTP API and the console.")
    ] = False,
) -> None:
    """Print the Kubernetes manifests of a mesh file, by default ./mesh.yaml.

    No variable is expanded: each ${NAME} is read in the cluster, from the Secret `cardmesh`.
    Each worker is imported, to read how long its skills may take.
    """
    file = file or Path("mesh.yaml")
    own_images = options.pairs("--worker-image", worker_images)
    for name in (*own_images.values(), image or layout.STOCK_IMAGE):
        if not re.fullmatch(r"\w[\w./:@-]*", name, re.ASCII):
            raise BadInput(f"{name!r} is not an image; write it like registry.example.com/team:1")
    services = layout.services_of(file, image, own_images)
    if host := ingress.lower():
        _check_ingress(host, services[0], insecure, no_gateway)
    if not no_gateway:
        services.append(layout.gateway_of(file, services, host))
    refuse_written_secrets(file, services)
    services = with_drain_times(file, services, terminal.warn)
    if out:
        _write(out, kubernetes.kustomize_base(services, insecure=insecure, host=host))
    else:
        stream = kubernetes.manifests(services, insecure=insecure, host=host)
        sys.stdout.buffer.write(stream.encode())

    if services[0].image == layout.STOCK_IMAGE:
        _warn_of_files(file, services)
    if own := sorted(set(_LOOPBACK.findall(json.dumps(_outside(mesh_as_written(file)))))):
        terminal.warn(f"in a pod, {', '.join(own)} is the pod itself; name a host of the cluster")
    for line in _secrets_to_make(services, insecure, host):
        terminal.note(line)


def _outside(mesh: dict[str, Any]) -> list[Any]:
    """The parts of a mesh file that name other servers."""
    adapters = [w.get(key) for w in mesh["workers"].values() for key in AdapterKeys.model_fields]
    return [adapters, mesh.get("models")]


def _check_ingress(host: str, supervisor: layout.Service, insecure: bool, no_gateway: bool) -> None:
    if no_gateway:
        raise BadInput("--ingress leads to the gateway; remove --no-gateway")
    if not re.fullmatch(rf"({_LABEL}\.)*(?!\d+$){_LABEL}", host) or len(host) > 253:
        raise BadInput(f"--ingress: {host!r} is not a host name; write it like mesh.example.com")
    if insecure and supervisor.mesh["supervisor"]["require_keys"] is not True:
        raise BadInput(
            f"refusing to publish {host}, where anyone could call; remove --insecure, or set"
            " supervisor.require_keys: true"
        )


def _warn_of_files(file: Path, services: list[layout.Service]) -> None:
    stock = [service.worker for service in services if service.image == layout.STOCK_IMAGE]
    if absent := sorted(set(files.in_image(mesh_as_written(file), stock).values())):
        terminal.warn(
            f"the image {layout.STOCK_IMAGE} does not hold {', '.join(absent)}; build one with a"
            " Dockerfile like that of `cardmesh init`, and name it with --image"
        )


def _secrets_to_make(services: list[layout.Service], insecure: bool, host: str) -> Iterator[str]:
    needed = {name for each in services for name, required in each.variables.items() if required}
    if needed:
        yield f"The Secret {kubernetes.SECRET} must hold {', '.join(sorted(needed))}."
    if not insecure:
        names = ", ".join(f"{each.name}-tls" for each in services if each.kind != "gateway")
        yield f"These Secrets must hold tls.crt, tls.key and ca.crt: {names}."
    for service in services:
        if service.certificates:
            held = ", ".join(f"{path} as {name}" for name, path in service.certificates.items())
            yield f"The Secret {kubernetes.certificates_secret(service)} must hold {held}."
    if services[0].mesh.get("artifacts"):
        yield f"The object store's variables go in the Secret {kubernetes.ARTIFACTS_SECRET}."
    if host:
        yield f"The Secret {kubernetes.INGRESS_SECRET} must hold tls.crt and tls.key for {host}."


def _write(folder: Path, base: dict[str, str]) -> None:
    """Replaces what an earlier call wrote there, and nothing else."""
    header = kubernetes.HEADER.encode()
    earlier = [path for path in folder.glob("*.yaml") if path.read_bytes().startswith(header)]
    for name in base:
        if (folder / name).exists() and folder / name not in earlier:
            raise BadInput(f"{folder / name} is not from `cardmesh k8s`; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path in earlier:
        path.unlink()
    for name, text in base.items():
        (folder / name).write_text(text, encoding="utf-8")
