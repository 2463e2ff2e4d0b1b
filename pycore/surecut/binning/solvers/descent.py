"""Lloyd steps with momentum, for a batch of candidate partitions at once.

A Lloyd step replaces the planes that labelled the rows by those of the cells' means. That is a
gradient step: slow where the landscape is flat, and stopped by any bump that a few rows make.
Momentum crosses both, so the value may dip on the way, but never below where it began.
"""

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import nearest, transferred
from surecut.binning.solvers.objective import Objective
from surecut.numerics.arrays import Bools, Floats, Indices

# A smaller change in value may be rounding, on which machines disagree.
ROUNDING = 1e-12
# A step is PUSH plain steps plus MOMENTUM times the last, or BRAKED times if that lost value.
PUSH, MOMENTUM, BRAKED = 1.5, 0.92, 0.6
# A cell of n atoms gets the share n / (n + LIGHT) of that extra motion: small cells overshoot.
LIGHT = 15
# A candidate has settled after this many steps without a new best.
PATIENCE = 2
# `pace` is a decaying maximum of the rows moved in a step. It decays by this factor each step.
FADING = 0.6


class Descent:
    """The cell sums [S, K, R + 1] of S candidates, which began with `labels` [S, n].

    The sums may include rows besides those passed to `step`, which then stay where they are.
    """

    def __init__(self, objective: Objective, sums: Floats, labels: Indices) -> None:
        counts = np.array([np.bincount(row, minlength=sums.shape[1]) for row in labels])
        self.objective, self.inertia = objective, (counts / (counts + LIGHT))[..., None]
        self.pace = 0
        self.restart(sums)

    def restart(self, sums: Floats) -> None:
        """Go on from cells that something else has changed. The next step is a plain one."""
        self.sums, self.velocity = sums, np.zeros(sums.shape)
        self.values, self.planes = self.objective.assess(sums)
        self.floor = self.best = self.values
        self.idle = np.zeros(len(sums))

    def keep(self, candidates: Bools) -> None:
        for name in ("sums", "velocity", "values", "planes", "floor", "best", "idle", "inertia"):
            setattr(self, name, getattr(self, name)[candidates])

    def step(self, atoms: Atoms, labels: Indices, tolerance: float) -> Bools:
        """Change `labels` [S, n] in place. Says who still gains `tolerance` a step."""
        proposed = nearest(self.planes, atoms.points).ravel()
        moved = np.flatnonzero(proposed != labels.ravel())
        moments = atoms.moments(moved % atoms.size)
        return self.relabel(labels, moved, proposed[moved], moments, tolerance)

    def relabel(
        self, labels: Indices, moved: Indices, targets: Indices, moments: Floats, tolerance: float
    ) -> Bools:
        """As `step`, given the flat positions in `labels` that `planes` send to other `targets`."""
        current, owners = labels.reshape(-1), moved // labels.shape[-1]
        first_cells = owners * self.sums.shape[1]
        sums = transferred(self.sums, moments, first_cells + current[moved], first_cells + targets)
        values, centred = self.objective.assess(sums)
        kept = np.where(values < self.values - ROUNDING, BRAKED, MOMENTUM)[:, None, None]
        pull = centred - self.planes
        velocity = pull + self.inertia * (kept * self.velocity + (PUSH - 1) * pull)
        planes = self.planes + velocity
        if (failed := ~(values > self.floor - ROUNDING)).any():
            moved, targets = moved[~failed[owners]], targets[~failed[owners]]
            sums[failed], velocity[failed] = self.sums[failed], 0.0
            values[failed], planes[failed] = self.objective.assess(sums[failed])
        current[moved] = targets
        self.sums, self.velocity, self.values, self.planes = sums, velocity, values, planes
        self.pace = max(len(moved), int(self.pace * FADING))

        self.idle += 1
        gained = values > self.best + tolerance * self.idle + ROUNDING
        self.best, self.idle[gained] = np.where(gained, values, self.best), 0
        unsettled: Bools = self.idle < PATIENCE
        return unsettled
