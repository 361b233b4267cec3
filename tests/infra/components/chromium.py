"""The system's Chromium, and a font with which it can draw Chinese."""

import os
import shutil
import subprocess

from .programs import ComponentError, run

DEBIAN_PACKAGES = ["chromium", "fontconfig", "fonts-noto-cjk"]


def chromium():
    """The path of Chromium. As root on Debian, whatever is missing is installed."""
    if not _is_ready():
        install = ["apt-get", "install", "--yes", "--no-install-recommends", *DEBIAN_PACKAGES]
        if os.geteuid() != 0 or not shutil.which("apt-get"):
            raise ComponentError(
                "The console's tests need `chromium` on PATH, and a Chinese font. "
                f"On Debian: sudo {' '.join(install)}"
            )
        run(["apt-get", "update"])
        run(install, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    return shutil.which("chromium")


def _is_ready():
    return (
        shutil.which("chromium")
        and shutil.which("fc-list")
        and subprocess.check_output(["fc-list", ":lang=zh"])
    )
