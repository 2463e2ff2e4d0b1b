"""The project's virtual environment, `.venv`, made with nothing but the standard library."""

import os
import re
import subprocess
import venv
from collections.abc import Callable

from toolchain import ROOT, fingerprint, run

FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP_INSTALL = ("-m", "pip", "install", "--quiet")
# The libraries that Surecut runs without, and what that costs.
WITHOUT = {
    "jax": "large fits run on NumPy, more slowly",
    "vl-convert-python": "the command line's reports have no charts; the page's have",
    "pyarrow": "Parquet files are not read",
}


def install(*requirements: str, otherwise: Callable[[], None] | None = None) -> None:
    """Install into the environment, unless the same has been since pyproject.toml last changed."""
    _make_or_repair()
    stamp = FOLDER / f"installed-{fingerprint([ROOT / 'pyproject.toml'])}"
    wanted = " ".join(requirements)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {wanted}", flush=True)
        run(PYTHON, *PIP_INSTALL, "pip>=25.1", "hatchling>=1.27")
        if otherwise is None:
            run(PYTHON, *PIP_INSTALL, *requirements)
        elif not _succeeds(*PIP_INSTALL, *requirements):
            otherwise()
            return  # Not stamped: it may have been the network, and the next start tries again.
        stamp.write_text(wanted)


def install_what_there_is() -> None:
    """Surecut, and each library that has a wheel for this machine. Says which have none."""
    import tomllib  # Here, so that an old Python gets as far as the message about its version.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for requirement in (*project["dependencies"], *project["optional-dependencies"]["desktop"]):
        name = re.split(r"[^\w.-]", requirement)[0]
        if name not in WITHOUT:
            run(PYTHON, *PIP_INSTALL, requirement)
        elif not _succeeds(*PIP_INSTALL, "--only-binary=:all:", requirement):
            print(f"{name} cannot be installed here, so {WITHOUT[name]}.", flush=True)
    run(PYTHON, *PIP_INSTALL, "--no-deps", "--editable", ".")


def _make_or_repair() -> None:
    if not _succeeds("-m", "pip", "--version"):
        # An environment whose Python is gone is of no use; one that only lacks pip is kept.
        is_dead = (FOLDER / "pyvenv.cfg").exists() and not _succeeds("--version")
        venv.create(FOLDER, clear=is_dead, with_pip=True, symlinks=os.name != "nt")


def _succeeds(*arguments: str) -> bool:
    if not PYTHON.exists():
        return False
    done = subprocess.run([PYTHON, *arguments], cwd=ROOT, capture_output=True, check=False)
    return done.returncode == 0


def build_site() -> None:
    print("Building the page", flush=True)
    run(PYTHON, ROOT / "build" / "make_site.py")
