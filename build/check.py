"""Installs what the tests need, Chromium included, and runs them all. Options go to pytest."""

import os
import platform
import shutil
import sys

from environment import PYTHON, build_site, install
from toolchain import run


def install_chromium() -> None:
    if os.environ.get("SURECUT_CHROMIUM") or shutil.which("chromium"):
        return
    if shutil.which("apt-get") and os.geteuid() == 0 and _is_debian():
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "chromium")
    else:
        run(PYTHON, "-m", "playwright", "install", "chromium")


def _is_debian() -> bool:
    # Ubuntu's package of that name only points to a snap.
    return platform.freedesktop_os_release()["ID"] == "debian"


install("--editable", ".[desktop,dask]", "--group", "dev")
install_chromium()
build_site()
# The test processes already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
run(PYTHON, "-m", "pytest", "--numprocesses=auto", "--dist=loadfile", *sys.argv[1:])
