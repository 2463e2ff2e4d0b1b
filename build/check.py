"""Installs what the tests need, Chromium included, and runs them all. Options go to pytest.

With `--install-only` it stops once the Python and Node.js packages are there.
"""

import os
import platform
import shutil
import sys

from environment import PYTHON, build_site, install
from toolchain import install_node_packages, run


def install_chromium() -> None:
    if os.environ.get("SURECUT_CHROMIUM") or shutil.which("chromium"):
        return
    if shutil.which("apt-get") and os.geteuid() == 0 and _is_debian():
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium")
    else:
        run(PYTHON, "-m", "playwright", "install", "chromium")


def _is_debian() -> bool:
    # Ubuntu's package of that name only points to a snap.
    return platform.freedesktop_os_release()["ID"] == "debian"


# Most of what is installed is never imported, so modules are compiled on first use instead.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
install("--no-compile", "--editable", ".[desktop,dask]", "--group", "dev")
install_node_packages()
if sys.argv[1:] == ["--install-only"]:
    sys.exit()
install_chromium()
build_site()
# The test processes already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Each worker takes whole files, in the order that conftest.py gives them.
WORKERS = "--numprocesses=auto", "--dist=loadfile", "--no-loadscope-reorder"
run(PYTHON, "-m", "pytest", *WORKERS, *sys.argv[1:])
