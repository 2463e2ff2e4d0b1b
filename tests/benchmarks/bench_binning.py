"""Binning against ScoreQuant's faster backend, scikit-learn and ckwrap, each in a fresh process."""

import json
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from e2e.driver import Surecut, chromium, serving
from surecut.cli.app import SITE
from tests.benchmarks import binning_cases as inputs
from tests.benchmarks.binning_cases import CASES, Case
from tests.benchmarks.binning_timer import CONFIGS
from tests.benchmarks.measure import Row

OURS = "surecut.binning"
# Time for the peer to import JAX and make its input.
START_UP_SECONDS = 5


class Timing(NamedTuple):
    seconds: float
    quality: float | None


def timed(library, variant, case, limit=None):
    """None if the run took longer than `limit` seconds."""
    arguments = (library, variant, case.solver, case.source.__name__, *case[2:])
    command = [sys.executable, "-m", "tests.benchmarks.binning_timer", *map(str, arguments)]
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, timeout=limit, check=True)
    except subprocess.TimeoutExpired:
        return None
    return Timing(*json.loads(done.stdout))


def ours(case):
    """The middle one of three cold runs."""
    return sorted(timed(OURS, "auto", case) for _ in range(3))[1]


def compared(case, mine, peer, theirs):
    measure = "mean retention" if case.solver == "k-means" else "D-efficiency"
    remark = f"{measure} {mine.quality:.4f} against {theirs.quality:.4f}" if mine.quality else ""
    return Row(case.title, mine.seconds, peer, theirs.seconds, remark)


def in_chromium(browser, address, case, then=""):
    """The middle one of three calls, each in the worker of a new page, whose code is still cold."""
    call = f"""
import time, surecut.binning as sq
sample = sq.ScoreSample(*{case.source.__name__}({case.rows}, {case.columns}))
config = sq.{CONFIGS[case.solver]}()
criterion = sq.{"NormalizedTrace" if case.solver == "k-means" else "DOptimality"}()
start = time.perf_counter()
sq.fit_quantizer(sample, n_bins={case.bins}, criterion=criterion, config=config){then}
time.perf_counter() - start
"""
    code = Path(inputs.__file__).read_text() + call
    times = []
    for _ in range(3):
        with browser.new_context() as context:
            app = Surecut(context.new_page(), address)
            app.open()
            times.append(app.page.workers[0].evaluate("code => pyodide.runPython(code)", code))
    return statistics.median(times)


def against_scorequant(in_page):
    exchanges = []
    for case in CASES:
        backend, theirs = "JAX", timed("scorequant", "jax", case)
        other = timed("scorequant", "numpy", case, theirs.seconds + START_UP_SECONDS)
        if other and other.seconds < theirs.seconds:
            backend, theirs = "NumPy", other
        mine = ours(case)
        if case.solver == "exchange":
            exchanges.append((mine, theirs))
        row = compared(case, mine, f"ScoreQuant ({backend})", theirs)
        yield row
        if case.rows == 100_000:
            yield row._replace(case="… in Chromium", ours=in_page(case), remark="")
        if case.solver == "soft Voronoi":
            traced = ours(case._replace(solver="soft Voronoi with its trace")).seconds
            yield row._replace(case="… with its trace", ours=traced, remark="")
            traced = in_page(case, ".trace.to_dict()")
            yield row._replace(case="… with its trace, in Chromium", ours=traced, remark="")
    mine, theirs = (
        Timing(
            statistics.geometric_mean(run.seconds for run in side),
            statistics.mean(run.quality for run in side),
        )
        for side in zip(*exchanges, strict=True)
    )
    remark = f"mean D-efficiency {mine.quality:.4f} against {theirs.quality:.4f}"
    yield Row("exchange, geometric mean", mine.seconds, "ScoreQuant", theirs.seconds, remark)


def against_clustering_libraries():
    case = Case("k-means", inputs.normal, 100_000, 3, 8)
    mine = ours(case)
    for starts in (1, 8):
        theirs = timed("scikit-learn", starts, case)
        yield compared(case, mine, f"scikit-learn, n_init={starts}", theirs)
    case = Case("scalar programme", inputs.normal, 1_000_000, 1, 8)
    yield compared(case, ours(case), "ckwrap", timed("ckwrap", "", case))


def growth():
    """On a flat landscape the time depends on the sample, so there it is a mean over five."""
    for source in (inputs.normal, inputs.weighted, inputs.heavy_tailed, inputs.duplicated):
        cases = [Case("exchange", source, 10**power, 5, 16) for power in (5, 6, 7)]
        seeds = range(5 if source is inputs.normal else 1)
        times = [
            [timed(OURS, "auto", case._replace(seed=seed)).seconds for seed in seeds]
            for case in cases
        ]
        for case, after, before in zip(cases[1:], times[1:], times, strict=False):
            ratios = [one / other for one, other in zip(after, before, strict=True)]
            remark = f"{statistics.geometric_mean(ratios):.1f}x a tenth of the rows"
            if len(ratios) > 1:
                remark += f"; {min(ratios):.1f}x to {max(ratios):.1f}x over {len(ratios)} samples"
            yield Row(case.title, statistics.geometric_mean(after), remark=remark)


def backends():
    for case in (
        Case("soft Voronoi", inputs.normal, 1_000_000, 3, 8),
        Case("soft Voronoi with its trace", inputs.normal, 1_000_000, 3, 8),
        Case("soft Voronoi with every row", inputs.normal, 1_000_000, 3, 8),
        Case("full scan", inputs.normal, 1_000_000, 5, 16),
        Case("full scan", inputs.normal, 1_000_000, 5, 512),
    ):
        on_jax, on_numpy = (timed(OURS, backend, case) for backend in ("jax", "numpy"))
        row = compared(case, on_jax, "Surecut (NumPy)", on_numpy)
        yield row._replace(case=f"{case.title}, on JAX")


def measure():
    with serving(SITE) as address, chromium() as browser:
        yield from against_scorequant(partial(in_chromium, browser, address))
    yield from against_clustering_libraries()
    yield from growth()
    yield from backends()
