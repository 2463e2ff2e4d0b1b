"""A rule applied to a sample, and what it keeps there by its own criterion."""

from dataclasses import dataclass
from typing import Self

from surecut.binning.criteria import ProfiledDOptimality
from surecut.binning.information import InformationReport, Unbinned
from surecut.binning.profiling import VACUOUS_PROFILE, InterestSplit, ProfiledInformationReport
from surecut.binning.rule import Quantizer
from surecut.binning.solvers.cells import nearest_rows
from surecut.binning.transform import scaled_rank
from surecut.errors import RefusalError
from surecut.numerics.arrays import Indices


@dataclass(frozen=True, eq=False)
class Assessment:
    """`profiled` is absent unless the rule is profiled and its bins measure all the nuisance."""

    rule: Quantizer
    full: Unbinned
    labels: Indices
    report: InformationReport
    profiled: ProfiledInformationReport | None

    @classmethod
    def of(cls, rule: Quantizer, full: Unbinned, labels: Indices | None = None) -> Self:
        if labels is None:
            labels = nearest_rows(rule.planes, full.sample.scores)
        report, profiled = full.report(labels, rule.n_bins), None
        if (
            isinstance(rule.criterion, ProfiledDOptimality)
            and not full.transform.dropped_directions
        ):
            split = InterestSplit(*rule.criterion.split(None, rule.input_dim), rule.schema)
            if scaled_rank(split.nuisance_block(report.fisher_binned)) == len(split.nuisance):
                profiled = split.report(full.fisher, report.fisher_binned)
        return cls(rule, full, labels, report, profiled)

    @property
    def retention(self) -> float:
        if isinstance(self.rule.criterion, ProfiledDOptimality):
            return self.profiled.geometric_mean_retention if self.profiled else 0.0
        return self.report.geometric_mean_retention

    def require_profiled(self) -> None:
        if isinstance(self.rule.criterion, ProfiledDOptimality) and not self.retention:
            raise RefusalError(
                f"These {self.rule.n_bins} bins cannot tell the parameters of interest from the "
                "nuisance parameters, so no profiled information is left. Ask for more bins.",
                VACUOUS_PROFILE,
            )
