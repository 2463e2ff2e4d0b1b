"""`python -m tests.benchmarks [NAME ...]` prints the tables of docs/benchmarks.md."""

import sys
from importlib import import_module
from pathlib import Path


def duration(seconds):
    if seconds is None:
        return ""
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1 or unit == "µs":
            return f"{seconds * scale:.3g} {unit}" if seconds < 1000 else f"{seconds:.0f} s"
    raise AssertionError


every = sorted(
    file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py")
)
for name in sys.argv[1:] or every:
    print(f"\n## {name.capitalize()}\n\n| Case | Surecut | Peer | Its time | Ratio | Remark |")
    print("|---|--:|---|--:|--:|---|")
    for row in import_module(f"tests.benchmarks.bench_{name}").measure():
        ratio = f"{row.theirs / row.ours:.1f}x" if row.theirs else ""
        cells = (row.case, duration(row.ours), row.peer, duration(row.theirs), ratio, row.remark)
        print(f"| {' | '.join(cells)} |", flush=True)
