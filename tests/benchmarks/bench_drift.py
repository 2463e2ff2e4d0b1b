"""Drift checks beside Evidently's data-drift preset, both from the same data frames."""

import numpy as np
import pandas as pd

from surecut import drift
from surecut.drift.columns import Comparer
from surecut.drift.families import column_tests
from surecut.drift.sample import observations
from surecut.steps import finish
from tests.benchmarks.drift_cases import LEFT_OUT, data_file, evidently_scores
from tests.benchmarks.measure import Row, best_time

PEER = "Evidently DataDriftPreset"


def per_column_tests(reference, batch):
    kept = observations(*drift.Reference.of(reference).beside(batch)[:2], np.random.default_rng(0))
    return drift.holm([test.p for test in finish(column_tests(kept, Comparer((True, True)), {}))])


def compared(case, reference, batch):
    theirs = best_time(lambda: evidently_scores(reference, batch), 2)
    ours = best_time(lambda: per_column_tests(reference, batch), 3)
    yield Row(f"Per-column tests, {case}", ours, PEER, theirs)
    ours = best_time(lambda: drift.check(reference, batch), 3)
    yield Row(f"Whole check, {case}", ours, PEER, theirs, "ours adds the classifier test")


def measure():
    evidently_scores(*[pd.DataFrame({"x": np.arange(50.0)})] * 2)  # Its first call imports it.
    adult = pd.read_csv(data_file("mixed_adult")).drop(columns=list(LEFT_OUT["mixed_adult"]))
    adult = adult.sample(frac=1, random_state=0)
    for old, new in ((1_000, 200), (5_000, 2_000), (32_561, 16_281)):
        yield from compared(f"Adult {old:,} v {new:,} rows", adult[:old], adult[old : old + new])
    older = adult[5_000:].sample(2_000, weights="age", random_state=0)
    yield from compared("Adult 5,000 v 2,000 older people", adult[:5_000], older)
