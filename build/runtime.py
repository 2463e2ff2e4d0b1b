"""The page's Python: Pyodide, the pinned wheels and Surecut's own, trimmed and precompiled."""

import gzip
import io
import json
import shutil
import sys
import tempfile
import zipfile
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
# Unpacked as they are: `libraries` at the start, and micropip along with the first reader.
UNPACKED = {"libraries": "numpy", "micropip": "micropip"}
# The wheels that micropip installs when a file first needs the module.
READERS = {
    "chardet": ("chardet",),
    "openpyxl": ("openpyxl", "et_xmlfile"),
    "flowio": ("flowio",),
}


def write_runtime(folder: Path) -> None:
    shutil.copytree(_third_party(), folder)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        (compiled,) = _compiled(core_wheel(Path(scratch))).values()
    write_bundle(folder, "surecut", compiled)


def write_bundle(folder: Path, name: str, content: bytes) -> None:
    """Not named .gz, which some servers would unpack on the way."""
    (folder / f"{name}.bundle").write_bytes(gzip.compress(content, mtime=0))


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
    recipe = [PINS, SOURCE_PINS, PRECOMPILE, Path(__file__), PYODIDE / "package.json"]
    folder = CACHE / f"runtime-{fingerprint(recipe)}"
    if folder.exists():
        return folder
    draft = folder.with_suffix(".part")
    draft.mkdir(parents=True, exist_ok=True)
    wheels = {wheel.name.split("-")[0]: wheel for wheel in wasm_wheels().glob("*.whl")}
    library = PYODIDE / "python_stdlib.zip"
    compiled = _compiled(library, *wheels.values())
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_text())
    bundles = {
        "pyodide.asm.wasm": (PYODIDE / "pyodide.asm.wasm").read_bytes(),
        "pyodide-lock.json": json.dumps({"info": lock["info"], "packages": {}}).encode(),
        library.name: compiled[library],
        **{bundle: compiled[wheels[name]] for bundle, name in UNPACKED.items()},
    }
    for module, names in READERS.items():
        bundles[module] = _zipped({wheels[name].name: compiled[wheels[name]] for name in names})
    for name, content in bundles.items():
        write_bundle(draft, name, content)
    return draft.rename(folder)


def _compiled(*archives: Path) -> dict[Path, bytes]:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        run_in_pyodide(PRECOMPILE, Path(scratch), *archives)
        return {archive: Path(scratch, archive.name).read_bytes() for archive in archives}


def _zipped(files: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in files.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()
