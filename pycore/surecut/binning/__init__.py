"""A few hard bins that keep the Fisher information in score vectors.

`fit_quantizer` gives a rule for future scores, and `optimize_partition` labels a fixed sample.
The names and their meaning are ScoreQuant's, so its programs run after a change of import.
"""

from surecut import __version__ as __version__
from surecut.binning.certificates import (
    EfficientScoreBound,
    PartitionCertificate,
    certify_partition,
    efficient_score_bound,
)
from surecut.binning.configs import (
    CertificationConfig,
    DExchangeConfig,
    ExecutionConfig,
    GaussLegendreConfig,
    KMeansConfig,
    MahalanobisLloydConfig,
    ScalarDPConfig,
    SoftVoronoiConfig,
)
from surecut.binning.criteria import DOptimality, NormalizedTrace, ProfiledDOptimality
from surecut.binning.fit import QuantizerResult, fit_quantizer
from surecut.binning.information import (
    InformationReport,
    binned_fisher_information,
    fisher_information,
    fractional_fisher_information,
    information_report,
)
from surecut.binning.partition import PartitionResult, optimize_partition
from surecut.binning.plots import plot_information, plot_optimization, plot_partition, plot_summary
from surecut.binning.profiling import (
    ProfiledInformationReport,
    efficient_scores,
    profiled_information_report,
)
from surecut.binning.providers import (
    CentralLogRatioScore,
    DensityRatioScore,
    LinearComponents,
    LinearComponentScore,
    ScoreFunction,
)
from surecut.binning.quantizer import Quantizer
from surecut.binning.ratios import (
    IntensityParameterization,
    MixtureParameterization,
    RatioClosureReport,
    mixture_scores_from_ratios,
    ratio_closure_report,
    ratios_from_posteriors,
    scores_from_components,
)
from surecut.binning.schema import RatioProvenance, ScoreProvenance, ScoreSchema
from surecut.binning.sources import IntegrationSource, ObservationSample, ScoreProvider, ScoreSample
from surecut.binning.stability import (
    GeometryReport,
    ProfiledGeometryReport,
    StabilityReport,
    exchange_stability_report,
)
from surecut.binning.trace import OptimizationTrace
from surecut.binning.transform import FisherTransform
from surecut.binning.uncertainty import RetentionUncertainty, retention_uncertainty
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
