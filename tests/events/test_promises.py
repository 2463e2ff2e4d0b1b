"""The headline's claims, against known truths."""

import numpy as np
import pytest

import surecut
from surecut.events.likelihood import errors
from tests.events.toys import three_normals, true_uncertainty, two_normals

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("toy", [{}, {"spread": 0.5, "negative": 0.2}, {"spread": 1.0}])
def test_the_uncertainty_is_unbiased_and_its_interval_covers(toy):
    ratios, covered = [], []
    for seed in range(60):
        result = surecut.run("events", two_normals(4000, seed, **toy))
        truth = true_uncertainty(result.rule.edges)
        low, high = result.values["uncertainty_interval"]["s"]
        ratios.append(result.values["uncertainty"]["s"] / truth)
        covered.append(low <= truth <= (high or np.inf))
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)
    assert np.mean(covered) >= 0.92


def test_noise_is_not_taken_for_a_measurement():
    unbounded = []
    for seed in range(30):
        events = two_normals(2000, seed, spread=0.5)
        events["p_s"] = np.random.default_rng(seed + 100).random(2000)
        result = surecut.run("events", events)
        unbounded.append(result.view.tone == "caution" and "noise" in result.view.headline)
    assert np.mean(unbounded) >= 0.85


def test_nearest_neighbour_posteriors_show_their_loss():
    neighbours = pytest.importorskip("sklearn.neighbors")
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=24_000)
    x = rng.normal(size=(24_000, 4)) + np.outer(labels, [1, 0, 0, 0])
    model = neighbours.KNeighborsClassifier(3).fit(x[:4000], labels[:4000])
    noisy, exact = model.predict_proba(x[4000:])[:, 1], 1 / (1 + np.exp(0.5 - x[4000:, 0]))
    bad, good = (
        surecut.run("events", {"p_0": 1 - p, "p_1": p, "label": labels[4000:]}, bins=4)
        for p in (noisy, exact)
    )
    truly_kept = (good.values["uncertainty_promised"]["1"] / bad.values["uncertainty"]["1"]) ** 2
    assert bad.values["binning_efficiency"] > 0.97
    assert bad.values["d_efficiency"] < truly_kept < 0.6
    assert any("promises more than it delivers" in note for note in bad.view.notes)
    assert good.values["d_efficiency"] > 0.85
    assert good.view.tone == "good"


def test_each_rule_is_the_best_under_its_own_constraints():
    events, fresh = three_normals(20_000, 0), three_normals(200_000, 1)
    free, tight = (
        surecut.run("events", events, bins=4, normalisation=known).rule
        for known in ((), ("b1=0.005", "b2=0.02"))
    )
    filled = {rule: rule.fill(fresh) for rule in (free, tight)}
    for own, other in ((free, tight), (tight, free)):
        ours, theirs = (errors(own.likelihood.covariance(filled[rule])) for rule in (own, other))
        assert ours < 0.97 * theirs


def test_bins_guard_against_a_variation_that_mimics_the_signal():
    def events(n, seed):
        rng = np.random.default_rng(seed)
        signal = rng.random(n) < 0.5
        x, z = rng.normal(size=n) + signal, rng.normal(size=n)
        weight = np.where(signal, 2_000, 100_000) / n
        shift = np.where(signal, 0, 0.03 * (x + z))
        varied = {"w_up": weight * (1 + shift), "w_down": weight * (1 - shift)}
        return {"x": x, "z": z, "weight": weight, **varied, "label": np.where(signal, "s", "b")}

    aware, blind = (
        surecut.run("events", events(10_000, 0), classifier="logistic", **settings).rule
        for settings in ({}, {"variation": ""})
    )
    ours, theirs = (
        errors(aware.likelihood.covariance(rule.fill(events(200_000, 1), aware.labelling)))
        for rule in (aware, blind)
    )
    # Unbinned, 1/σ² is 20(e − 1) − 30²/46 from x alone, and 20(e − 1) − 30²/91 with z as well.
    assert 0.202 < ours < 0.24 < 0.26 < theirs
