"""`python -m tests.benchmarks [NAME ...]` prints the tables of docs/benchmarks.md."""

import sys
from importlib import import_module
from pathlib import Path

from tests.benchmarks.measure import duration

modules = sorted(Path(__file__).parent.glob("bench_*.py"))
for name in sys.argv[1:] or [file.stem.removeprefix("bench_") for file in modules]:
    print(f"\n## {name.capitalize()}\n\n| Case | Surecut | Peer | Its time | Ratio | Remark |")
    print("|---|--:|---|--:|--:|---|")
    for row in import_module(f"tests.benchmarks.bench_{name}").measure():
        theirs = (
            (duration(row.theirs), f"{row.theirs / row.ours:.{1 + (row.theirs < row.ours)}f}x")
            if row.theirs
            else ("", "")
        )
        cells = (row.case, duration(row.ours), row.peer, *theirs, row.remark)
        print(f"| {' | '.join(cells)} |", flush=True)
