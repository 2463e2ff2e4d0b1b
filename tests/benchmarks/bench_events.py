"""From a labelled table to bins, against scikit-learn's cross-fitted boosting and ScoreQuant."""

import os
import time
from pathlib import Path

import numpy as np
import pandas
import scorequant
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import surecut
from samples.events import resonance
from surecut.events.likelihood import errors
from surecut.events.occupancy import Occupancy
from surecut.steps import finish
from surecut.tables import Table
from surecut.workflows.events import WORKFLOW
from surecut.workflows.request import Request
from tests.benchmarks.measure import Row, best_time

HIGGS = {
    "label": "Label",
    "weight": "KaggleWeight",
    "scale": ["s=250000/14599", "b=250000/7521"],
    "bins": 8,
}
CASES = {
    "Higgs, 9,998 events, 8 bins": ("events_atlas_higgs", HIGGS),
    "Blood cells, 31,342 cells, 20 bins": ("cells_hipc_w2_1", {"label": "population", "bins": 20}),
}


def peer_templates(frame, rule):
    """The usual recipe, on the features and weights that Surecut used."""
    events = rule.labelling.read(Table.of(frame))
    balanced = events.balanced_weights()
    posteriors = cross_val_predict(
        HistGradientBoostingClassifier(early_stopping=True, random_state=0),
        frame[list(rule.columns)].to_numpy(),
        events.labels,
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        method="predict_proba",
        params={"sample_weight": balanced / balanced.mean()},
    )
    yields = events.class_sums(events.weights)
    scores = (posteriors[:, :-1] - posteriors[:, -1:]) / (posteriors @ yields)[:, None]
    fit = scorequant.fit_quantizer(
        scorequant.ScoreSample(scores, events.weights),
        n_bins=rule.n_bins,
        execution=scorequant.ExecutionConfig(backend="numpy"),
    )
    return events.fill(np.asarray(fit.labels, np.intp), rule.n_bins)


def quality(rule, templates):
    typical = np.exp(np.log(errors(rule.likelihood.covariance(templates))).mean())
    emptiest = Occupancy.of(0, rule.likelihood).effective_events(templates).min()
    return f"{typical:.3g} (emptiest bin: {emptiest:.0f})"


def side_by_side(case, name, settings):
    frame = pandas.read_csv(Path(os.environ["SURECUT_DATA"]) / f"{name}.csv.gz")
    rule = surecut.run("bin", frame, **settings).rule
    ours = best_time(lambda: surecut.run("bin", frame, **settings), 2)
    start = time.perf_counter()
    templates = peer_templates(frame, rule)
    theirs = time.perf_counter() - start
    remark = f"held-out σ {quality(rule, rule.templates)} against {quality(rule, templates)}"
    return Row(case, ours, "scikit-learn + ScoreQuant", theirs, remark)


def slider(case, events):
    request = Request({"table": [Table.of(events)]}, {})
    finish(WORKFLOW.run(request))
    times = []
    for n_bins in range(4, 17):
        request.settings = {"bins": n_bins}
        times.append(best_time(lambda: finish(WORKFLOW.run(request)).view.charts(), 1))
    return Row(case, float(np.median(times)), remark="median over 4 to 16 bins, with charts")


def measure():
    for case, (name, settings) in CASES.items():
        yield side_by_side(case, name, settings)
    events = resonance(100_000)
    yield slider("Bin slider, 100,000 events with a variation", events)
    plain = {name: values for name, values in events.items() if "slope" not in name}
    yield slider("Bin slider, 100,000 events", plain)
