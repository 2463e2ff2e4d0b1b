"""Paths, and the outside programs that the build runs. Needs nothing installed."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# Every script imports this first, and an older Python cannot even define what follows.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"Surecut needs Python 3.11 or later, and this is {sys.version.split()[0]}.")

ROOT = Path(__file__).resolve().parent.parent
WEB = ROOT / "web"
CACHE = ROOT / ".cache"


def run(program: str | Path, *arguments: str | Path, cwd: Path = ROOT) -> None:
    """Run a program, and stop with its exit status if it fails."""
    found = shutil.which(program)
    if found is None:
        sys.exit(f"{program} was not found. Building the page needs Node.js 20 or later, with npm.")
    if status := subprocess.run([found, *arguments], cwd=cwd, check=False).returncode:
        sys.exit(status)


def fingerprint(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(files):
        digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:12]


def install_node_packages() -> None:
    stamp = WEB / "node_modules" / f".installed-{fingerprint([WEB / 'package-lock.json'])}"
    if not stamp.exists():
        run("npm", "ci", "--no-audit", "--no-fund", "--include=dev", "--ignore-scripts", cwd=WEB)
        stamp.touch()


def run_in_pyodide(script: Path, *arguments: str | Path) -> None:
    """Paths must lie inside the repository, which is all that Pyodide sees."""
    words = [
        item.relative_to(ROOT).as_posix() if isinstance(item, Path) else item
        for item in (script, *arguments)
    ]
    run("node", WEB / "tools" / "pyodide.mjs", *words)
