"""A Kubernetes API server on etcd. It has no node and no controllers, so nothing is ever run."""

import secrets
import signal
import ssl
import subprocess
from contextlib import ExitStack, contextmanager

import httpx
import trustme
import yaml

from .process import HOST, ServerProcess, answers, free_ports
from .programs import program


class Cluster:
    def __init__(self, config):
        self._config = config

    def kubectl(self, *arguments, stdin=None):
        """Runs kubectl with warnings as errors, and returns the finished process."""
        own = [f"--kubeconfig={self._config}", f"--cache-dir={self._config.parent / 'cache'}"]
        command = [program("kubectl"), *own, "--warnings-as-errors", *arguments]
        return subprocess.run(command, input=stdin or "", capture_output=True, encoding="utf-8")


def kustomize(folder):
    """The objects that a kustomization renders."""
    rendered = subprocess.check_output([program("kubectl"), "kustomize", folder])
    return list(yaml.safe_load_all(rendered))


@contextmanager
def serve_kubernetes(folder):
    """Yield a Cluster whose data and logs are in `folder`."""
    client_port, peer_port, port = free_ports(3)
    etcd, peer = f"http://{HOST}:{client_port}", f"http://{HOST}:{peer_port}"
    url, token, ca = f"https://{HOST}:{port}", secrets.token_hex(16), trustme.CA()
    identity = ca.issue_cert(HOST)
    ca.cert_pem.write_to_path(folder / "ca.crt")
    identity.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    identity.private_key_pem.write_to_path(folder / "tls.key")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    config = {
        "clusters": [{"name": "a", "cluster": {"server": url, "certificate-authority": "ca.crt"}}],
        "users": [{"name": "a", "user": {"token": token}}],
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "current-context": "a",
    }
    (folder / "config").write_text(yaml.safe_dump(config))
    trust = ssl.create_default_context(cafile=folder / "ca.crt")

    def is_ready():
        try:
            headers = {"authorization": f"Bearer {token}"}
            reply = httpx.get(f"{url}/readyz", headers=headers, verify=trust, trust_env=False)
        except httpx.TransportError:
            return False
        return reply.is_success

    store = [
        program("etcd"),
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls={etcd}",
        f"--advertise-client-urls={etcd}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    server = [
        program("kube-apiserver"),
        f"--etcd-servers={etcd}",
        f"--bind-address={HOST}",
        f"--secure-port={port}",
        f"--advertise-address={HOST}",
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=tls.crt",
        "--tls-private-key-file=tls.key",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-key-file=tls.key",
        "--service-account-signing-key-file=tls.key",
        f"--service-account-issuer={url}",
        "--service-cluster-ip-range=10.96.0.0/16",
    ]
    options = {"cwd": folder, "stop_signal": signal.SIGKILL}
    parts = {"etcd": (store, lambda: answers(f"{etcd}/health")), "apiserver": (server, is_ready)}
    with ExitStack() as stack:
        for name, (command, ready) in parts.items():
            process = ServerProcess(command, ready=ready, log=folder / f"{name}.log", **options)
            process.start(timeout=300)
            stack.callback(process.stop)
        yield Cluster(folder / "config")
