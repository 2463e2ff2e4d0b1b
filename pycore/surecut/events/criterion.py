"""What the searches for bins maximise: the log determinant of the profiled information.

A Gaussian constraint holds as much information as one more bin that sees only its parameter. With
those bins appended, the objective and the prices of moves are those of `surecut.binning`.
"""

from typing import NamedTuple, Self

import numpy as np

from surecut.binning.solvers.cells import between_cells
from surecut.binning.solvers.objective import LogDet
from surecut.events.likelihood import Likelihood
from surecut.events.templates import merge_sums
from surecut.numerics.arrays import Floats, Indices

LEAST_GAIN = 1e-6


class Criterion(NamedTuple):
    """`sums` [cells, parameters + 1] are the cells' score sums and masses, in unit-free form."""

    sums: Floats
    constraint_bins: Floats
    objective: LogDet

    @classmethod
    def of(cls, modelled: Floats, likelihood: Likelihood) -> Self:
        scales = np.sqrt(likelihood.constrained(between_cells(modelled)).diagonal())
        nuisance = np.eye(len(scales))[:, likelihood.is_nuisance]
        return cls(
            modelled * np.append(likelihood.units / scales, 1),
            np.column_stack([likelihood.constraints / scales, np.ones(len(scales))]),
            LogDet(nuisance if nuisance.size else None),
        )

    def bin_sums(self, bins: Indices) -> Floats:
        """The sums of these bins, then those that stand for the constraints."""
        return np.vstack([merge_sums(self.sums, bins), self.constraint_bins])
