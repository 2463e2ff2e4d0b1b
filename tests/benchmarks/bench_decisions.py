"""Cuts for a recall, a false-positive rate or a precision, beside MAPIE's controller.

`python -m tests.benchmarks.bench_decisions` prints what each gives away. A real file serves as the
population, so the true rates of any cut are known.
"""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from sklearn.ensemble import HistGradientBoostingClassifier

from surecut.decisions import decision_cuts
from surecut.stats.abstention import RiskCurve
from tests.benchmarks.measure import Row, best_time

DRAWS, ROWS = 40, 1000
TARGETS = (("recall", 0.9), ("fpr", 0.02), ("precision", 0.9))


def read(name):
    return pd.read_csv(Path(os.environ["SURECUT_DATA"]) / name)


def populations():
    imdb, cifar = read("scores_imdb.csv"), read("scores_cifar10.csv.gz")
    last = imdb.columns[-1]
    yield "IMDB", imdb[last].clip(0, 1), imdb["label"].astype(str) == last.removeprefix("p_")
    for name in ("ship", "cat", "bird"):
        yield f"CIFAR-10 {name}s", cifar[f"p_{name}"].clip(0, 1), cifar["label"] == name
    adult = read("mixed_adult.csv.gz")
    rich, training = adult.pop("income").str.startswith(">"), adult.pop("split") == "train"
    features = pd.get_dummies(adult)
    model = HistGradientBoostingClassifier(random_state=0).fit(features[training], rich[training])
    yield "Adult", model.predict_proba(features[~training])[:, 1], rich[~training]
    mmlu = read("llm_mmlu_confidence.csv")
    yield "MMLU", mmlu["confidence"], mmlu["correct"] == 1


def ours(scores, positive, measure, level):
    return decision_cuts(scores, positive, **{measure: level}).high


def mapie(scores, positive, measure, level):
    def probabilities(column):
        return np.column_stack([1 - column[:, 0], column[:, 0]])

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer = BinaryClassificationController(probabilities, measure, level, 0.95)
        cut = peer.calibrate(scores[:, None], positive.astype(int)).best_predict_param
    return np.inf if cut is None else float(cut)


def cost(scores, positive, measure, cut):
    """False alarms at a recall, and otherwise missed positives. With no cut, all of them."""
    if cut == np.inf:
        return 1.0
    return np.mean(scores[~positive] >= cut if measure == "recall" else scores[positive] < cut)


def least_cost(scores, positive, measure, level):
    """That of the best cut, were the population known."""
    curve = RiskCurve.of(scores, positive)
    found = curve.answered - curve.errors
    recall, fpr = found / found[-1], curve.errors / curve.errors[-1]
    if measure == "recall":
        return fpr[recall >= level].min()
    kept = fpr <= level if measure == "fpr" else found / curve.answered >= level
    return 1 - recall.max(where=kept, initial=0)


def given_away():
    print("| Task | Best | Surecut | MAPIE | Ratio | Beyond the best |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    for name, *columns in populations():
        scores, positive = map(np.asarray, columns)
        for measure, level in TARGETS:
            draws = np.random.default_rng(0).integers(len(scores), size=(DRAWS, ROWS))
            mine, theirs = (
                np.mean([
                    cost(scores, positive, measure, method(scores[r], positive[r], measure, level))
                    for r in draws
                ])
                for method in (ours, mapie)
            )  # fmt: skip
            best = least_cost(scores, positive, measure, level)
            ratios.append((mine / theirs, (mine - best) / (theirs - best)))
            shares = " | ".join(f"{share:.1%}" for share in (best, mine, theirs))
            shown = " | ".join(f"{ratio:.2f}" for ratio in ratios[-1])
            print(f"| {name}, {measure} {level:.0%} | {shares} | {shown} |", flush=True)
    print("| Mean | | | | {:.2f} | {:.2f} |".format(*np.mean(ratios, axis=0)))


def measure():
    rng = np.random.default_rng(0)
    for n_rows in (1_000, 100_000):
        positive = rng.random(n_rows) < 0.3
        scores = 1 / (1 + np.exp(-2 * rng.normal(3 * positive - 1.5)))
        for target in TARGETS:
            case = scores, positive, *target
            mine, theirs = (best_time(lambda f=f, c=case: f(*c), 3) for f in (ours, mapie))
            yield Row(f"Cut for {target[0]}, {n_rows:,} rows", mine, "MAPIE", theirs)


if __name__ == "__main__":
    given_away()
