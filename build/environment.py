"""The project's virtual environment, `.venv`, made with nothing but the standard library."""

import os
import sys
import venv

from toolchain import ROOT, fingerprint, run

FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(*requirements: str) -> None:
    """Install into the environment, unless the same has been since pyproject.toml last changed."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells the user
        sys.exit("Surecut needs Python 3.11 or later.")
    if not PYTHON.exists():
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
    stamp = FOLDER / f"installed-{fingerprint([ROOT / 'pyproject.toml'])}"
    wanted = " ".join(requirements)
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {wanted}", flush=True)
        run(PYTHON, "-m", "pip", "install", "--quiet", "pip>=25.1", "hatchling>=1.27")
        run(PYTHON, "-m", "pip", "install", "--quiet", *requirements)
        stamp.write_text(wanted)


def build_site() -> None:
    print("Building the page", flush=True)
    run(PYTHON, ROOT / "build" / "make_site.py")
