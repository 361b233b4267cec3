"""Programs from conda-forge, installed on first use into a cache outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

# Executable -> the conda-forge package that holds it.
PACKAGES = {
    "docker-compose": "docker-compose",
    "etcd": "etcd",
    "grpcurl": "grpcurl",
    "initdb": "postgresql",
    "jaeger-all-in-one": "jaeger-all-in-one",
    "kube-apiserver": "kubernetes-server",
    "kubectl": "kubernetes-client",
    "ollama": "ollama=*=cpu*",
    "postgres": "postgresql",
    "prometheus": "prometheus",
    "promtool": "prometheus",
}


class ComponentError(Exception):
    """A component could not be installed or started. The message says what to do."""


def cache_folder():
    """Where programs and models are kept. CARDMESH_TEST_CACHE overrides the default."""
    if chosen := os.environ.get("CARDMESH_TEST_CACHE"):
        folder = Path(chosen).expanduser()
    elif os.geteuid() == 0:
        # PostgreSQL must run as another user, who cannot read root's home.
        folder = Path("/var/cache/cardmesh-test")
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cardmesh-test"
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def node_folder():
    """The folder with node and npm: those on the PATH, or else conda-forge's."""
    found = shutil.which("npm") and shutil.which("node")
    return Path(found or program("node", "nodejs")).parent


def program(name, package=None):
    """The path of an executable in PACKAGES. Safe to call from several processes at once."""
    package = package or PACKAGES[name]
    prefix = cache_folder() / "programs" / re.sub(r"[^\w.]+", "-", package).strip("-")
    with FileLock(f"{prefix}.lock"):
        # Written last, so that an interrupted install is done again.
        installed = prefix / ".installed"
        if not installed.exists():
            _install(package, prefix)
            installed.touch()
    return prefix / "bin" / name


def install_from_debian(packages, purpose):
    """Installs the packages if this is root on Debian, and otherwise says how to."""
    install = ["apt-get", "install", "--yes", "--no-install-recommends", *packages]
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        raise ComponentError(f"{purpose} On Debian: sudo {' '.join(install)}")
    with FileLock(cache_folder() / "apt.lock"):
        run(["apt-get", "update"])
        run(install, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})


def run(command, **options):
    """Run a set-up command to its end. A failure carries the end of its output."""
    result = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        **options,
    )
    if result.returncode:
        raise ComponentError(f"`{' '.join(map(str, command))}` failed:\n{result.stdout[-3000:]}")


def _install(package, prefix):
    micromamba = shutil.which("micromamba") or os.environ.get("MAMBA_EXE")
    if not micromamba:
        raise ComponentError(
            f"Installing {package} needs micromamba, which is not on PATH. "
            "Install micromamba (brew install micromamba, or see its manual) and try again."
        )
    shutil.rmtree(prefix, ignore_errors=True)
    channel = ["--override-channels", "--channel", "conda-forge"]
    run([micromamba, "create", "--yes", "--prefix", prefix, *channel, package], umask=0o022)
