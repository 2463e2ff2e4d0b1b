"""One predict and update of every method, and the quality of the default."""

import os
from pathlib import Path

import numpy as np

from surecut.online import CALIBRATORS, ScoreCalibrator
from tests.benchmarks.measure import Row, best_time
from tests.online.streams import real_streams, relative_loss, simulated_streams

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
        f"pinball loss {losses.mean():.3f} of split's (worst {losses.max():.2f}); "
        f"miss rates {rates.min():.4f} to {rates.max():.4f}"
    )
    return Row(f"auto and split, {case}, alpha {alpha}, delay {delay}", seconds, remark=remark)


def measure():
    real = list(real_streams(Path(os.environ["SURECUT_DATA"])).values())
    for method in CALIBRATORS:
        ours = np.median([seconds_per_step(method, scores[:10_000].tolist()) for scores in real])
        case = f"{method}: predict and update"
        if method in RECORDED:
            yield Row(case, ours, "aberrant", RECORDED[method] / 1e6, "recorded, not side by side")
        else:
            yield Row(case, ours)
    for delay in (1, 24):
        yield quality("4 real streams", real, 0.1, delay)
    simulated = [scores for seed in HELD_OUT_SEEDS for scores in simulated_streams(seed).values()]
    for alpha, delay in ((0.1, 1), (0.1, 24), (0.01, 1), (0.05, 6), (0.2, 100)):
        yield quality("36 simulated streams", simulated, alpha, delay)
    million = np.random.default_rng(0).exponential(size=1_000_000)
    seconds = best_time(lambda: ScoreCalibrator(alpha=0.1).replay(million), 1)
    yield Row("auto: replay 1,000,000 scores", seconds)
