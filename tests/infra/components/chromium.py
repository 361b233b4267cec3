"""The system's Chromium, and a font with which it can draw Chinese."""

import shutil
import subprocess

from .programs import install_from_debian

DEBIAN_PACKAGES = ["chromium", "fontconfig", "fonts-noto-cjk"]


def chromium():
    """The path of Chromium. As root on Debian, whatever is missing is installed."""
    if not _is_ready():
        purpose = "The console's tests need `chromium` on PATH, and a Chinese font."
        install_from_debian(DEBIAN_PACKAGES, purpose)
    return shutil.which("chromium")


def _is_ready():
    return (
        shutil.which("chromium")
        and shutil.which("fc-list")
        and subprocess.check_output(["fc-list", ":lang=zh"])
    )
