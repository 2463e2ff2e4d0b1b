"""`surecut predict` on a million rows, beside libraries that only read and write the same files."""

import subprocess
import sys
import tempfile
from pathlib import Path

import surecut
from tests.benchmarks import inputs
from tests.benchmarks.measure import Row

ROWS = 1_000_000
# A small process in between: a child's peak memory starts from that of its parent.
TIMED = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
# The peer's clock runs only while it reads the input and writes the output, not while it starts.
PEER = """
import sys, time, {library} as library
answers = library.read_csv(sys.argv[2])
start = time.perf_counter()
library.read_csv(sys.argv[1])
answers.{write}
print(time.perf_counter() - start)
"""
WRITERS = {"pandas": "to_csv(sys.argv[3], index=False)", "polars": "write_csv(sys.argv[3])"}


def printed(code, *words):
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, check=True)
    return [float(word) for word in done.stdout.split()]


def measure():
    with tempfile.TemporaryDirectory() as name:
        new, out, rule, copy = (Path(name, file) for file in ("new.csv", "out.csv", "a.rule", "c"))
        scores = inputs.classifier_scores(ROWS, 5)
        surecut.run("certify", {key: cells[:20_000] for key, cells in scores.items()}).save(rule)
        del scores["label"]
        command = [sys.executable, "-m", "surecut", "predict", rule, new, "--out", out]
        inputs.written(new, scores)
        seconds, peak = min(printed(TIMED, *command) for _ in range(3))
        case = f"`surecut predict`, {ROWS:,} rows of 5 classes"
        for library, write in WRITERS.items():
            code = PEER.format(library=library, write=write)
            (theirs,) = min(printed(code, new, out, copy) for _ in range(2))
            yield Row(case, seconds, library, theirs, f"peak {peak / 1000:.0f} MB")
        new.write_bytes(new.read_bytes().replace(b"\n", b"\r"))
        seconds, peak = printed(TIMED, *command)
        yield Row("The same, with bare CR line ends", seconds, remark=f"peak {peak / 1000:.0f} MB")
