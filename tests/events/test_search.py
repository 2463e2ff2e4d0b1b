from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from surecut.binning.solvers.cells import between_cells
from surecut.events import FREE, Likelihood, Templates
from surecut.events.clusters import Clusters
from surecut.events.grid import OutputGrid
from surecut.events.intervals import BestIntervals, ProfiledIntervals
from surecut.events.occupancy import Occupancy
from surecut.events.templates import merge_sums
from surecut.steps import finish


def random_cells(seed, n_cells, n_classes):
    rng = np.random.default_rng(seed)
    yields = rng.gamma(2, 10, (n_cells, n_classes))
    sums = np.stack([np.ones_like(yields), yields, yields * rng.uniform(0.5, 2, yields.shape)], -1)
    return Templates(tuple("abcd"[:n_classes]), (), sums)


@pytest.mark.parametrize("normalisation", [FREE, 0.05, 0])
@pytest.mark.parametrize("seed", range(4))
def test_intervals_are_the_best_that_the_occupancy_allows(seed, normalisation):
    cells, likelihood = random_cells(seed, 11, 2), Likelihood((0,), (FREE, normalisation))
    occupancy = Occupancy.of(18, likelihood)
    content = occupancy.content(cells)
    every = (
        np.searchsorted(cuts, np.arange(11), "right") for cuts in combinations(range(1, 11), 3)
    )
    allowed = [bins for bins in every if occupancy.is_met(merge_sums(content, bins)).all()]
    found = finish(BestIntervals.search(cells.yields, content, occupancy, 4)).bins(4)
    assert 1 < len(allowed) < 120
    assert occupancy.is_met(merge_sums(content, found)).all()
    best = min(likelihood.covariance(cells.merged(bins))[0, 0] for bins in allowed)
    assert likelihood.covariance(cells.merged(found))[0, 0] == pytest.approx(best)


def test_intervals_beside_two_backgrounds_are_as_good_as_the_best():
    likelihood, losses = Likelihood((0,), (FREE, 0.05, FREE)), []
    occupancy = Occupancy.of(40, likelihood)
    cuts = combinations(range(1, 12), 3)
    every = [np.searchsorted(each, np.arange(12), "right") for each in cuts]
    for seed in range(10):
        cells = random_cells(seed, 12, 3)
        content = occupancy.content(cells)
        modelled = np.column_stack([cells.yields, cells.yields.sum(axis=1)])
        search = ProfiledIntervals.search(modelled, content, occupancy, likelihood, 4)
        found = finish(search).bins(4)
        assert occupancy.is_met(merge_sums(content, found)).tolist() == [True] * 4
        allowed = [bins for bins in every if occupancy.is_met(merge_sums(content, bins)).all()]
        sums = np.array([merge_sums(cells.sums, bins) for bins in (found, *allowed)])
        ours, *others = likelihood.covariance(replace(cells, sums=sums))[:, 0, 0] ** 0.5
        losses.append(ours / min(others) - 1)
    assert np.median(losses) < 1e-9
    assert np.mean(losses) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_no_allowed_move_of_a_cell_improves_the_clusters(seed):
    cells, likelihood = random_cells(seed, 30, 3), Likelihood((0,), (FREE, 0.02, FREE))
    occupancy = Occupancy.of(120, likelihood)
    content = occupancy.content(cells)
    modelled = np.column_stack([cells.yields, cells.yields.sum(axis=1)])

    def variance(bins):
        return likelihood.measured(between_cells(merge_sums(modelled, bins)), cells)[0, 0]

    found = finish(Clusters.search(modelled, content, occupancy, likelihood)).bins(4)
    assert occupancy.is_met(merge_sums(content, found)).tolist() == [True] * 4
    moved = [np.where(np.arange(30) == cell, to, found) for cell in range(30) for to in range(4)]
    allowed = [bins for bins in moved if occupancy.is_met(merge_sums(content, bins)).all()]
    assert len(allowed) > 30
    assert min(map(variance, allowed)) >= variance(found) * (1 - 2e-6)


def test_many_cells_end_in_full_bins_that_no_single_move_improves():
    """So many that several are merged, and moved, at one pricing."""
    cells, likelihood = random_cells(0, 150, 3), Likelihood((0,), (FREE, FREE, FREE))
    occupancy = Occupancy.of(60, likelihood)
    content = occupancy.content(cells)
    modelled = np.column_stack([cells.yields, cells.yields.sum(axis=1)])

    def variance(bins):
        return likelihood.measured(between_cells(merge_sums(modelled, bins)), cells)[0, 0]

    def is_full(bins):
        return occupancy.is_met(merge_sums(content, bins)).all()

    clusters = finish(Clusters.search(modelled, content, occupancy, likelihood))
    assert sorted(clusters.merged) == list(range(3, clusters.most_bins + 1))
    for count, bins in clusters.merged.items():
        assert (len(np.unique(bins)), is_full(bins)) == (count, True)
    found = clusters.bins(6)
    assert (len(np.unique(found)), is_full(found)) == (6, True)
    moved = [np.where(np.arange(150) == cell, to, found) for cell in range(150) for to in range(6)]
    assert min(map(variance, filter(is_full, moved))) >= variance(found) * (1 - 2e-6)


def test_the_usual_histograms_merge_their_thin_bins_downwards():
    grid = OutputGrid((0,), np.arange(8) / 8).axis
    rows = np.array([40.0, 20, 10, 10, 6, 6, 4, 4])
    content = np.column_stack([rows] * 3)
    assert grid.equal_width(4, content, Occupancy(0, (1,))).tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert grid.equal_width(4, content, Occupancy(10, (1,))).tolist() == [0, 0, 1, 1, 2, 2, 2, 2]
    assert grid.equal_count(2, content, Occupancy(10, (1,))).tolist() == [0, 1, 1, 1, 1, 1, 1, 1]
