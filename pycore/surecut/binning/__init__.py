"""A few hard bins that keep the Fisher information in score vectors.

`fit_quantizer` gives a rule for future scores, and `optimize_partition` labels a fixed sample.

The names follow the page on which ScoreQuant lists its 1.x interface. The released ScoreQuant 0.4.0
differs from that page: it keeps many of the names in submodules, and calls some settings otherwise.

To read the code, start at `fit`. It takes a `sample`, whitens it (`transform`), runs one of the
`solvers` for one of the `criteria`, and returns a `rule`. `information`, `profiling` and
`uncertainty` measure what bins keep. The subpackage `scorequant` puts the page's names on top.
"""

from surecut import __version__ as __version__
from surecut.binning.configs import (
    DExchangeConfig,
    ExecutionConfig,
    KMeansConfig,
    MahalanobisLloydConfig,
    ScalarDPConfig,
    SoftVoronoiConfig,
)
from surecut.binning.criteria import DOptimality, NormalizedTrace, ProfiledDOptimality
from surecut.binning.fitting.trace import OptimizationTrace
from surecut.binning.information import InformationReport
from surecut.binning.profiling import ProfiledInformationReport
from surecut.binning.provenance import RatioProvenance, ScoreProvenance
from surecut.binning.rule import Quantizer
from surecut.binning.sample import ScoreSample, ScoreSchema
from surecut.binning.scorequant.certificates import (
    CertificationConfig,
    EfficientScoreBound,
    PartitionCertificate,
    certify_partition,
    efficient_score_bound,
)
from surecut.binning.scorequant.partition import PartitionResult, optimize_partition
from surecut.binning.scorequant.plots import (
    plot_information,
    plot_optimization,
    plot_partition,
    plot_summary,
)
from surecut.binning.scorequant.providers import (
    CentralLogRatioScore,
    DensityRatioScore,
    LinearComponents,
    LinearComponentScore,
    ScoreFunction,
)
from surecut.binning.scorequant.quantizing import QuantizerResult, fit_quantizer
from surecut.binning.scorequant.ratios import (
    IntensityParameterization,
    MixtureParameterization,
    RatioClosureReport,
    mixture_scores_from_ratios,
    ratio_closure_report,
    ratios_from_posteriors,
    scores_from_components,
)
from surecut.binning.scorequant.reports import (
    binned_fisher_information,
    efficient_scores,
    fisher_information,
    fractional_fisher_information,
    information_report,
    profiled_information_report,
    retention_uncertainty,
)
from surecut.binning.scorequant.sources import (
    GaussLegendreConfig,
    IntegrationSource,
    ObservationSample,
    ScoreProvider,
)
from surecut.binning.scorequant.stability import (
    GeometryReport,
    ProfiledGeometryReport,
    StabilityReport,
    exchange_stability_report,
)
from surecut.binning.transform import FisherTransform
from surecut.binning.uncertainty import RetentionUncertainty
from surecut.errors import ContractError, RefusalError, SurecutError

ScoreQuantError = SurecutError

__all__ = [
    "CentralLogRatioScore",
    "CertificationConfig",
    "ContractError",
    "DExchangeConfig",
    "DOptimality",
    "DensityRatioScore",
    "EfficientScoreBound",
    "ExecutionConfig",
    "FisherTransform",
    "GaussLegendreConfig",
    "GeometryReport",
    "InformationReport",
    "IntegrationSource",
    "IntensityParameterization",
    "KMeansConfig",
    "LinearComponentScore",
    "LinearComponents",
    "MahalanobisLloydConfig",
    "MixtureParameterization",
    "NormalizedTrace",
    "ObservationSample",
    "OptimizationTrace",
    "PartitionCertificate",
    "PartitionResult",
    "ProfiledDOptimality",
    "ProfiledGeometryReport",
    "ProfiledInformationReport",
    "Quantizer",
    "QuantizerResult",
    "RatioClosureReport",
    "RatioProvenance",
    "RefusalError",
    "RetentionUncertainty",
    "ScalarDPConfig",
    "ScoreFunction",
    "ScoreProvenance",
    "ScoreProvider",
    "ScoreQuantError",
    "ScoreSample",
    "ScoreSchema",
    "SoftVoronoiConfig",
    "StabilityReport",
    "binned_fisher_information",
    "certify_partition",
    "efficient_score_bound",
    "efficient_scores",
    "exchange_stability_report",
    "fisher_information",
    "fit_quantizer",
    "fractional_fisher_information",
    "information_report",
    "mixture_scores_from_ratios",
    "optimize_partition",
    "plot_information",
    "plot_optimization",
    "plot_partition",
    "plot_summary",
    "profiled_information_report",
    "ratio_closure_report",
    "ratios_from_posteriors",
    "retention_uncertainty",
    "scores_from_components",
]
