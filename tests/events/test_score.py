"""Bins of the user's own score are intervals of it, which the edges reproduce."""

import math

import numpy as np
import pytest

import surecut
from surecut.events.edges import ScoreGrid
from tests.events.toys import jets, three_normals, two_normals, without

TWO, THREE = two_normals(4000, 0), three_normals(4000, 0)
PLAIN = without(TWO, "p_s")
TILT = 0.1 * (TWO["p_s"] - 0.5) * (TWO["label"] == "b")
VARIED = {"w_up": TWO["weight"] * (1 + TILT), "w_down": TWO["weight"] * (1 - TILT)}
ROUNDED = TWO["p_s"].round(3)
CASES = {
    "three decimals": ({**PLAIN, "score": ROUNDED}, "score"),
    "both probabilities": ({**PLAIN, "p_s": ROUNDED, "p_b": (1 - TWO["p_s"]).round(2)}, "p_s"),
    "single precision": ({**PLAIN, "xgb": TWO["p_s"].astype(np.float32)}, "xgb"),
    "falling": ({**PLAIN, "bdt": np.log(1 / TWO["p_s"] - 1) * 1e4}, "bdt"),
    "unnamed": ({**PLAIN, "v7": TWO["p_s"]}, "v7"),
    "a variation": ({**PLAIN, **VARIED, "bdt": ROUNDED}, "bdt"),
    "two backgrounds": ({**without(THREE, "p_b1", "p_b2", "p_s"), "bdt": THREE["p_s"]}, "bdt"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_printed_edges_reproduce_the_rule(case):
    events, name = CASES[case]
    result = surecut.bin_events(events)
    edges, score = np.array(result.values["edges"]), events[name]
    bins = result.rule.predict({name: score})
    assert len(edges) == 7
    assert result.view.details[-1].rows[1][1] == f"{edges[0]} to {edges[1]}"
    assert (np.digitize(score, edges) == bins).all()
    assert (np.digitize(score.astype(np.float32), edges.astype(np.float32), True) == bins).all()
    assert all(edge == float(f"{edge:.5g}") for edge in edges)
    assert result.rule.fill(events).sums == pytest.approx(result.rule.templates.sums)


def test_a_variable_with_a_peak_is_cut_around_it():
    rng, signal = np.random.default_rng(0), np.arange(6000) % 3 == 0
    mass = np.where(signal, rng.normal(125, 2, 6000), rng.uniform(80, 200, 6000))
    events = {"mass": mass, "x": mass[::-1], "label": np.where(signal, "s", "b")}
    result = surecut.bin_events(events, score="mass", bins=3, scale="s=0.02")

    def sigma(edges):
        cuts = np.array([80, *edges, 200])
        peak = 20 * np.diff([math.erf((cut - 125) / 8**0.5) for cut in cuts])
        slopes = np.column_stack([peak, 4000 * np.diff(cuts) / 120])
        return np.linalg.inv(slopes.T / slopes.sum(axis=1) @ slopes)[0, 0] ** 0.5

    # The best window for a weak Gaussian signal on a flat background is ±1.4σ.
    assert sigma(result.values["edges"]) < 1.02 * sigma([122.2, 127.8])
    assert result.values["uncertainty"]["s"] < 0.6 * result.values["uncertainty_equal_width"]["s"]


def test_a_score_beside_features_is_pointed_out():
    events = jets(600, 0)
    result = surecut.bin_events(events | {"bdt": events["mass"] ** 2}, classifier="logistic")
    assert [each.setting for each in result.findings if each.code == "score_as_feature"] == [
        "score"
    ]


@pytest.mark.parametrize("seed", range(6))
def test_no_edge_is_a_value_or_leaves_a_cell_empty(seed):
    rng = np.random.default_rng(seed)
    score = (rng.standard_cauchy(500) * 10.0 ** rng.integers(-3, 4)).round(seed - 1)
    score = np.append(score, [-999, 1e9])
    edges = ScoreGrid.fit(score, np.arange(502) % 2).edges
    assert not np.isin(edges.astype(np.float32), score.astype(np.float32)).any()
    assert np.bincount(np.digitize(score, edges), minlength=len(edges) + 1).min() > 0
    assert len(edges) >= min(len(np.unique(score)) // 2, 100)
