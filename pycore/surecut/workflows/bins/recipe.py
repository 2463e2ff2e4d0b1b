"""The settings of one fit, which the held-out check repeats on fewer rows."""

from typing import NamedTuple

from surecut.binning import (
    DExchangeConfig,
    DOptimality,
    ExecutionConfig,
    KMeansConfig,
    MahalanobisLloydConfig,
    NormalizedTrace,
    ProfiledDOptimality,
    ScalarDPConfig,
    ScoreSample,
    SoftVoronoiConfig,
)
from surecut.binning.criteria import Criterion
from surecut.binning.fit import Fit, fit_rule
from surecut.steps import Steps

CONFIGS = {
    "exchange": DExchangeConfig,
    "lloyd": MahalanobisLloydConfig,
    "kmeans": KMeansConfig,
    "soft": SoftVoronoiConfig,
    "scalar": ScalarDPConfig,
}


class Recipe(NamedTuple):
    """Plain values only, so that a stage can tell when nothing has changed."""

    n_bins: int
    interest: tuple[str, ...]
    by_trace: bool
    solver: str
    backend: str
    seed: int

    @property
    def criterion(self) -> Criterion:
        if self.interest:
            return ProfiledDOptimality(self.interest)
        return NormalizedTrace() if self.by_trace else DOptimality()

    def fit(self, sample: ScoreSample) -> Steps[Fit]:
        config = CONFIGS[self.solver](seed=self.seed) if self.solver in CONFIGS else None
        execution = ExecutionConfig(self.backend)
        return fit_rule(sample, self.n_bins, self.criterion, config, execution, seed=self.seed)
