"""The guarded Lloyd solver: plain nearest-mean steps, each checked against the rebuilt value."""

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import nearest
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Indices
from surecut.numerics.backend import Backend
from surecut.steps import Progress, Steps


def guarded_lloyd(
    atoms: Atoms,
    labels: Indices,
    n_bins: int,
    objective: Objective,
    max_iter: int,
    tolerance: float,
    backend: Backend,
) -> Steps[tuple[Indices, list[float], int]]:
    """Stops at the first proposal that does not help. Gives labels, values, and proposals made."""
    value, planes = objective.assess(atoms.sums(labels, n_bins))
    history = [float(value)]
    while len(history) <= max_iter:
        proposed = atoms.without_empty_cells(nearest(planes, atoms.points, backend), n_bins)
        value, planes = objective.assess(atoms.sums(proposed, n_bins))
        if not value > history[-1] + tolerance:
            return labels, history, len(history)
        labels = proposed
        history.append(float(value))
        yield Progress("Moving rows to their nearest centre")
    return labels, history, max_iter
