"""Containers as local processes, with the command, environment and files that their manifest gives.

Three things are changed. 0.0.0.0 becomes a loopback address of the container's own, so ports stay
as written. Absolute paths move under a folder of its own. Names are looked up in a DNS server here.
"""

import base64
import random
import re
import shutil
import socket
import socketserver
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cardmesh.deploy.probe import is_serving

from .process import HOST, ServerProcess, answers


@dataclass
class Pod:
    names: list[str]  # What DNS knows it as.
    command: list[str]
    env: dict[str, str]
    files: dict[str, bytes]
    probe_ports: list[int]
    probe_urls: list[str] = field(default_factory=list)  # With {host} for its address.
    host: str = field(default_factory=lambda: _own_address())
    process: ServerProcess | None = None


def _own_address():
    return "127." + ".".join(str(random.SystemRandom().randint(2, 254)) for _ in range(3))


def named(objects, kind):
    return {each["metadata"]["name"]: each for each in objects if each["kind"] == kind}


def pods_of(objects):
    """A Pod for each of the mesh's Deployments, as the kubelet would put it together."""
    pods = {}
    for name, deployment in named(objects, "Deployment").items():
        template = deployment["spec"]["template"]
        labels, spec = template["metadata"]["labels"], template["spec"]
        if labels.get("app.kubernetes.io/part-of") != "cardmesh":
            continue
        [container] = spec["containers"]
        ports = {port["containerPort"] for port in container["ports"]}
        names = [
            service_name
            for service_name, service in named(objects, "Service").items()
            if service["spec"]["selector"].items() <= labels.items()
            and service["spec"].get("clusterIP") == "None"
            and {port["port"] for port in service["spec"]["ports"]} <= ports
        ]
        probes = [container[f"{kind}Probe"] for kind in ("startup", "readiness", "liveness")]
        pods[name] = Pod(
            names,
            container["command"] + container["args"],
            _environment(objects, container, deployment["metadata"].get("namespace", "default")),
            _mounted_files(objects, spec, container),
            [probe["grpc"]["port"] for probe in probes if "grpc" in probe],
            [
                "http://{{host}}:{port}{path}".format(**p["httpGet"])
                for p in probes
                if "httpGet" in p
            ],
        )
    return pods


def _data(objects, kind, name, optional=False):
    found = named(objects, kind)
    if optional and name not in found:
        return {}
    decode = base64.b64decode if kind == "Secret" else str.encode
    return {key: decode(value) for key, value in found[name]["data"].items()}


def _environment(objects, container, namespace):
    env = {}
    for source in container["envFrom"]:
        [(key, reference)] = source.items()
        kind = {"secretRef": "Secret", "configMapRef": "ConfigMap"}[key]
        env |= _data(objects, kind, reference["name"], reference.get("optional"))
    for variable in container["env"]:
        if "value" in variable:
            env[variable["name"]] = variable["value"].encode()
            continue
        if variable["valueFrom"].get("fieldRef", {}).get("fieldPath") == "metadata.namespace":
            env[variable["name"]] = namespace.encode()
            continue
        reference = variable["valueFrom"]["secretKeyRef"]
        secret = _data(objects, "Secret", reference["name"], reference["optional"])
        if reference["key"] in secret or not reference["optional"]:
            env[variable["name"]] = secret[reference["key"]]
    return {name: value.decode() for name, value in env.items()}


def _mounted_files(objects, spec, container):
    volumes = {volume["name"]: volume for volume in spec["volumes"]}
    files = {}
    for mount in container["volumeMounts"]:
        volume, data = volumes[mount["name"]], {}
        if source := volume.get("configMap"):
            data = _data(objects, "ConfigMap", source["name"])
        elif source := volume.get("secret"):
            data = _data(objects, "Secret", source["secretName"], source.get("optional"))
            if data and "items" in source:
                data = {item["path"]: data[item["key"]] for item in source["items"]}
        if "subPath" in mount:
            files[mount["mountPath"]] = data[mount["subPath"]]
        else:
            files |= {f"{mount['mountPath']}/{name}": content for name, content in data.items()}
    return files


@contextmanager
def running(pods, folder, project=None):
    """Runs every Pod until its probes pass. `project` is what the image holds at /app.

    Yields the start of a gRPC target that looks names up as the pods do.
    """
    hosts = {name: pod.host for pod in pods.values() for name in pod.names}
    with ThreadPoolExecutor(len(pods)) as threads, ExitStack() as stack:
        resolver = stack.enter_context(_name_server(hosts))
        for name, pod in pods.items():
            pod.process = _process(pod, folder / name, project, resolver)
        stack.callback(lambda: list(threads.map(lambda pod: pod.process.stop(), pods.values())))
        for started in [threads.submit(pod.process.start, 240) for pod in pods.values()]:
            started.result()
        yield resolver


def _process(pod, root, project, resolver):
    def localized(text):
        text = re.sub(r"(^|=)/", rf"\1{root}/", text)
        return text.replace("0.0.0.0:", f"{pod.host}:").replace("dns:///", resolver)

    # On loopback the service would not make this check itself.
    assert pod.env.get("CARDMESH_INSECURE") == "1" or pod.env.get("CARDMESH_TLS_CERT")
    (root / "app").mkdir(parents=True)
    if project:
        shutil.copytree(project, root / "app", dirs_exist_ok=True)
        (root / "app" / "mesh.yaml").unlink()
    for path, content in pod.files.items():
        file = Path(localized(path))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.replace(b"dns:///", resolver.encode()))
    program, *arguments = pod.command
    env = {name: localized(value) for name, value in pod.env.items()}
    return ServerProcess(
        [Path(sys.executable).with_name(program), *map(localized, arguments)],
        ready=lambda: (
            all(is_serving(f"{pod.host}:{port}") for port in pod.probe_ports)
            and all(answers(url.format(host=pod.host)) for url in pod.probe_urls)
        ),
        log=root / "log",
        cwd=root / "app",
        env=env | {"CARDMESH_HOME": str(root / "tmp")},
    )


@contextmanager
def _name_server(hosts):
    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            query, channel = self.request
            question = query[12 : query.index(0, 12) + 5]
            host = hosts.get(question[1 : 1 + question[0]].decode())
            found = [host] if host and question[-4:-2] == b"\0\1" else []
            header = query[:2] + struct.pack(">5H", 0x8180, 1, len(found), 0, 0)
            records = [
                struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(h) for h in found
            ]
            channel.sendto(header + question + b"".join(records), self.client_address)

    with socketserver.UDPServer((HOST, 0), Answer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"dns://{HOST}:{server.server_address[1]}/"
        finally:
            server.shutdown()
