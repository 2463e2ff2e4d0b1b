"""Runs inside stock Pyodide: installs the wheel with micropip, then runs pytest on the core."""

import sys
from pathlib import Path


async def main():
    tools, wheel, libraries, *tests = sys.argv[1:]
    sys.path.append(str(Path(tools).resolve()))
    import micropip

    await micropip.install([f"emfs:{path.resolve()}" for path in Path(libraries).glob("*.whl")])
    await micropip.install(f"emfs:{Path(wheel).resolve()}")
    import numpy as np
    import pytest

    assert np.dtype(np.intp).itemsize == 4
    return pytest.main(["-q", "-m", "not slow", "-p", "no:cacheprovider", "--capture=sys", *tests])
