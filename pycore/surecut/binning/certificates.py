"""Proofs about the best that any bins could do: branch and bound, and the efficient-score bound."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surecut.binning.checks import bin_count, instance
from surecut.binning.configs import (
    CertificationConfig,
    DExchangeConfig,
    ExecutionConfig,
    ScalarDPConfig,
)
from surecut.binning.criteria import Criterion, DOptimality, Interest, ProfiledDOptimality
from surecut.binning.fit import fit_quantizer
from surecut.binning.information import Unbinned
from surecut.binning.labelling import label_atoms
from surecut.binning.partition import PartitionResult
from surecut.binning.problem import Problem, require_regular
from surecut.binning.profiling import Profile, efficient_scores
from surecut.binning.records import Record
from surecut.binning.solvers.branch import branch_and_bound
from surecut.binning.solvers.objective import LogDet
from surecut.binning.sources import ScoreSample, as_sample
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY
from surecut.steps import finish


class UncertifiedError(ContractError, NotImplementedError):
    """No method is known to us that would prove what was asked."""


@dataclass(frozen=True, eq=False)
class PartitionCertificate(Record):
    """`status` is "optimal", or "budget_exhausted" with the `gap` that is still open."""

    status: str
    objective: float
    labels: Indices
    upper_bound: float
    gap: float
    nodes_explored: int
    incumbent_was_optimal: bool


def certify_partition(
    scores: Any,
    *,
    weights: Any = None,
    n_bins: int,
    incumbent: Any = None,
    criterion: Criterion | None = None,
    rank_rtol: float | None = None,
    config: CertificationConfig | None = None,
    execution: ExecutionConfig | None = None,
) -> PartitionCertificate:
    """Prove which labels of a few dozen rows are D-optimal, starting from `incumbent` labels."""
    if not isinstance(criterion, DOptimality | None):
        raise ContractError("certify_partition supports DOptimality only.")
    config = instance(config or CertificationConfig(), CertificationConfig, "config")
    problem = Problem.of(Unbinned.of(as_sample(scores, weights), rank_rtol))
    atoms, n_bins, objective = problem.atoms, bin_count(n_bins), LogDet()
    if atoms.size > config.max_rows:
        raise ContractError(
            f"There are {atoms.size:,} distinct rows, and max_rows is {config.max_rows}. The work "
            "is exponential in them; exchange_stability_report checks a sample of any size."
        )
    problem.require_bins(n_bins)
    if incumbent is None:
        start = finish(label_atoms(atoms, n_bins, objective, DExchangeConfig(), NUMPY)).labels
    else:
        start, _ = problem.atom_labels(incumbent, n_bins, "incumbent")
    proof = finish(branch_and_bound(atoms, start, n_bins, config.max_nodes, config.gain_tolerance))

    sums = atoms.sums(proof.labels, n_bins)
    require_regular(sums, objective)
    value = float(objective.of_cells(sums))
    bound = value if proof.open_bound is None else max(value, proof.open_bound)
    return PartitionCertificate(
        status="optimal" if proof.open_bound is None else "budget_exhausted",
        objective=value,
        labels=problem.row_labels(proof.labels, objective.assess(sums)[1]),
        upper_bound=bound,
        gap=bound - value,
        nodes_explored=proof.nodes,
        incumbent_was_optimal=proof.open_bound is None and proof.labels is start,
    )


@dataclass(frozen=True, eq=False)
class EfficientScoreBound(Record):
    """No `n_bins` cells have a profiled objective above `upper_bound`.

    `labels` are the best intervals of the efficient score, and make good `initial_labels`.
    """

    upper_bound: float
    labels: Indices
    efficient_scores: Floats
    n_bins: int
    interest: tuple[int, ...]

    def gap_to(self, partition_result: PartitionResult) -> float:
        """The most that better labels could add to the partition's objective."""
        partition = instance(partition_result, PartitionResult, "partition_result")
        comparable = partition.criterion == ProfiledDOptimality(self.interest)
        if not comparable or partition.n_bins > self.n_bins:
            raise ContractError(
                f"This bound covers partitions profiled for interest {self.interest} with at most "
                f"{self.n_bins} bins, not {partition.criterion} with {partition.n_bins}."
            )
        return self.upper_bound - partition.objective


def efficient_score_bound(
    scores: Any,
    *,
    interest: Interest,
    weights: Any = None,
    n_bins: int,
    config: ScalarDPConfig | None = None,
    execution: ExecutionConfig | None = None,
) -> EfficientScoreBound:
    """Bound the profiled information on one parameter by that of its efficient score's bins."""
    sample = as_sample(scores, weights)
    columns = tuple(Profile.of(interest, sample).interest)
    if len(columns) > 1:
        raise UncertifiedError(
            f"The bound is exact for one parameter of interest only, and {len(columns)} were given."
        )
    efficient = efficient_scores(sample, interest=columns)
    fit = fit_quantizer(
        ScoreSample(efficient, sample.weights),
        n_bins=n_bins,
        config=instance(config or ScalarDPConfig(), ScalarDPConfig, "config"),
        execution=execution,
    )
    kept = float(fit.train_report.fisher_binned[0, 0])
    bound = float(np.log(kept)) if kept > 0 else -np.inf
    return EfficientScoreBound(bound, fit.labels, efficient, fit.n_bins, columns)
