"""The trace of a soft fit. Measuring it on every row costs several times as much as the fit."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Any, cast

import numpy as np

from surecut.binning.configs import ExecutionConfig
from surecut.binning.fitting.trace import OptimizationTrace
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import between_cells
from surecut.binning.solvers.objective import LogDet
from surecut.binning.solvers.soft import Snapshot
from surecut.binning.solvers.soft_cells import SoftCells
from surecut.numerics.arrays import Floats

# Rows times bins times passes from which JAX is repaid. NumPy then takes about 2 s.
JAX_MEMBERSHIPS = 8e8


@dataclass(frozen=True)
class SoftRows:
    """All the rows of a soft fit. `offset` turns the objective's value into the reported one."""

    atoms: Atoms
    stretch: Floats
    n_bins: int
    objective: LogDet
    offset: float
    execution: ExecutionConfig

    def cells(self, passes: int) -> SoftCells:
        """On the backend that suits so many passes."""
        backend = self.execution.select(self.atoms.size * self.n_bins * passes >= JAX_MEMBERSHIPS)
        return SoftCells(self.atoms, self.stretch, self.n_bins, backend)

    def trace(self, snapshots: list[Snapshot]) -> OptimizationTrace:
        steps, temperatures, _, path = map(np.array, zip(*snapshots, strict=True))
        pending = cast(Floats, partial(self._measured, snapshots))
        profiled = self.objective.nuisance is not None
        return SoftTrace(
            steps=steps,
            centers=path,
            objective=pending,
            bin_weights=pending,
            train_hard_retention=steps * np.nan,
            objective_label="profiled_logdet" if profiled else "logdet_retained",
            soft_retention=pending,
            temperatures=temperatures,
            gradient_norms=pending,
        )

    def _measured(self, snapshots: list[Snapshot]) -> dict[str, Floats]:
        cells = self.cells(passes=4 * len(snapshots))
        slopes = [cells.slope(self.objective, at.before, at.temperature) for at in snapshots]
        sums = np.array([cells.sums(at.centres, at.temperature) for at in snapshots])
        return {
            "objective": np.array([value + self.offset for value, _ in slopes]),
            "gradient_norms": np.array([0.0, *(np.linalg.norm(slope) for _, slope in slopes[1:])]),
            "soft_retention": self.objective.retention(between_cells(sums)),
            "bin_weights": np.array([cells.hard_masses(at.centres) for at in snapshots]),
        }


class SoftTrace(OptimizationTrace):
    """Reading a pending field measures all of them, and lets go of the rows."""

    def __getattribute__(self, name: str) -> Any:
        if isinstance(value := super().__getattribute__(name), partial):
            self._settle(**value())
        return super().__getattribute__(name)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the figures, never the rows."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
