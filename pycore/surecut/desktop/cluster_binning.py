"""Bins of score vectors that were fitted on a sample, refined and judged on every row."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from surecut.binning import ProfiledDOptimality, Quantizer
from surecut.binning.profiling import InterestSplit
from surecut.binning.solvers.cells import as_points, between_cells, cell_means, cell_sums
from surecut.binning.solvers.objective import LogDet, Objective
from surecut.binning.transform import FisherTransform
from surecut.events.reading.dataset import DataSet, total
from surecut.numerics.arrays import Floats
from surecut.steps import Steps
from surecut.tables import Table

# Every step reads all the rows, and a fit to a large sample leaves little for it to gain.
LLOYD_STEPS = 2


@dataclass(frozen=True, eq=False)
class CellSums:
    """Each bin's score sums and mass [bins, parameters + 1], its rows, and the unbinned Fisher."""

    sums: Floats
    rows: Floats
    fisher: Floats

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.sums + other.sums, self.rows + other.rows, self.fisher + other.fisher
        )

    def efficiency(self, rule: Quantizer) -> float:
        """The D-efficiency, profiled if the rule's criterion is."""
        binned = between_cells(self.sums)
        if isinstance(rule.criterion, ProfiledDOptimality):
            profile = InterestSplit(*rule.criterion.split(rule.schema, rule.input_dim), rule.schema)
            return profile.report(self.fisher, binned).geometric_mean_retention
        axes = FisherTransform.whitening(self.fisher).matrix
        return float(np.exp(LogDet().value(axes.T @ binned @ axes) / axes.shape[1]))


def refined(
    rule: Quantizer, data: DataSet, weight: str | None
) -> Steps[tuple[Quantizer, CellSums]]:
    """Guarded Lloyd steps: each moves the centres to their bins' means, and must gain to be kept.

    A profiled rule is not the nearest-mean rule of its own bins, so it is judged but not moved.
    """
    cells = yield from total(data, partial(_cell_sums, rule, weight), "Summing the bins")
    objective = Objective() if rule.metric is None else LogDet()
    for _ in range(0 if isinstance(rule.criterion, ProfiledDOptimality) else LLOYD_STEPS):
        sums = _transformed(rule, cells)
        metric = None if rule.metric is None else objective.metric(between_cells(sums))
        moved = replace(rule, centers=cell_means(sums), metric=metric)
        proposed = yield from total(data, partial(_cell_sums, moved, weight), "Refining the bins")
        if not objective.of_cells(_transformed(rule, proposed)) > objective.of_cells(sums):
            break
        rule, cells = moved, proposed
    return rule, cells


def _transformed(rule: Quantizer, cells: CellSums) -> Floats:
    return np.column_stack([cells.sums[:, :-1] @ rule.transform.matrix, cells.sums[:, -1]])


def _cell_sums(rule: Quantizer, weight: str | None, block: Table, first: int) -> CellSums:
    assert rule.schema, "a rule that was fitted from a table names its columns"
    weights = np.ones(block.n_rows)
    if weight:
        weights = block.column(weight).numbers()
        block.column(weight).refuse(weights < 0, "where a weight of zero or more is needed")
    scores = block.matrix(rule.schema.parameters)
    bins = rule.predict_scores(scores)
    rows = np.bincount(bins, weights > 0, rule.n_bins).astype(np.float64)
    sums = cell_sums(as_points(scores), weights, bins, rule.n_bins)
    return CellSums(sums, rows, (scores.T * weights) @ scores)
