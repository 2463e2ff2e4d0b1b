import numpy as np
import pytest

import surecut.binning as sq
from surecut.binning.solvers import candidates, screen
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.borders import Survey
from surecut.binning.solvers.cells import as_points, nearest, planes_of
from surecut.binning.solvers.descent import Descent
from surecut.binning.solvers.moves import Pricing
from surecut.binning.solvers.narrowing import Narrowing
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.screen import Screen
from surecut.steps import finish
from tests.benchmarks import binning_cases as cases
from tests.binning import brute


def started(rows, rank, bins, objective=LogDet()):  # noqa: B008
    rng = np.random.default_rng(rows)
    scores = rng.normal(size=(rows, rank))
    atoms = Atoms(as_points(scores), rng.lognormal(size=rows))
    labels = nearest(planes_of(scores[:bins]), atoms.points)
    return atoms, Descent(objective, atoms.sums(labels, bins)[None], labels[None]), labels


@pytest.mark.parametrize(("rows", "rank", "bins"), [(20_000, 2, 4), (3000, 6, 70), (30, 2, 3)])
def test_the_listed_pairs_are_those_nearest_a_boundary(rows, rank, bins):
    atoms, descent, labels = started(rows, rank, bins)
    survey = Survey(atoms, descent, labels)
    borders = survey.borders()
    heights, own = descent.planes[0] @ atoms.points, (labels, np.arange(rows))
    leads, listed = heights[own] - heights, (borders.pairs.rivals, borders.pairs.rows)
    np.testing.assert_allclose(borders.first_leads, leads[listed], atol=1e-12)
    slack = (leads - survey.allowances) / survey.exposures
    farthest = slack[listed].max()
    slack[listed] = slack[own] = np.inf
    assert slack.min() > max(farthest, 0)


@pytest.mark.parametrize("unit", [1e-100, 1e-3, 1e100])
@pytest.mark.parametrize(("rank", "bins", "offset"), [(2, 5, 0), (12, 40, 0), (3, 9, 30)])
def test_single_precision_misses_no_pair_that_is_barely_within_its_margin(rank, bins, offset, unit):
    rng, rows = np.random.default_rng(0), np.arange(9000)
    scores = unit * (rng.standard_t(2, size=(len(rows), rank)) + offset)
    atoms, planes = Atoms(as_points(scores), np.ones(len(rows))), planes_of(scores[:bins])
    heights = planes @ atoms.points
    labels = heights.argmax(axis=0)
    leads = heights.max(axis=0) - heights
    leads[labels, rows] = np.inf
    margins, found = leads.min(axis=0) * (1 + 1e-12), np.zeros(leads.shape, bool)
    for listed, rivals in Screen(atoms).rivals(planes, labels, margins):
        found[rivals, listed] = True
    assert found[leads <= margins].all()
    assert not found[labels, rows].any()
    assert found.sum() < 1.5 * len(rows)


def test_cells_too_small_for_single_precision_are_screened_in_double():
    rng = np.random.default_rng(0)
    scores = np.eye(3)[np.arange(3000) % 3] + 1e-4 * rng.normal(size=(3000, 3))
    atoms = Atoms(as_points(scores), np.ones(3000))
    labels = nearest(planes_of(scores[:30]), atoms.points)
    descent = Descent(LogDet(), atoms.sums(labels, 30)[None], labels[None])
    runs = Survey(atoms, descent, labels).screen.rivals(descent.planes[0], labels, np.zeros(3000))
    heights = descent.planes[0] @ atoms.points
    crossed = np.count_nonzero(heights > heights[labels, np.arange(3000)])
    assert crossed <= sum(len(rows) for rows, _ in runs) < 1.1 * crossed


def test_rounding_in_single_precision_does_not_choose_the_bins(monkeypatch):
    scores = cases.normal(6000, 4)[0]
    labels = sq.fit_quantizer(scores, n_bins=20).labels
    monkeypatch.setattr(screen, "ROUNDINGS", 1000 * screen.ROUNDINGS)
    assert (sq.fit_quantizer(scores, n_bins=20).labels == labels).all()


@pytest.mark.parametrize("objective", [LogDet(), LogDet(np.eye(3)[:, :1])])
def test_listed_moves_are_priced_as_in_a_full_scan(objective):
    atoms, descent, labels = started(400, 3, 9, objective)
    pricing, pairs = (
        Pricing(descent.sums[0], objective),
        Survey(atoms, descent, labels).borders().pairs,
    )
    expected = pricing.gains(atoms, labels)[pairs.rows, pairs.rivals]
    chosen, gains = pricing.gaining(
        pairs.points, atoms.weights[pairs.rows], labels[pairs.rows], pairs.rivals, 1e-10
    )
    assert chosen.tolist() == np.flatnonzero(expected > 1e-10).tolist() != []
    np.testing.assert_allclose(gains, expected[chosen])


def test_narrowed_steps_keep_the_cell_sums_true():
    atoms, descent, labels = started(20_000, 3, 12)
    before = descent.values[0]
    finish(Narrowing(atoms, descent, 1e-10).descend(labels))
    assert descent.values[0] > before
    np.testing.assert_allclose(descent.sums[0], atoms.sums(labels, 12), atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("source", [cases.normal, cases.weighted, cases.heavy_tailed, cases.counts])
def test_a_fit_of_many_bins_is_exchange_stable(source):
    scores, weights = source(12_000, 5, 3)
    labels = sq.fit_quantizer(sq.ScoreSample(scores, weights), n_bins=80).labels
    assert sq.exchange_stability_report(scores, labels, weights=weights).best_gain <= 1e-10


@pytest.mark.slow
@pytest.mark.parametrize("source", [cases.normal, cases.weighted])
def test_no_move_gains_by_brute_force_after_a_search_on_lists(source, monkeypatch):
    monkeypatch.setattr(candidates, "LISTED", 0)
    scores, weights = source(30_000, 3, 5)
    sample, config = sq.ScoreSample(scores, weights), sq.DExchangeConfig(initializer_restarts=1)
    labels = sq.fit_quantizer(sample, n_bins=20, config=config).labels
    assert brute.best_gain_of_many(scores, sample.weights, labels) <= 1e-10
