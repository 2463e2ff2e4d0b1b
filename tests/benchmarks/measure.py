"""What every benchmark shares. A `bench_*.py` module defines `measure()`, which yields rows."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    case: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    remark: str = ""


def best_time(call, repeats=5):
    """The shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}" if seconds * scale < 999.5 else f"{seconds:.1f} s"
