"""One predict and update of every method, many series against one, and the default's quality."""

import os
import resource
from pathlib import Path
from time import perf_counter

import numpy as np

import surecut
from surecut.online import CALIBRATORS, ScoreCalibrator
from tests.benchmarks.measure import Row, best_time
from tests.online.streams import (
    changes,
    detections,
    nab_series,
    real_streams,
    relative_loss,
    rolling_quantile,
    simulated_streams,
)

# aberrant's calibration module is in no release, so it cannot be run side by side. These are its
# median microseconds over the same four streams, recorded earlier on the same kind of machine.
RECORDED = {
    "split": 2.5, "aci": 2.8, "dtaci": 12.0, "agaci": 23.1, "qt": 10.7, "pid": 19.8,
    "nexcp": 111.7, "eci": 9.1, "sfogd": 9.2, "saocp": 88.2, "belief": 618.5, "bocpd_aci": 384.7,
    "cpcp": 368.3, "bocpd": 448.6, "nig": 71.5, "spot": 30.6, "dspot": 27.2,
}  # fmt: skip
# Seeds that played no part in choosing the default's constants.
HELD_OUT_SEEDS = (301, 302, 303)


def seconds_per_step(method, scores):
    def run():
        calibrator = ScoreCalibrator(method, alpha=0.1)
        for step, score in enumerate(scores):
            calibrator.predict(step)
            calibrator.update(step, score)

    return best_time(run, repeats=2) / len(scores)


def quality(case, streams, alpha, delay):
    results = []
    seconds = best_time(
        lambda: results.extend(relative_loss("auto", scores, alpha, delay) for scores in streams), 1
    )
    losses, rates = np.transpose(results)
    remark = (
        f"pinball loss {np.exp(np.log(losses).mean()):.3f} of split's (worst {losses.max():.3f}); "
        f"miss rates {rates.min():.4f} to {rates.max():.4f}"
    )
    return Row(f"auto and split, {case}, alpha {alpha}, delay {delay}", seconds, remark=remark)


def steps(folder, methods=CALIBRATORS):
    real = real_streams(folder).values()
    for method in methods:
        ours = np.median([seconds_per_step(method, scores[:10_000].tolist()) for scores in real])
        case = f"{method}: predict and update"
        if method in RECORDED:
            yield Row(case, ours, "aberrant", RECORDED[method] / 1e6, "recorded, not side by side")
        else:
            yield Row(case, ours)


def seconds_per_row(n_series, n_steps):
    """Through `threshold_stream`, with the checkpoint's bytes."""
    table = {
        "unique_id": np.tile(np.arange(n_series), n_steps),
        "ds": np.arange(n_steps).astype("datetime64[h]").repeat(n_series),
        "y": np.random.default_rng(0).exponential(size=n_series * n_steps),
    }
    seconds = best_time(lambda: surecut.threshold_stream(table).rule.to_bytes(), 1)
    return seconds / (n_series * n_steps)


def many_series():
    one, many = seconds_per_row(1, 200_000), seconds_per_row(1000, 1000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    yield Row("auto: a row of one series of 200,000, saved", one)
    remark = f"{many / one:.2f} times one series; peak {peak} MB"
    yield Row("auto: a row of 1,000 series of 1,000, saved", many, remark=remark)


def qualities(folder):
    for delay in (1, 24):
        for half in ("held out", "tuning"):
            series = [changes(values, delay) for values, _ in nab_series(folder, half).values()]
            yield quality(f"{len(series)} NAB series, {half}", series, 0.1, delay)
        yield quality("4 real streams", real_streams(folder).values(), 0.1, delay)
    simulated = [scores for seed in HELD_OUT_SEEDS for scores in simulated_streams(seed).values()]
    for alpha, delay in ((0.1, 1), (0.1, 24), (0.01, 1), (0.05, 6), (0.2, 100)):
        yield quality("36 simulated streams", simulated, alpha, delay)


def alarms(folder):
    methods = {
        "detector": lambda scores: ScoreCalibrator("detector", alpha=0.001).replay(scores),
        "rolling quantile": lambda scores: rolling_quantile(scores, 1000, 0.999),
    }
    for half in ("held out", "tuning"):
        for name, method in methods.items():
            start = perf_counter()
            windows, found, false = detections(nab_series(folder, half), method)
            remark = f"finds {found} of {windows} windows, with {false} false episodes"
            yield Row(f"alarms by {name}, NAB {half}", perf_counter() - start, remark=remark)


def measure():
    folder = Path(os.environ["SURECUT_DATA"])
    yield from many_series()
    yield from steps(folder)
    yield from qualities(folder)
    yield from alarms(folder)
