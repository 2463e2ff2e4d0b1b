"""`python -m tests.benchmarks.binning_quality [SEED]` prints docs/binning.md's comparison."""

import sys

import numpy as np
import scorequant

import surecut.binning
from tests.benchmarks import binning_cases as cases

SOURCES = ("normal", "mixture", "weighted", "heavy_tailed", "duplicated", "resampled", "counts")
INPUTS_EACH = 40


def drawn(source, rng):
    """100 to 20,000 rows, 2 to 6 columns, and up to 32 bins with at least ten rows each."""
    rows, columns = int(100 * 200 ** rng.random()), int(rng.integers(2, 7))
    bins = int((columns + 2) * (min(32, rows / 10) / (columns + 2)) ** rng.random())
    seed = int(rng.integers(10**6))
    return cases.Case("exchange", getattr(cases, source), rows, columns, bins, seed)


def d_efficiency(sq, case):
    sample, execution = sq.ScoreSample(*case.inputs()), sq.ExecutionConfig(backend="numpy")
    fit = sq.fit_quantizer(sample, n_bins=case.bins, execution=execution)
    return fit.train_report.geometric_mean_retention


def main(seed=0):
    rng = np.random.default_rng(int(seed))
    print("| Scores | On average | At worst | At best |\n|---|--:|--:|--:|")
    for source in SOURCES:
        inputs = [drawn(source, rng) for _ in range(INPUTS_EACH)]
        leads = [d_efficiency(surecut.binning, c) - d_efficiency(scorequant, c) for c in inputs]
        figures = " | ".join(f"{figure(leads):+.4f}" for figure in (np.mean, min, max))
        print(f"| {source.replace('_', ' ').capitalize()} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
