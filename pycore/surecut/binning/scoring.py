"""A rule applied to a sample, and what it keeps there by its own criterion."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surecut.binning.criteria import ProfiledDOptimality
from surecut.binning.information import InformationReport, Unbinned
from surecut.binning.profiling import VACUOUS_PROFILE, Profile, ProfiledInformationReport
from surecut.binning.quantizer import Quantizer
from surecut.binning.solvers.cells import nearest_rows
from surecut.binning.trace import OptimizationTrace
from surecut.binning.transform import scaled_rank
from surecut.errors import RefusalError
from surecut.numerics.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Scored:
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
            profile = Profile(*rule.criterion.split(None, rule.input_dim), rule.schema)
            if scaled_rank(profile.nuisance_block(report.fisher_binned)) == len(profile.nuisance):
                profiled = profile.report(full.fisher, report.fisher_binned)
        return cls(rule, full, labels, report, profiled)

    @property
    def retention(self) -> float:
        if isinstance(self.rule.criterion, ProfiledDOptimality):
            return self.profiled.geometric_mean_retention if self.profiled else 0.0
        return self.report.geometric_mean_retention

    def require_profiled(self) -> ProfiledInformationReport | None:
        if isinstance(self.rule.criterion, ProfiledDOptimality) and not self.retention:
            raise RefusalError(
                f"These {self.rule.n_bins} bins cannot tell the parameters of interest from the "
                "nuisance parameters, so no profiled information is left. Ask for more bins.",
                VACUOUS_PROFILE,
            )
        return self.profiled


def hard_retentions(final: Scored, trace: OptimizationTrace, diagnostics: str) -> Floats:
    """The retention at the steps that `diagnostics` asks for, and NaN at the others."""
    count = len(trace.steps)
    if (trace.centers == trace.centers[-1]).all() and final.rule.metric is not None:
        return np.full(count, final.retention)
    retentions = np.append(np.full(count - 1, np.nan), final.retention)
    for step in range({"final": 0, "endpoints": min(1, count - 1), "full": count - 1}[diagnostics]):
        earlier = replace(final.rule, centers=trace.centers[step])
        retentions[step] = Scored.of(earlier, final.full).retention
    return retentions
