"""buildah and podman on a store of their own, with a base image that needs no registry."""

import os
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from .process import ServerProcess
from .programs import ComponentError, cache_folder, install_from_debian, run

DEBIAN_PACKAGES = ["buildah", "podman", "debootstrap"]
BASE = "localhost/python-base:latest"
_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def base_folder():
    """A minimal Debian with Python. The tools are installed too, if they are missing."""
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        raise ComponentError("The image's tests need root on Debian, for debootstrap and buildah.")
    folder = cache_folder() / "images" / "base"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not all(map(shutil.which, DEBIAN_PACKAGES)):
            install_from_debian(DEBIAN_PACKAGES, "The image's tests need buildah and podman.")
        installed = folder.with_suffix(".installed")
        if not installed.exists():
            shutil.rmtree(folder, ignore_errors=True)
            packages = "--include=python3,python3-venv,ca-certificates"
            run(["debootstrap", "--variant=minbase", packages, "bookworm", folder])
            installed.touch()
    return folder


class Images:
    def __init__(self, folder):
        self._folder = folder
        self._store = [f"--root={folder}/store", f"--runroot={folder}/run"]

    def buildah(self, *arguments):
        """Returns what it printed."""
        command = ["buildah", *self._store, *map(str, arguments)]
        env = os.environ | {"BUILDAH_ISOLATION": "chroot"}
        done = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise ComponentError(f"{command} failed:\n{(done.stdout + done.stderr)[-3000:]}")
        return done.stdout.strip()

    def build(self, folder, tag, **arguments):
        flags = [f"--build-arg={name}={value}" for name, value in arguments.items()]
        self.buildah("bud", "--pull-never", *flags, "--tag", tag, folder)

    def import_base(self):
        container = self.buildah("from", "scratch")
        self.buildah("add", container, base_folder(), "/")
        # The build must trust whatever package index this machine trusts.
        self.buildah("add", container, ssl.get_default_verify_paths().cafile or _BUNDLE, _BUNDLE)
        self.buildah("config", f"--env=SSL_CERT_FILE={_BUNDLE}", container)
        self.buildah("config", f"--env=PIP_CERT={_BUNDLE}", container)
        self.buildah("commit", "--rm", container, BASE)

    @contextmanager
    def docker_api(self):
        """Yield a DOCKER_HOST, at which podman serves this store."""
        path = self._folder / "docker.sock"
        own = [f"--tmpdir={self._folder}/podman", f"--network-config-dir={self._folder}/networks"]
        plain = ["--cgroup-manager=cgroupfs", "--events-backend=none"]
        service = ["system", "service", "--time=0", f"unix://{path}"]

        def is_listening():
            with socket.socket(socket.AF_UNIX) as client:
                return client.connect_ex(str(path)) == 0

        command = ["podman", *self._store, *own, *plain, *service]
        with ServerProcess(command, ready=is_listening, log=self._folder / "podman.log"):
            yield f"unix://{path}"


@contextmanager
def image_store():
    """Yield Images that has BASE. All that it stored is deleted afterwards."""
    base_folder()
    # A short path, for the socket, and one that the image's user can pass through.
    with tempfile.TemporaryDirectory(prefix="images-", ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)
        images = Images(Path(folder))
        try:
            images.import_base()
            yield images
        finally:
            images.buildah("rm", "--all")
