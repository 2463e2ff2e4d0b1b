"""Checks on a finished labelling: can one move improve it, and is it a nearest-centre rule?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surecut.binning.configs import GAIN_TOLERANCE, ExecutionConfig, as_execution, tolerance
from surecut.binning.criteria import Criterion, NormalizedTrace, resolved
from surecut.binning.fitting.problem import (
    Problem,
    objective_for,
    objective_offset,
    require_regular,
)
from surecut.binning.information import Unbinned
from surecut.binning.records import Record
from surecut.binning.scorequant.sources import as_sample
from surecut.binning.solvers.atoms import Atoms
from surecut.binning.solvers.cells import leads, planes_of
from surecut.binning.solvers.moves import Pricing
from surecut.binning.solvers.objective import inverse
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import blocks, matmul


@dataclass(frozen=True)
class StabilityReport(Record):
    """The answer of `exchange_stability_report`.

    Attributes
    ----------
    stable
        Whether no move gains more than `gain_tolerance`.
    best_gain
        What the best move adds to the `objective`. It may be negative.
    best_move
        That move as (row, destination); None if the labels are stable.
    """

    stable: bool
    best_gain: float
    best_move: tuple[int, int] | None
    objective: float
    n_bins: int
    criterion: Criterion
    gain_tolerance: float


def exchange_stability_report(
    scores: Any,
    labels: Any,
    *,
    weights: Any = None,
    criterion: Criterion | None = None,
    rank_rtol: float | None = None,
    gain_tolerance: float | None = GAIN_TOLERANCE,
    execution: ExecutionConfig | None = None,
) -> StabilityReport:
    """Whether any single row could move to another bin and gain, for labels from anywhere.

    Every move is priced exactly. Identical rows move one at a time.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    labels
        Each row's bin [N], counting from 0.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    criterion
        `DOptimality`, the default, or `ProfiledDOptimality`.
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    gain_tolerance
        A gain in log det below this does not count. By default 1e-10.
    execution
        Where passes over all rows run; see `ExecutionConfig`.

    Returns
    -------
    StabilityReport
        The verdict, and the best move.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> sq.exchange_stability_report([[-3], [-1], [1], [3]], [0, 1, 1, 1]).best_move
    (1, 0)
    """
    sample = as_sample(scores, weights)
    criterion = resolved(criterion, sample.schema, sample.dimension)
    if isinstance(criterion, NormalizedTrace):
        raise ContractError("Stability is defined for DOptimality and ProfiledDOptimality only.")
    least = tolerance("gain_tolerance", gain_tolerance, GAIN_TOLERANCE)
    problem = Problem.of(Unbinned.of(sample, rank_rtol), merge=False)
    objective = objective_for(criterion, problem.full)
    cells, n_bins = problem.atom_labels(labels, None, "labels")
    sums = problem.atoms.sums(cells, n_bins)
    require_regular(sums, objective)

    pricing = Pricing(sums, objective)
    backend = as_execution(execution).for_scans(problem.atoms.size, n_bins)
    bounds = pricing.bounds(problem.atoms, cells, backend)
    atom, target, gain = pricing.best_move(problem.atoms, cells, bounds)
    move = (int(np.flatnonzero(sample.weights)[atom]), target) if gain > least else None
    value = float(objective.of_cells(sums)) + objective_offset(criterion, problem.full)
    return StabilityReport(move is None, gain, move, value, n_bins, criterion, least)


@dataclass(frozen=True)
class GeometryReport(Record):
    """How far a D partition is from the Voronoi cells of its own means, in its own metric.

    A move is violating if it leads to a mean that is at least as near as the row's own.

    Attributes
    ----------
    voronoi_consistent
        Whether no violating move gains more than `gain_tolerance`.
    maximum_voronoi_violation
        The most by which a row's squared distance from its own mean exceeds that from another.
    maximum_violation_gain, guaranteed_violation_gain
        The largest gain of a violating move, and the largest lower bound on one.
    separation_certified, maximum_separation_residual
        Whether the squared distance between any two means is at most 1/Wₐ + 1/W_b, and the largest
        excess.
    violating_moves, evaluated_moves
        How many moves are violating, and how many there are.
    """

    maximum_voronoi_violation: float
    guaranteed_violation_gain: float
    maximum_violation_gain: float
    maximum_separation_residual: float
    violating_moves: int
    evaluated_moves: int
    voronoi_consistent: bool
    separation_certified: bool
    gain_tolerance: float


def geometry_report(
    atoms: Atoms, labels: Indices, pricing: Pricing, least: float
) -> GeometryReport:
    excess = -2 * leads(planes_of(pricing.means, pricing.metric), atoms.points, labels)
    separations = pricing.separations(pricing.metric)
    suspects = np.flatnonzero(excess >= 0)
    guaranteed, attained, violations = 0.0, 0.0, 0
    for block in blocks(len(suspects), len(separations)):
        rows, cells = atoms.take(suspects[block]), labels[suspects[block]]
        own, other, _ = pricing.terms(rows, cells, pricing.metric)
        violating = (own >= other) & pricing.admissible(rows.weights, cells)
        alpha, beta = pricing.factors(rows.weights, cells)
        floors = np.log1p((alpha * separations[cells]) * (beta * separations[cells]) / 4)
        guaranteed = floors.max(initial=guaranteed, where=violating)
        attained = pricing.gains(rows, cells).max(initial=attained, where=violating)
        violations += int(np.count_nonzero(violating))

    pairs = np.triu_indices(len(separations), 1)
    limits = (1 / pricing.masses[:, None] + 1 / pricing.masses)[pairs]
    residual = float((separations[pairs] - limits).max(initial=-np.inf))
    return GeometryReport(
        maximum_voronoi_violation=float(excess.max()),
        guaranteed_violation_gain=float(guaranteed),
        maximum_violation_gain=float(attained),
        maximum_separation_residual=residual,
        violating_moves=violations,
        evaluated_moves=pricing.count_moves(atoms.weights, labels),
        voronoi_consistent=bool(attained <= least),
        separation_certified=bool(residual <= 1e-8 * limits.max(initial=0)),
        gain_tolerance=least,
    )


@dataclass(frozen=True, eq=False)
class ProfiledGeometryReport(Record):
    """How far a profiled partition is from the Voronoi cells of its means.

    Even a stable one may leave rows nearer to another mean, by a bounded amount.

    Attributes
    ----------
    metric
        The metric of the distances, in the scores' units.
    maximum_positive_violation, maximum_theoretical_bound, maximum_bound_residual
        The largest excess of squared distance, the largest bound, and the largest difference of the
        two.
    violating_moves, evaluated_moves
        How many moves lead to a nearer mean, and how many there are.
    bound_certified
        Whether the partition is exchange-stable, which the bound assumes.
    """

    metric: Floats
    maximum_positive_violation: float
    maximum_theoretical_bound: float
    maximum_bound_residual: float
    violating_moves: int
    evaluated_moves: int
    bound_certified: bool


def profiled_geometry_report(
    problem: Problem, labels: Indices, pricing: Pricing, stable: bool
) -> ProfiledGeometryReport:
    atoms, whitening = problem.atoms, problem.full.transform.matrix
    maxima, violations = np.array([0.0, 0.0, -np.inf]), 0
    for block in blocks(atoms.size, len(pricing.masses), depth=atoms.rank):
        rows, cells = Atoms(atoms.points[:, block], atoms.weights[block]), labels[block]
        allowed = pricing.admissible(rows.weights, cells)
        own, other, _ = pricing.terms(rows, cells, pricing.metric)
        violation = np.maximum(own - other, 0)[allowed]
        leverage = rows.weights[:, None] * pricing.terms(rows, cells, inverse(pricing.kept)).own
        allowance = (leverage * (1 / pricing.masses[cells, None] + 1 / pricing.masses))[allowed]
        parts = (violation, allowance, violation - allowance)
        maxima = np.maximum(maxima, [part.max(initial=-np.inf) for part in parts])
        violations += int(np.count_nonzero(violation))
    return ProfiledGeometryReport(
        metric=matmul(matmul(whitening, pricing.metric), whitening.T),
        maximum_positive_violation=float(maxima[0]),
        maximum_theoretical_bound=float(maxima[1]),
        maximum_bound_residual=float(maxima[2]),
        violating_moves=violations,
        evaluated_moves=pricing.count_moves(atoms.weights, labels),
        bound_certified=stable,
    )
