"""Every job from file to result, at its usual size and ten times that, through all three fronts."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import surecut
from e2e.driver import Surecut, chromium, serving
from samples.events import resonance
from samples.tickets import tickets
from surecut.cli.app import SITE
from surecut.tables import read_table
from tests.benchmarks import inputs
from tests.benchmarks.bench_page import seconds_to_result
from tests.benchmarks.measure import Row, best_time, duration

SURECUT = [sys.executable, "-m", "surecut"]
# A small process in between: a child's peak memory starts from that of its parent.
PEAK_KB = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

# Job, usual number of rows, its tables, and settings that the page guesses by itself.
JOBS = (
    ("certify", 100_000, [inputs.classifier_scores], {}),
    ("predict", 100_000, [inputs.classifier_scores], {}),
    ("train", 5_000, [tickets], {"target": "team"}),
    ("drift", 5_000, [tickets, partial(tickets, seed=1)], {}),
    ("similarity", 50_000, [inputs.similarities], {}),
    ("stream", 50_000, [inputs.stream], {}),
    ("bin", 100_000, [inputs.score_vectors], {}),
    ("bin", 20_000, [resonance], {"label": "label", "weight": "weight", "classifier": "small"}),
)


def measure():
    with tempfile.TemporaryDirectory() as name, serving(SITE) as address, chromium() as browser:
        yield from start_up(Path(name))
        app = Surecut(browser.new_page(), address)
        app.open()
        for job, usual, tables, settings in JOBS:
            for n_rows in (usual, 10 * usual):
                paths = [Path(name, f"{at}.csv") for at in range(len(tables))]
                files = [
                    inputs.written(path, make(n_rows))
                    for path, make in zip(paths, tables, strict=True)
                ]
                if job == "predict":
                    files.insert(0, surecut.run("certify", *files).save(Path(name, "a.rule")))
                yield whole_job(app, job, n_rows, files, settings)


def start_up(folder):
    def process(*words):
        return best_time(lambda: subprocess.run(words, check=True, capture_output=True), 9)

    numpy = process(sys.executable, "-c", "import numpy")
    yield Row(
        "`import surecut`", process(sys.executable, "-c", "import surecut"), "`import numpy`", numpy
    )
    yield Row("`surecut --help`", process(*SURECUT, "--help"), "`import numpy`", numpy)
    path = inputs.written(folder / "clean.csv", inputs.score_vectors(500_000))
    theirs = best_time(lambda: np.loadtxt(path, delimiter=",", skiprows=1), 15)
    yield Row(
        "Reading 500,000 x 5 numbers",
        best_time(lambda: read_table(path), 15),
        "`numpy.loadtxt`",
        theirs,
    )


def whole_job(app, job, n_rows, files, settings):
    options = [word for key, value in settings.items() for word in (f"--{key}", value)]
    command = [sys.executable, "-c", PEAK_KB, *SURECUT, job, *files, *options]
    seconds, peak = map(
        float, subprocess.run(command, capture_output=True, check=True).stdout.split()
    )
    python = best_time(lambda: surecut.run(job, *files, **settings), 1)
    remark = f"peak {peak / 1000:.0f} MB; Python {duration(python)}"
    if job != "certify":  # The page's own benchmark times that job.
        page = seconds_to_result(app, *files)
        remark += f"; page {'sent to the desktop' if app.problem else duration(page)}"
    return Row(f"`{' '.join([job, *options[:1]])}`, {n_rows:,} rows", seconds, remark=remark)
