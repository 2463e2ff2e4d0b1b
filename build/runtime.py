"""The page's Python: Pyodide, the pinned wheels and Surecut's own, trimmed and precompiled."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from toolchain import CACHE, ROOT, WEB, fingerprint, run, run_in_pyodide

PYODIDE = WEB / "node_modules" / "pyodide"
PINS = ROOT / "build" / "wheels.txt"
SOURCE_PINS = ROOT / "build" / "sources.txt"
PRECOMPILE = ROOT / "build" / "precompile.py"
WASM_TARGET = (
    "--platform=pyemscripten_2026_0_wasm32",
    "--python-version=3.14",
    "--only-binary=:all:",
)
# The worker fetches `libraries` as it starts, and the others on first use.
BUNDLES = {
    "libraries": ("numpy",),
    "chardet": ("chardet",),
    "openpyxl": ("openpyxl", "et_xmlfile"),
    "flowio": ("flowio",),
}


def write_runtime(folder: Path) -> None:
    shutil.copytree(_third_party(), folder)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        compiled = Path(scratch) / "surecut.bundle"
        run_in_pyodide(PRECOMPILE, compiled, core_wheel(Path(scratch)))
        shutil.copy(compiled, folder)


def core_wheel(folder: Path) -> Path:
    """The desktop's wheel, less the site that is being built from it."""
    builder = WheelBuilder(str(ROOT))
    builder.config.hook_config.clear()
    return Path(next(builder.build(directory=str(folder), versions=["standard"])))


def wasm_wheels() -> Path:
    folder = CACHE / f"wheels-{fingerprint([PINS, SOURCE_PINS])}"
    if not folder.exists():
        download = ("download", "--quiet", "--no-deps", *WASM_TARGET)
        draft = folder.with_suffix(".part")
        run(sys.executable, "-m", "pip", *download, "--requirement", PINS, "--dest", draft)
        build = ("wheel", "--quiet", "--no-deps", "--requirement", SOURCE_PINS)
        run(sys.executable, "-m", "pip", *build, "--wheel-dir", draft)
        draft.rename(folder)
    return folder


def _third_party() -> Path:
    folder = (
        CACHE / f"runtime-{fingerprint([PINS, SOURCE_PINS, PRECOMPILE, PYODIDE / 'package.json'])}"
    )
    if folder.exists():
        return folder
    draft = folder.with_suffix(".part")
    draft.mkdir(parents=True, exist_ok=True)
    for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"):
        shutil.copyfile(PYODIDE / name, draft / name)
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_text())
    (draft / "pyodide-lock.json").write_text(json.dumps({"info": lock["info"], "packages": {}}))
    run_in_pyodide(PRECOMPILE, draft / "python_stdlib.zip", PYODIDE / "python_stdlib.zip")
    for bundle, names in BUNDLES.items():
        wheels = [next(wasm_wheels().glob(f"{name}-*.whl")) for name in names]
        run_in_pyodide(PRECOMPILE, draft / f"{bundle}.bundle", *wheels)
    return draft.rename(folder)
