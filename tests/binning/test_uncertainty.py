"""The held-out error bar: its statuses, and its coverage."""

import numpy as np
import pytest

import surecut.binning as sq
from surecut.binning.uncertainty import held_out_retention
from tests.benchmarks import binning_cases as inputs

SCORES = inputs.normal(60, 2)[0]
CORNERS = np.tile([[1.0, 0], [0, 1], [-1, -1]], (20, 1))


@pytest.mark.parametrize(
    ("scores", "labels", "n_bins", "status", "estimate", "error"),
    [
        (SCORES, np.arange(60) % 2, None, "insufficient_cells", None, None),
        (SCORES[:, [0, 0]], np.arange(60) % 3, None, "singular_full_information", None, None),
        (SCORES * 0, np.arange(60) % 3, None, "singular_full_information", None, None),
        (SCORES, np.zeros(60), 3, "singular_retained_information", 0, None),
        (SCORES[:9], np.arange(9) % 3, None, "too_few_rows", pytest.approx(0.5, abs=0.5), None),
        (CORNERS, np.arange(60) % 3, None, "degenerate_variance", pytest.approx(1), 0),
    ],
)
def test_statuses_that_withhold_the_interval(scores, labels, n_bins, status, estimate, error):
    found = sq.retention_uncertainty(scores, labels, n_bins=n_bins)
    assert (found.status, found.estimate, found.standard_error) == (status, estimate, error)
    assert found.confidence_interval is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "criterion", "least"),
    [
        (inputs.mixture, sq.DOptimality(), 0.925),
        (inputs.weighted, sq.DOptimality(), 0.92),
        (inputs.weighted, sq.ProfiledDOptimality(0), 0.92),
    ],
)
def test_interval_covers_the_retention_of_a_frozen_rule(source, criterion, least):
    repeats, rows = 600, 2000
    population = sq.ScoreSample(*source(repeats * rows, 2))
    rule = sq.fit_quantizer(population.scores[:5000], n_bins=6, criterion=criterion)
    labels = rule.predict_scores(population)
    truth = held_out_retention(population, labels, 6, criterion).estimate
    covered = 0
    for part in np.split(np.arange(repeats * rows), repeats):
        sample = sq.ScoreSample(population.scores[part], population.weights[part])
        low, high = held_out_retention(sample, labels[part], 6, criterion).confidence_interval
        covered += low <= truth <= high
    assert least <= covered / repeats <= 0.99


@pytest.mark.slow
@pytest.mark.parametrize("rows", [400, 2000])
def test_students_t3_gets_no_interval(rows):
    scores = inputs.heavy_tailed(300 * rows, 2, seed=1)[0]
    labels = sq.fit_quantizer(scores[:5000], n_bins=6).predict_scores(scores)
    parts = zip(np.split(scores, 300), np.split(labels, 300), strict=True)
    found = [sq.retention_uncertainty(*part, n_bins=6) for part in parts]
    withheld = [each.status == "heavy_tails" and not each.confidence_interval for each in found]
    # Even if every interval that is shown missed, 95% of samples would not be misled.
    assert np.mean(withheld) >= 0.95
