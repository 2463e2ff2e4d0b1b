import numpy as np
import pytest

from surecut.binning.solvers import atoms
from surecut.binning.solvers.cells import (
    as_points,
    cell_sums,
    leads,
    nearest,
    nearest_rows,
    planes_of,
    transferred,
)
from surecut.numerics import backend


@pytest.mark.parametrize("in_browser", [False, True])
@pytest.mark.parametrize(("rows", "rank", "bins"), [(20_000, 2, 5), (700, 30, 3), (700, 3, 300)])
def test_nearest_centres_and_leads_match_distances(
    rows, rank, bins, in_browser, execution, monkeypatch
):
    monkeypatch.setattr(backend, "IN_BROWSER", in_browser)
    rng, runner = np.random.default_rng(0), execution.select()
    scores, centres = rng.normal(size=(rows, rank)), rng.normal(size=(2, bins, rank))
    distances = ((scores[:, None] - centres[:, None]) ** 2).sum(axis=-1)
    planes, points = planes_of(centres), as_points(scores)
    assert (nearest(planes, points, runner) == distances.argmin(axis=2)).all()
    assert (nearest_rows(planes[0], scores, runner) == distances[0].argmin(axis=1)).all()

    labels = rng.integers(bins, size=rows).astype(np.intp)
    own = labels[:, None] == np.arange(bins)
    expected = (np.where(own, np.inf, distances[0]).min(axis=1) - distances[0][own]) / 2
    np.testing.assert_allclose(leads(planes[0], points, labels, runner), expected, atol=1e-12)


@pytest.mark.parametrize("bins", [4, 40])
def test_a_tie_goes_to_the_lowest_cell(bins, execution):
    centres = np.resize([[4.0], [1.0], [-1.0]], (bins, 1))
    points = as_points(np.array([[0.0], [-2.0], [2.5]]))
    assert nearest(planes_of(centres), points, execution.select()).tolist() == [1, 2, 0]


def test_an_emptied_cell_keeps_no_rounding():
    rng = np.random.default_rng(0)
    points, weights = as_points(rng.normal(size=(100, 2))), rng.lognormal(size=100)
    labels = np.zeros(100, np.intp)
    sums = cell_sums(points, weights, labels, 2)
    moved = transferred(sums, (points * weights)[:, ::-1], labels, labels + 1)
    assert not moved[0].any()
    np.testing.assert_allclose(moved[1], sums[0])


@pytest.mark.parametrize("seed", range(10))
def test_identical_rows_are_those_that_numpy_finds(seed):
    rng = np.random.default_rng(seed)
    rows = (rng.normal(size=(3000, rng.integers(1, 4))) * rng.uniform(0.5, 6)).round()
    firsts, groups = atoms.identical_rows(rows)
    assert firsts.tolist() == sorted(np.unique(rows + 0.0, axis=0, return_index=True)[1])
    assert (rows[firsts][groups] == rows).all()
    assert atoms.identical_rows(rows[firsts]) is None


def test_rows_that_share_only_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(atoms, "_hashed", lambda xp, columns: np.zeros(3, np.uint64))
    firsts, groups = atoms.identical_rows(np.array([[1.0, 2], [1, 3], [1, 2]]))
    assert (firsts.tolist(), groups.tolist()) == ([0, 1], [0, 1, 0])
