"""Small cells of score space, for fits in which no single classifier output says everything."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import as_points, cell_means, nearest, planes_of
from surecut.binning.solvers.coresets import coreset, subsample
from surecut.events.crossfit import Classified
from surecut.events.likelihood import Likelihood, inverse
from surecut.events.scorer import Scorer
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps

CELLS = 320
ROWS_PER_CELL = 40
LLOYD_STEPS = 6
# Bins must also pin the nuisances down, so their directions keep this share of the resolution.
NUISANCE_SHARE = 0.1
# Between centres that are closer than this share of their size, rounding would pick the nearest.
RESOLUTION = 1e-5


@dataclass(frozen=True, eq=False)
class ScoreCells:
    """A row's cell is the largest entry of `planes` @ (its scores, 1): its nearest centre."""

    kind: ClassVar[str] = "voronoi"

    scorer: Scorer
    planes: Floats

    @classmethod
    def fit(
        cls, scorer: Scorer, scores: Floats, masses: Floats, likelihood: Likelihood, seed: int
    ) -> Steps[Self]:
        """Weighted k-means, in the metric in which distance is information lost to the fit."""
        rng = np.random.default_rng(seed)
        projection = _projection(matmul(scores.T * masses, scores), likelihood)
        points = as_points(matmul(scores[masses > 0], projection))
        atoms = subsample(Atoms(points, masses[masses > 0]), CELLS * ROWS_PER_CELL, rng)
        centres = coreset(atoms, CELLS, rng).points[:-1].T
        for step in range(LLOYD_STEPS):
            yield Progress("Dividing score space", step / LLOYD_STEPS)
            sums = atoms.sums(nearest(planes_of(centres), atoms.points), len(centres))
            centres = cell_means(sums[sums[:, -1] > 0])
        planes = planes_of(_apart(centres))
        planes = np.column_stack([planes[:, :-1] @ projection.T, planes[:, -1]])
        return cls(scorer, planes[np.unique(nearest(planes, as_points(scores[masses > 0])))])

    @property
    def n_cells(self) -> int:
        return len(self.planes)

    def cells(self, classified: Classified) -> Indices:
        return nearest(self.planes, as_points(self.scorer.scores(classified).values))

    def pack(self) -> Archive:
        return Archive(self.kind, {}, {"planes": self.planes}).with_parts(scorer=self.scorer.pack())

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        scorer = Scorer.unpack(archive.part("scorer"), width, n_classes)
        return cls(scorer, archive.floats("planes", None, scorer.n_parameters + 1))


def _apart(centres: Floats) -> Floats:
    """`centres` without those that all but repeat an earlier one."""
    sizes = (centres**2).sum(axis=1)
    distances = sizes[:, None] + sizes - 2 * matmul(centres, centres.T)
    repeats = np.tril(distances <= RESOLUTION**2 * sizes, k=-1).any(axis=1)
    return centres.compress(~repeats, axis=0)


def _projection(information: Floats, likelihood: Likelihood) -> Floats:
    """A square root of the constrained, profiled metric, for scores in their own units."""
    constrained = likelihood.constrained(information)
    scales = np.sqrt(constrained.diagonal())
    constrained = constrained / np.outer(scales, scales) + 1e-9 * np.eye(len(scales))
    metric, block = inverse(constrained), np.ix_(likelihood.is_nuisance, likelihood.is_nuisance)
    metric[block] -= (1 - NUISANCE_SHARE) * inverse(constrained[block])
    values, vectors = np.linalg.eigh(metric)
    root: Floats = vectors * np.sqrt(np.maximum(values, 0))
    return (likelihood.units / scales)[:, None] * root
