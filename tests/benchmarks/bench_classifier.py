"""Label sets beside MAPIE, calibrators beside scikit-learn, the staircase and the sliders."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from surecut.classifier import abstention_threshold, certify, conformal_sets
from surecut.classifier.reading import read_scores
from surecut.classifier.scorer import Scorer
from surecut.classifier.scores import ScoreFormat
from surecut.steps import finish
from surecut.tables import read_table
from surecut.workflows.certify import WORKFLOW
from surecut.workflows.runner import execute, prepare
from tests.benchmarks.measure import Row, best_time
from tests.classifier.simulated import classifier

SHAPES = [(100_000, 10), (100_000, 30), (10_000, 1_000)]
SKLEARN_NAMES = {"temperature": "temperature", "platt": "sigmoid", "isotonic": "isotonic"}


class Given(ClassifierMixin, BaseEstimator):
    """A model whose features are its probabilities, so that the peers pay for no model."""

    def fit(self, probs, labels):
        self.classes_, self.n_features_in_ = np.arange(probs.shape[1]), probs.shape[1]
        return self

    def predict_proba(self, probs):
        return probs

    def predict(self, probs):
        return probs.argmax(axis=1)


def overconfident(n_rows, n_classes, seed):
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(n_rows, n_classes))
    logits[np.arange(n_rows), rng.integers(n_classes, size=n_rows)] += np.log(n_classes) + 2
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    probs = np.exp(1.5 * logits)
    return probs / probs.sum(axis=1, keepdims=True), labels


def conformalised(probs, labels, method):
    peer = SplitConformalClassifier(Given().fit(probs, labels), 0.9, method, prefit=True)
    return peer.conformalize(probs, labels)


def label_sets(shape, probs, labels, new, method):
    ours = best_time(lambda: conformal_sets(probs, labels, new, sets=method), 3)
    theirs = best_time(lambda: conformalised(probs, labels, method).predict_set(new), 3)
    yield Row(f"{method.upper()} sets, {shape}", ours, "MAPIE", theirs, "cut-off, then sets")
    rule, peer = certify(probs, labels, sets=method).rule, conformalised(probs, labels, method)
    ours, theirs = (
        best_time(lambda: rule.predict(new), 3),
        best_time(lambda: peer.predict_set(new), 3),
    )
    remark = "ours also calibrates, and uses both cores"
    yield Row(f"{method.upper()} predict, {shape}", ours, "MAPIE", theirs, remark)


def calibrator(shape, probs, labels, new, method):
    names = tuple(map(str, range(probs.shape[1])))
    format = ScoreFormat(names, names)

    def ours():
        return finish(Scorer.fit(format, read_scores(format, probs), labels, method)).score(
            read_scores(format, new)
        )

    def theirs():
        model, rows = FrozenEstimator(Given().fit(probs, labels)), np.arange(len(labels))
        peer = CalibratedClassifierCV(model, method=SKLEARN_NAMES[method], cv=[(rows, rows)])
        return peer.fit(probs, labels).predict_proba(new)

    times = best_time(ours, 2), best_time(theirs, 1)
    return Row(f"{method} calibrator, {shape}", times[0], "scikit-learn", times[1], "fit and apply")


def sliders(probs, labels):
    table = {"label": labels, **{f"p_{k}": column for k, column in enumerate(probs.T)}}

    def shown(request):
        finish(execute("certify", request)).view.charts()
        return request

    def first():
        return shown(finish(prepare(WORKFLOW, [table], {})))

    yield Row("certify, 100,000 x 10: first result", best_time(first, 3))
    request = first()
    for key, values in [("coverage", (0.8, 0.9)), ("risk", (0.04, 0.05)), ("risk", (0.24, 0.25))]:
        moves = [replace(request, settings={key: value}) for value in values]
        seconds = best_time(lambda moves=moves: [shown(move) for move in moves]) / len(moves)
        yield Row(f"certify, 100,000 x 10: {key} slider to {values[1]}", seconds)


def measure():
    for n_rows, n_classes in SHAPES:
        shape = f"{n_rows:,} x {n_classes:,}"
        probs, labels = overconfident(n_rows, n_classes, seed=0)
        new, _ = overconfident(n_rows, n_classes, seed=1)
        for method in ("lac", "aps"):
            yield from label_sets(shape, probs, labels, new, method)
        for method in SKLEARN_NAMES:
            yield calibrator(shape, probs, labels, new, method)
    table = read_table(Path(os.environ["SURECUT_DATA"]) / "scores_cifar10.csv.gz")
    probs, labels = table.matrix(table.names[1:]), table.column("label").categories().codes
    probs /= probs.sum(axis=1, keepdims=True)
    yield from label_sets("CIFAR-10", probs, labels, probs, "lac")
    rng = np.random.default_rng(0)
    confidence = rng.random(100_000)
    correct = rng.random(100_000) > 0.11 * (1 - confidence)
    yield Row(
        "staircase, 100,000 rows", best_time(lambda: abstention_threshold(confidence, correct))
    )
    # A weak model, so that the staircase must be climbed to the top at every risk.
    yield from sliders(*classifier(100_000, 10))
