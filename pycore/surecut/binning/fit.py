"""The fit, from weighted scores to a rule that bins any future score. Start reading here."""

from dataclasses import dataclass

from surecut.binning.cautions import cautions
from surecut.binning.checks import bin_count
from surecut.binning.configs import (
    DExchangeConfig,
    ExecutionConfig,
    KMeansConfig,
    MahalanobisLloydConfig,
    ScalarDPConfig,
    SoftVoronoiConfig,
    SolverConfig,
    as_execution,
)
from surecut.binning.criteria import (
    Criterion,
    DOptimality,
    NormalizedTrace,
    ProfiledDOptimality,
    resolved,
)
from surecut.binning.fitting.assessment import Assessment
from surecut.binning.fitting.problem import Problem
from surecut.binning.fitting.profiled_rule import best_profiled_rule
from surecut.binning.fitting.solutions import Solution, Task
from surecut.binning.fitting.trace import OptimizationTrace
from surecut.binning.information import Unbinned
from surecut.binning.rule import Quantizer
from surecut.binning.sample import ScoreSample
from surecut.errors import ContractError, listed, quoted
from surecut.steps import Steps

CRITERIA_OF: dict[type[SolverConfig], tuple[type[Criterion], ...]] = {
    DExchangeConfig: (DOptimality,),
    MahalanobisLloydConfig: (DOptimality,),
    KMeansConfig: (NormalizedTrace,),
    SoftVoronoiConfig: (DOptimality, ProfiledDOptimality),
    ScalarDPConfig: (DOptimality,),
}


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted rule, what it keeps on its own rows, and how the solver reached it.

    `soft_retention` is what the soft cells kept before they were hardened, if the solver had any.
    """

    rule: Quantizer
    train: Assessment
    config: SolverConfig
    trace: OptimizationTrace
    soft_retention: float | None
    warnings: tuple[str, ...]


def fit_rule(
    sample: ScoreSample,
    n_bins: int,
    criterion: Criterion | None = None,
    config: SolverConfig | None = None,
    execution: ExecutionConfig | None = None,
    *,
    seed: int = 0,
) -> Steps[Fit]:
    """Whiten the scores, merge equal rows, run a solver, and assess its nearest-centre rule.

    `seed` is for the solver that is chosen when there is no `config`.
    """
    n_bins, execution = bin_count(n_bins), as_execution(execution)
    criterion = resolved(criterion, sample.schema, sample.dimension)
    if config is not None:
        _require_pair(config, criterion)
    full = Unbinned.of(sample, config.rank_rtol if config else None)
    merge = getattr(config, "collapse_duplicates", None) is not False
    task = Task(Problem.of(full, merge=merge), n_bins, criterion, execution)
    (transform, metric, trace, soft_retention), config = yield from _solved(task, config, seed)

    rule = Quantizer(
        transform, trace.centers[-1], metric, sample.schema, sample.provenance, criterion, execution
    )
    train = Assessment.of(rule, full, task.problem.ruled(rule.planes))
    train.require_profiled()
    return Fit(rule, train, config, trace, soft_retention, cautions(task.problem, train.report))


def _solved(
    task: Task, config: SolverConfig | None, seed: int
) -> Steps[tuple[Solution, SolverConfig]]:
    if config is None:
        if isinstance(task.criterion, ProfiledDOptimality):
            return (yield from best_profiled_rule(task, seed))
        if isinstance(task.criterion, NormalizedTrace):
            config = KMeansConfig(seed=seed)
        else:
            config = (ScalarDPConfig if task.problem.atoms.rank == 1 else DExchangeConfig)(
                seed=seed
            )
    return (yield from task.solve(config)), config


def _require_pair(config: SolverConfig, criterion: Criterion) -> None:
    if type(config) not in CRITERIA_OF:
        raise ContractError(
            f"config must be one of {listed(kind.__name__ for kind in CRITERIA_OF)}, "
            f"but it is {quoted(config)}."
        )
    if not isinstance(criterion, supported := CRITERIA_OF[type(config)]):
        raise ContractError(
            f"{type(config).__name__} fits {' or '.join(kind.__name__ for kind in supported)}, not "
            f"{type(criterion).__name__}. Change the criterion, or leave config unset."
        )
