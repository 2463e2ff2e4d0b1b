"""Proofs about the best that any bins could do: branch and bound, and the efficient-score bound."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from surecut.binning.checks import bin_count, instance, whole
from surecut.binning.configs import (
    GAIN_TOLERANCE,
    Config,
    DExchangeConfig,
    ExecutionConfig,
    ScalarDPConfig,
)
from surecut.binning.criteria import Criterion, DOptimality, Interest, ProfiledDOptimality
from surecut.binning.fitting.labelling import label_atoms
from surecut.binning.fitting.problem import Problem, require_regular
from surecut.binning.information import Unbinned
from surecut.binning.profiling import InterestSplit
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSample
from surecut.binning.scorequant.partition import PartitionResult
from surecut.binning.scorequant.quantizing import fit_quantizer
from surecut.binning.scorequant.reports import efficient_scores
from surecut.binning.scorequant.sources import as_sample
from surecut.binning.solvers.branch import branch_and_bound
from surecut.binning.solvers.objective import LogDet
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import NUMPY
from surecut.steps import finish


@dataclass(frozen=True)
class CertificationConfig(Config):
    """Budgets for `certify_partition`, whose work is exponential in the distinct rows.

    Parameters
    ----------
    max_nodes
        The search stops after this many partial labellings.
    max_rows
        More distinct rows are refused. At most 512.
    gain_tolerance
        A gain in log det below this does not count. By default 1e-10.
    """

    method: str = field(default="branch_and_bound", init=False)
    max_nodes: int = 2_000_000
    max_rows: int = 64
    gain_tolerance: float = GAIN_TOLERANCE

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("max_rows", 1, 512).coerce(self.max_rows)


class UncertifiedError(ContractError, NotImplementedError):
    """No method is known to us that would prove what was asked."""


@dataclass(frozen=True, eq=False)
class PartitionCertificate(Record):
    """The answer of `certify_partition`.

    Attributes
    ----------
    status
        "optimal", or "budget_exhausted".
    labels, objective
        The best labels found, and their log det F⁻¹B.
    upper_bound, gap
        A value that no labels exceed, and how far it is above `objective`.
    nodes_explored
        The partial labellings visited.
    incumbent_was_optimal
        Whether the starting labels were proved best.
    """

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
    """Find the D-optimal labels of a few dozen rows, with a proof, by branch and bound.

    Merging bins never adds information. So a partial labelling, with every other row in a bin of
    its own, bounds all its completions.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    n_bins
        The number of bins.
    incumbent
        Labels [N] to start from. By default, those of exchange.
    criterion
        Only `DOptimality`.
    rank_rtol
        A direction with less than this share of the best one's information is left out. By default
        1e-10.
    config
        The budgets.
    execution
        Has no effect: this runs on NumPy.

    Returns
    -------
    PartitionCertificate
        The best labels, and whether the proof finished.

    Examples
    --------
    >>> import surecut.binning as sq
    >>> proof = sq.certify_partition([[-3], [-1], [1], [3]], n_bins=2)
    >>> proof.status, proof.labels.tolist()
    ('optimal', [0, 0, 1, 1])
    """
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
    """The answer of `efficient_score_bound`.

    Attributes
    ----------
    upper_bound
        No `n_bins` bins have a profiled objective for `interest` above this.
    labels
        The best intervals of the efficient score. They make good `initial_labels`.
    efficient_scores
        Each row's efficient score, [N, 1].
    """

    upper_bound: float
    labels: Indices
    efficient_scores: Floats
    n_bins: int
    interest: tuple[int, ...]

    def gap_to(self, partition_result: PartitionResult) -> float:
        """The most that better labels could add to a partition's objective.

        Parameters
        ----------
        partition_result
            A partition of the same rows, profiled for the same parameter.
        """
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
    """An upper bound on what any bins keep on one parameter, with the others fitted too.

    It is the log of the information in the best intervals of the parameter's efficient score.

    Parameters
    ----------
    scores
        Finite score vectors [N, P]: an array, a data frame or a `ScoreSample`.
    interest
        The one parameter, by name or by column.
    weights
        Each row's weight [N], zero or more. By default all are 1.
    n_bins
        The number of bins.
    config
        Settings of the search for intervals.
    execution
        Where passes over all rows run; see `ExecutionConfig`.

    Returns
    -------
    EfficientScoreBound
        The bound, and the intervals.

    Examples
    --------
    >>> import numpy as np
    >>> import surecut.binning as sq
    >>> scores = [[2, 1], [0, 1], [0, -1], [-2, -1]]
    >>> bound = sq.efficient_score_bound(scores, interest=0, n_bins=2)
    >>> round(float(np.exp(bound.upper_bound)), 3)
    4.0
    """
    sample = as_sample(scores, weights)
    columns = tuple(InterestSplit.of(interest, sample).interest)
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
