"""From a classifier's probabilities to posteriors under equal priors, which are density ratios."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.optimise import minimise
from surecut.numerics.softmax import softmax
from surecut.rulefile import Archive
from surecut.steps import Steps

SMALLEST_FLOOR = 1e-12
# In rows' worth of evidence: keeps the fit finite when the classes are perfectly separated.
PULL_TO_IDENTITY = 1.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """The softmax of `powers` · log max(p, `floor`) + `offsets`, each [classes].

    The offsets absorb whatever class balance the classifier was trained under. With two classes
    this is beta calibration (Kull, Silva Filho and Flach, 2017).
    """

    floor: float
    powers: Floats
    offsets: Floats

    @classmethod
    def fit(
        cls, probabilities: Floats, labels: Indices, weights: Floats, *, reshape: bool = True
    ) -> Steps[Self]:
        """Minimise the weighted log loss. Without `reshape`, only the offsets move."""
        floor = max(float(probabilities[probabilities > 0].min()) / 2, SMALLEST_FLOOR)
        # [classes, rows], since NumPy is slow along a short axis.
        logs = np.log(np.maximum(probabilities.T, floor, order="C"))
        rows, shares = np.arange(len(labels)), weights / weights.mean()
        identity = np.array([[1.0], [0.0]]) * np.ones(len(logs))

        def objective(position: Floats) -> tuple[float, Floats]:
            residuals = softmax(logs * position[0, :, None] + position[1, :, None], axis=0)
            loss = -shares @ np.log(residuals[labels, rows] + 1e-300)
            residuals[labels, rows] -= 1
            residuals *= shares
            by_power = np.einsum("cn,cn->c", residuals, logs) * reshape
            pull = PULL_TO_IDENTITY * (position - identity)
            gradient = np.array([by_power, residuals.sum(axis=1)]) + pull
            return float(loss + np.vdot(pull, position - identity) / 2), gradient

        best = yield from minimise(objective, identity, tolerance=1e-6, label="Calibrating")
        return cls(floor, *best.position)

    def posteriors(self, probabilities: Floats) -> Floats:
        return softmax(np.log(np.maximum(probabilities, self.floor)) * self.powers + self.offsets)

    def pack(self) -> Archive:
        arrays = {"powers": self.powers, "offsets": self.offsets}
        return Archive("vector scaling", {"floor": self.floor}, arrays)

    @classmethod
    def unpack(cls, archive: Archive, n_classes: int) -> Self:
        floor = float(archive.manifest["floor"])
        if not 0 < floor < 1:
            raise archive.damaged("its smallest probability is not between 0 and 1")
        return cls(floor, archive.floats("powers", n_classes), archive.floats("offsets", n_classes))
