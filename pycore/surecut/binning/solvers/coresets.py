"""Coresets and subsamples: small weighted stand-ins for the rows, on which a search is cheap."""

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import cell_means, nearest, planes_of, squared_errors
from surecut.numerics.arrays import Floats, Indices
from surecut.steps import Progress, Steps

# The smallest stand-in has this many atoms for each bin, and each next is GROWTH times larger.
COARSEST_PER_BIN, GROWTH = 32, 6
# A coreset takes time rows × √size to build. A larger stand-in is a subsample, which is quicker.
LARGEST_CORESET = 10_000


def summaries(atoms: Atoms, n_bins: int, rng: np.random.Generator) -> Steps[list[Atoms]]:
    """Stand-ins of growing size, each made from the next, and last `atoms` itself."""
    sizes = [COARSEST_PER_BIN * n_bins]
    while 3 * sizes[-1] < atoms.size:
        sizes.append(GROWTH * sizes[-1])
    levels = [atoms]
    for size in reversed(sizes[:-1]):
        yield Progress("Summarising the rows")
        smaller = (subsample if size > LARGEST_CORESET else coreset)(levels[0], size, rng)
        # A few dominant rows can leave a summary with too few atoms to fill the bins.
        if smaller.size > 2 * n_bins:
            levels.insert(0, smaller)
    return levels


def subsample(atoms: Atoms, size: int, rng: np.random.Generator) -> Atoms:
    """About `size` atoms, favouring high leverage, and reweighted so that sums stay unbiased."""
    rows, chances = draw(importance(atoms), size, rng)
    drawn = atoms.take(rows)
    return Atoms(drawn.points, drawn.weights / chances)


def coreset(atoms: Atoms, size: int, rng: np.random.Generator) -> Atoms:
    """The means and masses of about `size` small Voronoi cells, denser where the error is large.

    Unlike a subsample, this has no sampling noise: any labelling of the coreset has exactly the
    objective that it has on the rows. Cells are drawn within √size regions, to keep the cost low.
    """
    seeds, _ = draw(importance(atoms), int(np.sqrt(size)) + 1, rng)
    regions = nearest(planes_of(atoms.seeds(seeds, rng)), atoms.points)
    order = np.argsort(regions.astype(np.int16), kind="stable")
    atoms, regions = atoms.take(order), regions[order]
    sums = atoms.sums(regions, len(seeds))
    errors = squared_errors(atoms.points, cell_means(sums), regions)
    typical = np.bincount(regions, atoms.weights * errors)[regions] / sums[regions, -1]
    seeds, _ = draw(atoms.weights * (errors + typical) ** 0.75, size, rng)

    starts = np.flatnonzero(np.diff(regions, prepend=-1))
    seeds = np.flatnonzero(np.bincount(np.concatenate([seeds, starts])))
    edges = np.append(starts, atoms.size)
    firsts = np.searchsorted(seeds, edges).tolist()
    planes = planes_of(atoms.seeds(seeds, rng))
    labels = np.concatenate([
        first + nearest(planes[first:last], atoms.points[:, start:stop])
        for first, last, start, stop in zip(firsts, firsts[1:], edges, edges[1:], strict=False)
    ])  # fmt: skip
    sums = atoms.sums(labels, len(seeds))
    sums = sums[sums[:, -1] > 0]
    return Atoms(np.ascontiguousarray(sums.T / sums[:, -1]), sums[:, -1].copy())


def importance(atoms: Atoms) -> Floats:
    leverage = atoms.weights * atoms.squared_norms()
    shares: Floats = leverage / leverage.sum() + atoms.weights / atoms.weights.sum()
    return shares


def draw(odds: Floats, size: int, rng: np.random.Generator) -> tuple[Indices, Floats]:
    """A systematic sample of at most `size` rows, and the chance that each had of being in it."""
    chances = odds + np.finfo(float).tiny
    # A row cannot be drawn twice, so what the heaviest cannot use is shared among the others.
    for _ in range(20):
        chances *= size / chances.sum()
        chances[chances > 1] = 1.0
        if chances.sum() > 0.9 * size:
            break
    totals = np.cumsum(chances)
    rows = np.searchsorted(totals, np.arange(1 - rng.random(), totals[-1]))
    # Rounding can put two marks on a row that was certain.
    rows = rows[np.diff(rows, prepend=-1) > 0]
    return rows, chances[rows]
