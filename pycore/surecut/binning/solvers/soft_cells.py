"""The objective of softmax memberships, and its gradient with respect to the centres."""

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import planes_of
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.products import highest
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import NUMPY, Array, Backend, Namespace, blocks, matmul
from surecut.numerics.softmax import softmax

# A membership of e⁻⁶⁰ is as good as none.
LOWEST_LOGIT = -60.0
# Up to this many memberships are computed once for both the value and its gradient.
MAX_CACHED = 1 << 20


class SoftCells:
    """Soft cells of some atoms. Centres live in the coordinates `stretch` · point.

    `settled` holds the cell sums of whatever the atoms leave out.
    """

    def __init__(
        self,
        atoms: Atoms,
        stretch: Floats,
        n_bins: int,
        backend: Backend = NUMPY,
        settled: Floats | float = 0.0,
    ) -> None:
        self.atoms, self.stretch, self.settled = atoms, np.append(stretch, 1.0), settled
        self.holds_memberships = backend is NUMPY and atoms.size * n_bins <= MAX_CACHED
        self.total = backend.summing(atoms, n_bins)

    def planes(self, centres: Floats, temperature: float = 1.0) -> Floats:
        logits: Floats = planes_of(centres) * (self.stretch / temperature**2)
        return logits

    def sums(self, centres: Floats, temperature: float) -> Floats:
        return self.total(_soft_sums, self.planes(centres, temperature)) + self.settled

    def hard_masses(self, centres: Floats) -> Floats:
        return self.total(_hard_masses, self.planes(centres))

    def slope(self, objective: LogDet, centres: Floats, temperature: float) -> tuple[float, Floats]:
        """The value, and its gradient [K, R]."""
        logits = self.planes(centres, temperature)
        if self.holds_memberships:
            points, weights = self.atoms
            held = [
                (points[:, run], *_memberships(np, logits, points[:, run], weights[run]))
                for run in blocks(len(weights), len(logits), depth=len(points))
            ]
            sums = np.sum([matmul(shares, moments.T) for _, shares, moments in held], axis=0)
            value, worth = objective.assess(sums + self.settled)
            pulls = np.sum([_pulls(np, worth, *block) for block in held], axis=0)
        else:
            value, worth = objective.assess(self.total(_soft_sums, logits) + self.settled)
            pulls = self.total(_soft_pulls, logits, worth)
        pulls *= self.stretch * (2 / temperature**2)
        return float(value), pulls[:, :-1] - pulls[:, -1:] * centres


def _hard_masses(xp: Namespace, planes: Array, points: Array, weights: Array) -> Array:
    return ((highest(xp, planes, points) == xp.arange(len(planes))[:, None]) * weights).sum(axis=1)


def _memberships(
    xp: Namespace, logits: Array, points: Array, weights: Array
) -> tuple[Array, Array]:
    """The softmax [K, n], and the weighted points."""
    return softmax(matmul(logits, points), axis=0, floor=LOWEST_LOGIT, xp=xp), points * weights


def _pulls(xp: Namespace, worth: Array, points: Array, shares: Array, moments: Array) -> Array:
    """∂/∂logits, where worth @ point is what a unit of membership adds."""
    gains = matmul(worth, points)
    gains -= xp.einsum("kn,kn->n", shares, gains)
    gains *= shares
    return matmul(gains, moments.T)


def _soft_sums(xp: Namespace, logits: Array, points: Array, weights: Array) -> Array:
    shares, moments = _memberships(xp, logits, points, weights)
    return matmul(shares, moments.T)


def _soft_pulls(xp: Namespace, logits: Array, worth: Array, points: Array, weights: Array) -> Array:
    return _pulls(xp, worth, points, *_memberships(xp, logits, points, weights))
