import re
import subprocess
import sys
import tempfile
from pathlib import Path

from runtime import WASM_TARGET, core_wheel, wasm_wheels
from toolchain import CACHE, ROOT, WEB

CORE = (
    "numerics",
    "stats",
    "schema",
    "tables",
    "rulefile",
    "classifier",
    "decisions",
    "regression",
    "binning",
    "online",
    "models",
    "embedding",
    "drift",
    "monitoring",
    "similarity",
    "events",
)


def test_core_passes_with_32_bit_integers():
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        tools = Path(scratch) / "tools"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", tools]
        subprocess.run([*pip, *WASM_TARGET, "pytest", "micropip>=0.11"], check=True)
        paths = [
            ROOT / "e2e" / "inside_pyodide.py",
            tools,
            core_wheel(Path(scratch)),
            wasm_wheels(),
        ]
        paths += [ROOT / "tests" / area for area in CORE]
        arguments = [path.relative_to(ROOT).as_posix() for path in paths]
        run = subprocess.run(
            ["node", WEB / "tools" / "pyodide.mjs", *arguments], capture_output=True, text=True
        )
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 400
