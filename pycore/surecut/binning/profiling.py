"""The information on the parameters of interest, once the nuisance parameters are fitted too."""

from dataclasses import dataclass

import numpy as np

from surecut.binning.criteria import Interest, ProfiledDOptimality
from surecut.binning.records import Record
from surecut.binning.sample import ScoreSample, ScoreSchema
from surecut.binning.transform import scaled_rank, unit_diagonal
from surecut.errors import ContractError
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul

VACUOUS_PROFILE = "CE-DS-MARGINS-RANK-VACUITY-001"


@dataclass(frozen=True, eq=False)
class ProfiledInformationReport(Record):
    """What bins keep on the parameters of interest, ψ, when the nuisance, ν, is fitted too.

    Attributes
    ----------
    interest, nuisance
        The columns of each.
    schur_unbinned, schur_binned
        X_ψψ − X_ψν·X_νν⁻¹·X_νψ, for the information X before and after binning.
    nuisance_unbinned, nuisance_binned
        X_νν for each.
    objective
        log det of `schur_binned`.
    logdet_retention, geometric_mean_retention
        log det of the share kept, and its geometric mean over the directions of interest.
    interest_rank, nuisance_rank
        The directions of each that the bins measure.
    """

    interest: tuple[int, ...]
    nuisance: tuple[int, ...]
    schur_unbinned: Floats
    schur_binned: Floats
    nuisance_unbinned: Floats
    nuisance_binned: Floats
    objective: float
    logdet_retention: float
    geometric_mean_retention: float
    interest_rank: int
    nuisance_rank: int
    schema: ScoreSchema | None = None

    _derived = ("interest_names", "nuisance_names")

    @property
    def interest_names(self) -> tuple[str, ...] | None:
        return self._names(self.interest)

    @property
    def nuisance_names(self) -> tuple[str, ...] | None:
        return self._names(self.nuisance)

    def describe(self) -> str:
        """Two lines that name the parameters of interest and the nuisance parameters."""
        interest = ", ".join(self.interest_names or map(str, self.interest))
        nuisance = ", ".join(self.nuisance_names or map(str, self.nuisance))
        return f"interest: {interest}\nnuisance: {nuisance}"

    def _names(self, columns: tuple[int, ...]) -> tuple[str, ...] | None:
        return tuple(self.schema.parameters[at] for at in columns) if self.schema else None


@dataclass(frozen=True)
class InterestSplit:
    """A split of the score columns into those of interest, ψ, and the nuisance, ν."""

    interest: list[int]
    nuisance: list[int]
    schema: ScoreSchema | None

    @classmethod
    def of(cls, interest: Interest, sample: ScoreSample) -> "InterestSplit":
        split = ProfiledDOptimality(interest).split(sample.schema, sample.dimension)
        return cls(*split, sample.schema)

    def nuisance_block(self, information: Floats) -> Floats:
        return information[np.ix_(self.nuisance, self.nuisance)]

    def projection(self, information: Floats) -> Floats:
        """[P, |ψ|]: takes a score to its part that the nuisance scores do not explain."""
        scaled, scales = unit_diagonal(information)
        coupling = scaled[np.ix_(self.nuisance, self.interest)]
        projection = np.eye(len(scaled))[:, self.interest]
        projection[self.nuisance] = -np.linalg.solve(self.nuisance_block(scaled), coupling)
        return projection / scales[:, None] * scales[self.interest]

    def schur(self, information: Floats) -> Floats:
        complement: Floats = matmul(information[self.interest], self.projection(information))
        return (complement + complement.T) / 2

    def log_det(self, information: Floats) -> float:
        return float(np.linalg.slogdet(self.schur(information))[1])

    def require_full_rank(self, fisher: Floats) -> None:
        if (rank := scaled_rank(fisher)) < len(fisher):
            raise ContractError(
                f"Profiling needs independent scores, but these {len(fisher)} columns have rank "
                f"{rank}. Remove the redundant ones."
            )

    def report(self, fisher: Floats, binned: Floats) -> ProfiledInformationReport:
        self.require_full_rank(fisher)
        nuisance_rank = scaled_rank(self.nuisance_block(binned))
        if nuisance_rank < len(self.nuisance):
            raise ContractError(
                f"These bins measure {nuisance_rank} of the {len(self.nuisance)} nuisance "
                "parameters, so the profiled information is undefined. Use more bins."
            )
        interest_rank = max(0, scaled_rank(binned) - nuisance_rank)
        objective = self.log_det(binned) if interest_rank == len(self.interest) else -np.inf
        retention = objective - self.log_det(fisher)
        return ProfiledInformationReport(
            interest=tuple(self.interest),
            nuisance=tuple(self.nuisance),
            schur_unbinned=self.schur(fisher),
            schur_binned=self.schur(binned),
            nuisance_unbinned=self.nuisance_block(fisher),
            nuisance_binned=self.nuisance_block(binned),
            objective=objective,
            logdet_retention=retention,
            geometric_mean_retention=float(np.exp(retention / len(self.interest))),
            interest_rank=interest_rank,
            nuisance_rank=nuisance_rank,
            schema=self.schema,
        )
