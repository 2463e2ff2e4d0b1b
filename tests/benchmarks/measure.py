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
