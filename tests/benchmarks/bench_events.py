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
from surecut.events import fit_counts, pyhf_workspace
from surecut.steps import finish
from surecut.tables import Table
from surecut.workflows.events import WORKFLOW
from surecut.workflows.request import Request
from tests.benchmarks.measure import Row, best_time
from tests.events.pyhf_answers import pyhf_fit
from tests.events.toys import jets

HIGGS = {
    "label": "Label",
    "weight": "KaggleWeight",
    "scale": ["s=250000/14599", "b=250000/7521"],
    "bins": 8,
    "classifier": "small",
}
CASES = {
    "Higgs, 9,998 events, 8 bins": ("events_atlas_higgs", HIGGS),
    "Blood cells, 31,342 cells, 20 bins": (
        "cells_hipc_w2_1",
        {"label": "population", "bins": 20, "classifier": "small"},
    ),
}


def peer_templates(frame, rule, seed=0):
    """The usual recipe, on the features and weights that Surecut used."""
    events = rule.labelling.read(Table.of(frame))
    balanced = events.balanced_weights()
    posteriors = cross_val_predict(
        HistGradientBoostingClassifier(early_stopping=True, random_state=seed),
        frame[list(rule.columns)].to_numpy(),
        events.labels,
        cv=StratifiedKFold(5, shuffle=True, random_state=seed),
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


def side_by_side(case, name, settings):
    frame = pandas.read_csv(Path(os.environ["SURECUT_DATA"]) / f"{name}.csv.gz")
    rule = surecut.run("bin", frame, **settings).rule
    ours = best_time(lambda: surecut.run("bin", frame, **settings), 2)
    start = time.perf_counter()
    peer_templates(frame, rule)
    return Row(case, ours, "scikit-learn + ScoreQuant", time.perf_counter() - start)


def signal_fit():
    """μ, its 68% interval, significance and limit. pyhf is told to within 10% where each lies."""
    files = {"mc": jets(8000, 0), "jes_up": jets(8000, 0, 1.03), "jes_down": jets(8000, 0, 0.97)}
    rule = surecut.bin_events(files, normalisation="b=10%", classifier="logistic").rule
    counts = np.random.default_rng(0).poisson(rule.templates.yields.sum(axis=1))
    arguments = (rule.templates, rule.likelihood, counts)
    fit, spec = fit_counts(*arguments), pyhf_workspace(*arguments)
    ours, theirs = (
        best_time(lambda: fit_counts(*arguments)),
        best_time(lambda: pyhf_fit(spec, fit, None), 2),
    )
    found = np.array([fit.mu, *fit.interval, fit.significance, fit.upper_limit])
    gap = np.abs(found / pyhf_fit(spec, fit) - 1).max()
    case = "Fit of 8 bins: μ, interval, significance and limit"
    return Row(case, ours, "pyhf", theirs, f"the five numbers differ by at most {gap:.3%}")


def slider(case, events):
    request = Request({"table": [Table.of(events)]}, {"classifier": "small"})
    finish(WORKFLOW.run(request))
    times = []
    for n_bins in range(4, 17):
        request.settings = {"bins": n_bins, "classifier": "small"}
        times.append(best_time(lambda: finish(WORKFLOW.run(request)).view.charts(), 1))
    return Row(case, float(np.median(times)), remark="median over 4 to 16 bins, with charts")


def measure():
    for case, (name, settings) in CASES.items():
        yield side_by_side(case, name, settings)
    yield signal_fit()
    events = resonance(100_000)
    yield slider("Bin slider, 100,000 events with a variation", events)
    plain = {name: values for name, values in events.items() if "slope" not in name}
    yield slider("Bin slider, 100,000 events", plain)
