"""What the desktop's ensemble gains on labelled events, as means over seeds.

python -m tests.benchmarks.ensemble_quality higgs|million|backends [FOLDER]

Each seed's result is kept in FOLDER, if one is given, so that an interrupted run goes on.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier

import surecut
from samples.events import resonance
from surecut.desktop.trees import coarsened
from surecut.events.likelihood import errors
from surecut.events.occupancy import Occupancy
from surecut.models import Examples
from surecut.models.ensemble import wide_training
from surecut.models.network import fit_networks
from surecut.numerics.backend import select_backend
from surecut.steps import finish
from surecut.tables import Table
from tests.benchmarks.events_quality import real

# The ensemble's settings were chosen on splits 0 to 5.
HIGGS_SPLITS = range(100, 112)
HALF_OF_HIGGS = {
    "label": "Label",
    "weight": "KaggleWeight",
    "scale": ["s=500000/14599", "b=500000/7521"],
    "bins": 8,
}


def averaged(case, seeds):
    rows = []
    for seed in seeds:
        kept = Path(sys.argv[2]) / f"{case.__name__}{seed}.json" if sys.argv[2:] else None
        rows.append(json.loads(kept.read_text()) if kept and kept.exists() else case(seed))
        if kept:
            kept.write_text(json.dumps(rows[-1]))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    for name, values in columns.items():
        print(f"{name}: {values.mean():.4f} ± {stats.sem(values):.4f}")
    return columns


def peer_scores(known, fresh, events, seed):
    """Boosting on five folds. As in our rule, each fresh event meets the model of one fold.

    The features are first rounded to its 255 bins, which spares it most of its time.
    """
    rng, weights = np.random.default_rng(seed), events.balanced_weights() * len(known) / 2
    folds = [rng.integers(5, size=len(rows)) for rows in (known, fresh)]
    scores = [np.empty(len(rows)) for rows in (known, fresh)]
    for fold in range(5):
        others = folds[0] != fold
        model = HistGradientBoostingClassifier(early_stopping=True, random_state=seed)
        model.fit(coarsened(known[others], 255), events.labels[others], weights[others])
        for found, rows, which in zip(scores, (known, fresh), folds, strict=True):
            found[which == fold] = model.decision_function(rows[which == fold])
    return scores


def peer_edges(scores, events, masses, rule):
    """Equal shares of `masses`. From the top down, a bin that holds too little joins the next."""
    order, occupancy = np.argsort(scores), Occupancy.of(10, rule.likelihood)
    levels = np.arange(1, HALF_OF_HIGGS["bins"]) / HALF_OF_HIGGS["bins"]
    edges, kept = np.interp(levels, np.cumsum(masses[order]) / masses.sum(), scores[order]), []
    for edge in edges[::-1]:
        templates = events.fill(np.searchsorted([edge, *kept], scores), len(kept) + 2)
        if occupancy.is_met(occupancy.content(templates)).all():
            kept.insert(0, edge)
    return kept


def higgs_split(seed):
    frame = real("events_atlas_higgs")
    order = np.random.default_rng(seed).permutation(len(frame))
    halves = [frame.iloc[rows].reset_index(drop=True) for rows in np.array_split(order, 2)]
    found = {}
    for name, classifier in (("ensemble", "auto"), ("small", "small")):
        rule = surecut.bin_events(halves[0], **HALF_OF_HIGGS, classifier=classifier, seed=seed).rule
        found[name] = errors(rule.likelihood.covariance(rule.fill(halves[1])))[0]
    known, fresh = (rule.labelling.read(Table.of(half)) for half in halves)
    scores = peer_scores(*(half[list(rule.columns)].to_numpy() for half in halves), known, seed)
    scores = [each * (1 if rule.classes[1] == "s" else -1) for each in scores]
    # Transformation D with z_s = z_b gives each bin an equal sum of the two classes' shares.
    masses = {"equal_count": np.ones(len(scores[0])), "transformation_d": known.balanced_weights()}
    for name, mass in masses.items():
        edges = peer_edges(scores[0], known, mass, rule)
        templates = fresh.fill(np.searchsorted(edges, scores[1]), len(edges) + 1)
        found[name] = errors(rule.likelihood.covariance(templates))[0]
    return found


def higgs():
    """σ(μ) on the half of the events that no fit has seen."""
    columns = averaged(higgs_split, HIGGS_SPLITS)
    for name in list(columns)[1:]:
        gains = 1 - columns["ensemble"] / columns[name]
        print(f"lower than {name} by {gains.mean():.1%} ± {stats.sem(gains):.1%}")


def true_signal_share(events):
    """s / (s + b) at each event, from the densities that `resonance` draws from."""
    mass, pt, cosine = events["mass"], events["pt"].clip(0.05), events["cos_theta"]
    angle = (cosine.clip(-0.9999, 0.9999) + 1) / 2
    signal = 200 * stats.norm.pdf(mass, 125, events["resolution"])
    signal *= stats.gamma.pdf(pt, 2, scale=28) * stats.beta.pdf(angle, 1.5, 1.5)
    background = 5000 * stats.truncexpon.pdf(mass, 2, 100, 30)
    background *= stats.gamma.pdf(pt, 2, scale=18) * stats.beta.pdf(angle, 0.9, 0.9)
    return signal / (signal + background)


def information(bins, events):
    """About μ, with the background's yield free."""
    is_signal = events["label"] == "signal"
    yields = np.array([np.bincount(bins, events["weight"] * k) for k in (is_signal, ~is_signal)])
    yields = yields[:, yields.sum(axis=0) > 0]
    return 1 / np.linalg.inv(yields / yields.sum(axis=0) @ yields.T)[0, 0]


def million_events(seed):
    columns = ("event_id", "mass", "resolution", "pt", "cos_theta", "weight", "label")
    known, fresh = resonance(1_000_000, seed), resonance(300_000, seed + 1000)
    result = surecut.bin_events({name: known[name] for name in columns}, label="label", bins=20)
    share = true_signal_share(fresh)
    print(result.values["classifier"])
    # So many bins of the true share lose under 0.1% of its information.
    best = information(np.searchsorted(np.linspace(0, 1, 101)[1:-1] ** 2, share), fresh)
    kept = information(np.asarray(result.rule.predict(fresh)), fresh) / best
    return {"information_kept": kept}


def million():
    """The share of the true likelihood ratio's information that 20 bins keep, on fresh events."""
    averaged(million_events, range(100, 103))


def backends():
    """The networks of five folds of 40,000 events. JAX's time includes import and compilation."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(32_000, 30))
    examples = Examples.of(features, (features[:, 0] * features[:, 1] > 0).astype(np.intp), 2)
    for name in ("jax", "numpy"):
        start = time.perf_counter()
        for fold in range(5):
            finish(fit_networks(examples, wide_training(examples), fold, select_backend(name)))
        print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    {each.__name__: each for each in (higgs, million, backends)}[sys.argv[1]]()
