"""Released versions of cardmesh, installed from git history on first use."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from filelock import FileLock

from tests.mesh import CHECKOUT

from .programs import ComponentError, cache_folder, run

RELEASES = {"0.1.0": "73812216e380bee7d25050762cd5e610454ab0cc"}

_UV = Path(sys.executable).with_name("uv")


class NoHistory(ComponentError):
    """The checkout is a shallow clone or an export, so a release cannot be installed from it."""


def release_python(version):
    """The interpreter of an environment that holds this release, with dependencies of its own.

    Run it with -I, or the current folder may put today's code in the release's place.
    """
    name = f"{version}-{RELEASES[version][:12]}-{sys.implementation.cache_tag}"
    prefix = cache_folder() / "releases" / name
    python = prefix / "bin" / "python"
    with FileLock(f"{prefix}.lock"):
        # Written last, so that an interrupted install is done again.
        installed = prefix / ".installed"
        if not (installed.exists() and python.exists()):
            _require_commit(version)
            _install(RELEASES[version], prefix)
            installed.touch()
    return python


def _git(*arguments):
    """What git prints, or None if it fails or the checkout is no repository."""
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        return None
    result = subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True)
    return None if result.returncode else result.stdout.strip()


def _require_commit(version):
    commit = RELEASES[version]
    if _git("cat-file", "-t", commit) == "commit":
        return
    missing = f"Release {version} is commit {commit}, which this checkout does not have."
    shallow = _git("rev-parse", "--is-shallow-repository") != "false"
    if shallow or _git("rev-parse", "--verify", "HEAD~") is None:
        raise NoHistory(f"{missing} Use a full clone, or run `git fetch --unshallow`.")
    raise ComponentError(f"{missing} If history was rewritten, correct RELEASES in {__file__}.")


def _install(commit, prefix):
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        archive, source = Path(scratch) / "release.tar", Path(scratch) / "release"
        run(["git", "archive", "--output", archive, commit], cwd=CHECKOUT)
        with tarfile.open(archive) as packed:
            packed.extraction_filter = getattr(tarfile, "data_filter", None)  # From 3.11.4.
            packed.extractall(source)
        run([_UV, "venv", "--python", sys.executable, prefix], cwd=source)
        install = [_UV, "pip", "install", "--python", prefix, "--compile-bytecode"]
        # The lowest declared versions are the ones that the release was made with. That matters
        # most for DBOS, whose tables are a part of what is stored.
        run([*install, "--resolution", "lowest-direct", "-r", "pyproject.toml", "."], cwd=source)
