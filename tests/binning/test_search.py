import numpy as np
import pytest

import surecut.binning as sq
from surecut.binning.solvers import polish, search
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import as_points, nearest, planes_of
from surecut.binning.solvers.objective import LogDet
from tests.benchmarks import binning_cases as cases
from tests.binning import brute


@pytest.mark.parametrize("seed", range(5))
def test_polished_candidates_leave_no_move_worth_making(seed):
    rng = np.random.default_rng(seed)
    scores, weights = rng.normal(size=(40, 2)), rng.lognormal(size=40)
    atoms = Atoms(as_points(scores), weights)
    seeds = np.array([rng.permutation(scores)[:7] for _ in range(3)])
    before = atoms.sums(nearest(planes_of(seeds), atoms.points), 7)
    for start, sums in zip(before, polish.polished(atoms, before, LogDet()), strict=True):
        value, planes = LogDet().assess(sums)
        labels = nearest(planes, atoms.points)
        assert value > LogDet().of_cells(start)
        np.testing.assert_allclose(atoms.sums(labels, 7), sums, atol=1e-12)
        assert brute.best_gain(scores, weights, labels) <= polish.LEAST_GAIN


@pytest.mark.parametrize(
    ("case", "scorequants"),
    [
        (cases.Case("exchange", cases.counts, 7740, 2, 21, 236923), 0.96488),
        (cases.Case("exchange", cases.duplicated, 701, 3, 28, 141939), 0.86129),
        (cases.Case("exchange", cases.duplicated, 9718, 2, 21, 468927), 0.92474),
        (cases.Case("exchange", cases.normal, 247, 6, 23, 221351), 0.65804),
    ],
)
def test_bins_of_few_distinct_rows_are_as_good_as_scorequants(case, scorequants):
    fit = sq.fit_quantizer(case.inputs()[0], n_bins=case.bins)
    assert fit.train_report.geometric_mean_retention > scorequants - 0.001


def test_clear_clusters_are_found_without_trying_variations(monkeypatch):
    monkeypatch.setattr(search, "split_and_merge", lambda *_: pytest.fail("needless work"))
    rng, planted = np.random.default_rng(0), np.arange(400) % 20
    scores = rng.normal(size=(20, 3))[planted] + 0.01 * rng.normal(size=(400, 3))
    labels = sq.fit_quantizer(scores, n_bins=20).labels
    assert len(set(labels)) == len(set(zip(labels, planted, strict=True))) == 20


def test_variations_find_better_bins_than_the_seedings_alone(monkeypatch):
    def kept():
        samples = np.random.default_rng(0).normal(size=(6, 400, 3))
        fits = [sq.fit_quantizer(scores, n_bins=20) for scores in samples]
        return np.array([fit.train_report.geometric_mean_retention for fit in fits])

    varied = kept()
    monkeypatch.setattr(search, "GENERATIONS", 0)
    # A thousandth is the margin by which the comparisons with ScoreQuant call two fits unequal.
    assert (varied - kept()).mean() > 0.001


@pytest.mark.parametrize(("side", "columns", "bins"), [(5, 2, 12), (7, 2, 19), (5, 3, 16)])
def test_rounding_does_not_choose_the_bins_of_a_symmetric_grid(side, columns, bins):
    grid = np.indices((side,) * columns).reshape(columns, -1).T - (side - 1) / 2
    samples = [sq.ScoreSample(grid, np.full(len(grid), weight)) for weight in (1, 0.3, 0.7)]
    first, *others = (sq.fit_quantizer(sample, n_bins=bins).labels for sample in samples)
    assert (np.array(others) == first).all()
