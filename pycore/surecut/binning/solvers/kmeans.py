"""Weighted k-means: the search for a start, then Lloyd steps on the rows."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import cell_means, nearest, planes_of
from surecut.binning.solvers.descent import Descent
from surecut.binning.solvers.narrowing import Narrowing
from surecut.binning.solvers.objective import Objective
from surecut.binning.solvers.search import starting_labels
from surecut.binning.solvers.seeding import seed_centres
from surecut.numerics.arrays import Floats
from surecut.steps import Steps


class Clustering(NamedTuple):
    centres: Floats
    masses: Floats
    error: float


def k_means(
    atoms: Atoms,
    n_bins: int,
    restarts: int,
    max_iter: int,
    tolerance: float,
    rng: np.random.Generator,
) -> Steps[list[Clustering]]:
    """The best state after each step: a bare k-means++ seeding, the search, and then Lloyd steps.

    Stops when steps lower the error by at most `tolerance` · max(error, 1).
    """
    total = atoms.information
    # The search's tolerances assume one unit of information in each direction.
    unit = total / atoms.rank
    atoms = Atoms(atoms.points, atoms.weights / unit)

    def state(centres: Floats, sums: Floats) -> Clustering:
        explained = (centres * (2 * sums[:, :-1] - centres * sums[:, -1:])).sum()
        return Clustering(centres, sums[:, -1] * unit, max(total - explained * unit, 0.0))

    def nearest_to(centres: Floats) -> Clustering:
        labels = nearest(planes_of(centres), atoms.points)
        return state(centres, atoms.sums(labels, n_bins))

    def present() -> Clustering:
        return state(cell_means(descent.sums[0]), descent.sums[0])

    labels = yield from starting_labels(atoms, n_bins, Objective(), restarts, rng)
    descent = Descent(Objective(), atoms.sums(labels, n_bins)[None], labels[None])
    sample = atoms.take(np.arange(0, atoms.size, atoms.size // (50 * n_bins) + 1))
    states = [nearest_to(seed_centres(sample, n_bins, 1, rng)[0]), present()]
    least = tolerance * max(states[-1].error, 1) / unit
    steps = Narrowing(atoms, descent, least).descend(labels)
    for progress in islice(steps, max_iter - 1):
        states.append(min(states[-1], present(), key=lambda state: state.error))
        yield progress
    return [*states[:-1], nearest_to(states[-1].centres)]
