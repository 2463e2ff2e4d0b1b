"""Lloyd steps, accelerated and guarded, for a batch of candidate partitions at once.

A Lloyd step replaces the planes that labelled the rows by those of the cells' means. Weighted by
cell mass, that change is a gradient step, and a slow one where the landscape is flat. L-BFGS learns
the flat directions from recent steps and strides along them; a step that fails is undone,
and followed by a plain one.
"""

from typing import NamedTuple

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import nearest, transferred
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Bools, Floats, Indices
from surecut.numerics.backend import NUMPY, Backend, matmul

# A smaller rise in value may be rounding, on which machines disagree.
ROUNDING = 1e-12
# In plain steps: the stride in a direction not yet explored, and the longest in any direction.
STRIDE, LONGEST = 2.0, 100.0
# A step may be this many times as long as the last, if that one succeeded.
GROWTH = 3.0
MEMORY = 6
# Strides vary, so the pace is the most rows moved lately, fading by this factor at each step.
FADING = 0.6
TINY = 1e-300


class Secant(NamedTuple):
    """A step and the fall in the gradient along it, each with the vector that measures it."""

    step: Floats
    fall: Floats
    step_dual: Floats
    fall_dual: Floats


class Descent:
    """The cell sums [S, K, R + 1] of S candidates, their values, and what their steps have learnt.

    The sums may include rows besides those passed to `step`, which then stay where they are.
    With a `memory` of zero, steps are merely lengthened by `STRIDE`. Planes and gradients are kept
    flat, [S, K·(R + 1)]; `gauge` weighs their entries in a length, and `reach` caps the next one.
    """

    def __init__(self, objective: Objective, sums: Floats, memory: int = MEMORY) -> None:
        self.objective, self.memory = objective, memory
        self.secants: list[Secant] = []
        gauge = np.zeros(sums.shape)
        gauge[..., :-1] = np.abs(sums[..., -1:])
        self.gauge = _flat(gauge)
        self.reach = np.full(len(sums), np.inf)
        self.frame = _frame(sums)
        self.pace = 0
        self.restart(sums)

    def restart(self, sums: Floats) -> None:
        """Go on from cells that something else has changed. The next step is a plain one."""
        self.sums = sums
        self.values, planes = self.objective.assess(sums)
        self.planes = _flat(planes)
        self.gradient: Floats | None = None
        self.plain: Bools = np.ones(len(sums), bool)

    def keep(self, candidates: Bools) -> None:
        for name in ("sums", "values", "planes", "gradient", "gauge", "frame", "plain", "reach"):
            setattr(self, name, getattr(self, name)[candidates])
        self.secants = [Secant(*(part[candidates] for part in pair)) for pair in self.secants]

    def step(
        self, atoms: Atoms, labels: Indices, tolerance: float, backend: Backend = NUMPY
    ) -> Bools:
        """Change `labels` [S, n] in place where that raises the value. Says who is unsettled."""
        stride = np.zeros(self.planes.shape)
        if self.gradient is not None:
            stride = np.where(self.plain[:, None], self.gradient, self._stride(self.gradient))
        planes = self.planes + stride
        proposed = nearest(planes.reshape(self.sums.shape), atoms.points, backend).ravel()
        current = labels.reshape(-1)
        moved = np.flatnonzero(proposed != current)
        owners, rows = np.divmod(moved, atoms.size)
        first_cells, targets = owners * self.sums.shape[1], proposed[moved]
        sums = transferred(
            self.sums, atoms.moments(rows), first_cells + current[moved], first_cells + targets
        )
        values, centred = self.objective.assess(sums)
        gradient = _flat(centred) - planes

        better = values > self.values + ROUNDING
        unsettled: Bools = (values > self.values + tolerance) | ~(better | self.plain)
        accepted = better[owners]
        current[moved[accepted]] = targets[accepted]
        self.pace = max(len(moved), int(self.pace * FADING))
        if self.gradient is None:
            self.gradient = gradient
        elif self.memory:
            self._learn(stride, self.gradient - gradient, better)
        self.plain = ~better
        self.values = np.where(better, values, self.values)
        self.sums = np.where(better[:, None, None], sums, self.sums)
        self.planes = np.where(better[:, None], planes, self.planes)
        self.gradient = np.where(better[:, None], gradient, self.gradient)
        return unsettled

    def _stride(self, gradient: Floats) -> Floats:
        """The two-loop recursion of L-BFGS, cut to the reach that recent steps have earned."""
        if not self.secants:
            return STRIDE * gradient
        stride, shares = gradient.copy(), []
        for secant in reversed(self.secants):
            shares.append(np.vecdot(secant.step_dual, stride)[:, None])
            stride -= shares[-1] * secant.fall
        stride *= STRIDE
        for secant, share in zip(self.secants, reversed(shares), strict=True):
            stride += (share - np.vecdot(secant.fall_dual, stride)[:, None]) * secant.step
        length = np.sqrt(np.vecdot(stride * self.gauge, stride)) + TINY
        stride *= (np.minimum(self.reach, length) / length)[:, None]
        return _flat(_coarsened(stride.reshape(self.sums.shape), self.frame))

    def _learn(self, stride: Floats, fall: Floats, better: Bools) -> None:
        dual = stride * self.gauge
        square, curvature = np.vecdot(dual, stride) + TINY, np.vecdot(dual, fall)
        # Ground that is flat, or curves the wrong way, counts as gently curved.
        damped = np.maximum(curvature, square / LONGEST)
        fall = fall + ((damped - curvature) / square)[:, None] * stride
        secant = Secant(stride, fall, dual / damped[:, None], fall * self.gauge / damped[:, None])
        self.secants = [*self.secants, secant][-self.memory :]
        self.reach = np.sqrt(square) * np.where(better, GROWTH, 0.5)


def _frame(sums: Floats) -> Floats:
    """Orthogonal axes for planes, [S, R + 1, R + 1], that turn and scale with the cells."""
    frame, mass = np.zeros((len(sums), sums.shape[-1], sums.shape[-1])), sums[0, :, -1].sum()
    frame[:, :-1, :-1] = np.linalg.qr(sums[..., :-1].swapaxes(1, 2), "complete")[0]
    frame[:, -1, -1] = np.sqrt(mass)
    frame *= np.sqrt(mass)
    return frame


def _coarsened(stride: Floats, frame: Floats) -> Floats:
    """`stride` to ten binary digits along the axes of `frame`.

    Long strides multiply rounding errors until they move a row. Dropping them at every step is
    what gives the same bins on every machine, and in any units.
    """
    mantissas, exponents = np.frexp(matmul(stride, frame))
    rounded = np.ldexp((mantissas * 1024).round() / 1024, exponents)
    lengths = np.hypot.reduce(frame[0])
    coarse: Floats = matmul(rounded / lengths, (frame / lengths).swapaxes(1, 2))
    return coarse


def _flat(array: Floats) -> Floats:
    return array.reshape(len(array), -1)
