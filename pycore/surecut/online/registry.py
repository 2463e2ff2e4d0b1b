"""Every calibration method: its source, its parameters, and the promise that it can prove."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, TypeAlias

from surecut.errors import ContractError, listed
from surecut.online.methods import (
    auto,
    auto_v1,
    bayesian,
    detector,
    experts,
    extremes,
    rolling,
    saocp,
    trackers,
    weighted,
)
from surecut.online.methods.method import Method
from surecut.parameters import Choice, Number, share

CalibratorParameter: TypeAlias = Number
Coverage: TypeAlias = Literal["exchangeable", "long_run", "none"]

NO_PROMISE = "Nothing is proved about the miss rate: check it on your own stream."


@dataclass(frozen=True)
class CalibratorSpec:
    """A calibration method, as listed in `CALIBRATORS`.

    `factory` is its class, whose docstring gives the formula, and `parameters` are the keywords
    that it takes. `coverage` names its promise, and `condition` says it in full:

    - "exchangeable": a score that is exchangeable with the window's exceeds the threshold with
      probability at most alpha.
    - "long_run": the share of scores above their thresholds tends to alpha. That counts every
      exceedance, so it is not a false-alarm rate on normal scores alone.
    - "none": calibrated only in practice.

    Examples
    --------
    >>> spec = CALIBRATORS["aci"]
    >>> spec.coverage, spec.defaults()
    ('long_run', {'gamma': 0.01})
    """

    id: str
    name: str
    reference: str
    summary: str
    family: Literal["conformal", "bayesian", "extreme_value"]
    coverage: Coverage
    parameters: tuple[CalibratorParameter, ...]
    factory: type[Method]
    condition: str = NO_PROMISE

    def defaults(self) -> dict[str, float]:
        """Every parameter at its default."""
        return self.resolve({})

    def resolve(self, params: Mapping[str, object]) -> dict[str, float]:
        """The defaults overridden by `params`, each validated. `lambda_` stands for `lambda`."""
        given = {"lambda" if key == "lambda_" else key: value for key, value in params.items()}
        known = {parameter.key: parameter for parameter in self.parameters}
        if unknown := [key for key in given if key not in known]:
            raise ContractError(
                f"The method {self.id!r} has no parameter {listed(unknown)}. "
                f"It takes {listed(known) or 'none'}."
            )
        return {key: item.coerce(given.get(key, item.default)) for key, item in known.items()}


def _fading(key: str, label: str, default: float) -> Number:
    help = "Nearer 1, old scores fade more slowly."
    return share(key, label, default=default, low=0.8, high=0.9999, step=0.0001, help=help)


GAMMA = Number(
    "gamma",
    "Step",
    default=0.01,
    low=0.001,
    high=0.2,
    step=0.001,
    minimum=0,
    exclusive_minimum=True,
    help="How far each miss or cover moves the quantile level.",
)
LR = Number(
    "lr",
    "Learning rate",
    default=0.05,
    low=0.001,
    high=0.5,
    step=0.001,
    minimum=0,
    exclusive_minimum=True,
    help="How far each miss or cover moves the threshold, in ranges of the window.",
)
INTERVAL = Number(
    "interval",
    "Interval",
    default=100,
    low=10,
    high=1000,
    step=10,
    minimum=1,
    help="The number of steps over which the best expert should be matched.",
)
KI = Number(
    "ki",
    "Integrator gain",
    default=0.5,
    low=0,
    high=5,
    step=0.05,
    minimum=0,
    help="How hard an accumulated excess of misses pushes the threshold.",
)
STEEPNESS = Number(
    "c",
    "Steepness",
    default=1,
    low=0.05,
    high=50,
    step=0.05,
    minimum=0,
    exclusive_minimum=True,
    help="The larger it is, the more only near misses nudge the threshold.",
)
DEAD_ZONE = Number(
    "h",
    "Dead zone",
    default=0,
    low=0,
    high=1,
    step=0.01,
    minimum=0,
    help="Errors under this share of the window's range give no nudge.",
)
LIFETIME = Number(
    "g",
    "Expert lifetime",
    default=8,
    low=1,
    high=64,
    step=1,
    minimum=1,
    maximum=4096,
    integer=True,
    help="Multiplies how long each expert lives.",
)
RUN_LENGTH = Number(
    "lambda",
    "Expected run length",
    default=250,
    low=10,
    high=5000,
    step=10,
    minimum=1,
    help="The expected number of steps between changes.",
)
LEVEL = share(
    "level",
    "Peak level",
    default=0.98,
    low=0.8,
    high=0.999,
    step=0.001,
    help="Scores above this quantile of the window are the peaks that the tail is fitted to.",
)
DEPTH = Number(
    "depth",
    "Drift depth",
    default=10,
    low=1,
    high=200,
    step=1,
    minimum=1,
    maximum=100_000,
    integer=True,
    help="How many recent scores give the local mean.",
)

_EXCHANGEABLE = (
    "A score misses with probability at most the target, provided that it is exchangeable with "
    "the recent scores. A trend, a cycle or a change of regime voids this."
)
_ANY_SCORES = (
    "The miss rate tends to the target for any scores whatever, provided that feedback is not "
    "delayed without bound. The price is that a threshold may be infinite."
)
_STANDARDISED = (
    "The miss rate tends to the target, provided that feedback is not delayed without bound and "
    "that scores stay within some fixed number of the window's ranges from the window."
)
_BOUNDED = (
    "In the long run the miss rate is at most the target, for any bounded scores, provided that "
    "feedback is not delayed without bound. It is the target unless scores keep to their floor. "
    "Thresholds are finite once nine scores have arrived."
)

# fmt: off
_SPECS = (
    CalibratorSpec(
        "auto", "Auto", "Surecut",
        "Forecasts the next quantile from levels, spikes and cycles, and repays excess misses.",
        "conformal", "long_run", (), auto.Auto, _BOUNDED),
    CalibratorSpec(
        "split", "Rolling split CP", "Vovk, Gammerman and Shafer, 2005",
        "The conformal quantile of the window.",
        "conformal", "exchangeable", (), rolling.Split, _EXCHANGEABLE),
    CalibratorSpec(
        "aci", "ACI", "Gibbs and Candès, 2021",
        "The window's quantile, at a level that rises after a miss and falls after a cover.",
        "conformal", "long_run", (GAMMA,), rolling.ACI, _ANY_SCORES),
    CalibratorSpec(
        "dtaci", "DtACI", "Gibbs and Candès, 2024",
        "Averages the levels of eight ACI experts with different steps.",
        "conformal", "none", (INTERVAL,), experts.DtACI),
    CalibratorSpec(
        "agaci", "AgACI", "Zaffran, Féron, Goude, Josse and Dieuleveut, 2022",
        "Averages the thresholds of eight ACI experts by Bernstein online aggregation.",
        "conformal", "none", (), experts.AgACI),
    CalibratorSpec(
        "qt", "Quantile tracker", "Angelopoulos, Candès and Tibshirani, 2023",
        "Steps a standardised threshold up after a miss and down after a cover.",
        "conformal", "long_run", (LR,), trackers.QuantileTracker, _STANDARDISED),
    CalibratorSpec(
        "pid", "Conformal PID", "Angelopoulos, Candès and Tibshirani, 2023",
        "The quantile tracker, with an integrator of its errors and a forecast of the score.",
        "conformal", "long_run", (LR, KI), trackers.ConformalPID, _ANY_SCORES),
    CalibratorSpec(
        "nexcp", "NexCP", "Barber, Candès, Ramdas and Tibshirani, 2023",
        "A conformal quantile in which older scores count for less.",
        "conformal", "exchangeable", (_fading("rho", "Weight decay", 0.99),), weighted.NexCP,
        _EXCHANGEABLE),
    CalibratorSpec(
        "eci", "ECI", "Wu, Hu, Bao, Xia and Zou, 2025",
        "The quantile tracker, nudged by how far the last threshold was off.",
        "conformal", "none", (LR, STEEPNESS, DEAD_ZONE), trackers.ECI),
    CalibratorSpec(
        "sfogd", "SF-OGD", "Orabona and Pál, 2016; Bhatnagar, Wang, Xiong and Bai, 2023",
        "A quantile tracker whose step shrinks by itself.",
        "conformal", "long_run", (), trackers.ScaleFreeOGD, _STANDARDISED),
    CalibratorSpec(
        "saocp", "SAOCP", "Bhatnagar, Wang, Xiong and Bai, 2023",
        "Weighs short-lived trackers by coin betting, to adapt on every time scale.",
        "conformal", "none", (LIFETIME,), saocp.SAOCP),
    CalibratorSpec(
        "belief", "Bayesian belief CP", "Zhang, Lu and Yang, 2024",
        "The quantile of discounted scores mixed with a uniform prior.",
        "bayesian", "none", (_fading("beta", "Belief discount", 0.99),), weighted.Belief),
    CalibratorSpec(
        "bocpd_aci", "BOCPD + ACI", "Adams and MacKay, 2007; Gibbs and Candès, 2021",
        "A changepoint model's forecast, read at ACI's level.",
        "bayesian", "long_run", (RUN_LENGTH, GAMMA), bayesian.BOCPDWithACI, _ANY_SCORES),
    CalibratorSpec(
        "cpcp", "Changepoint CP", "Barber and others, 2023; Adams and MacKay, 2007",
        "A conformal quantile of the scores since the last likely change.",
        "bayesian", "none", (RUN_LENGTH,), weighted.ChangepointCP),
    CalibratorSpec(
        "bocpd", "BOCPD", "Adams and MacKay, 2007",
        "The quantile of a Bayesian changepoint model's forecast.",
        "bayesian", "none", (RUN_LENGTH,), bayesian.BOCPD),
    CalibratorSpec(
        "nig", "Discounted Bayes", "West and Harrison, 1997",
        "The quantile of a normal model that slowly forgets.",
        "bayesian", "none", (_fading("delta", "Evidence discount", 0.98),),
        bayesian.DiscountedBayes),
    CalibratorSpec(
        "spot", "SPOT", "Siffer, Fouque, Termier and Largouët, 2017",
        "Fits a Pareto tail to the window's peaks, for miss rates too small to count.",
        "extreme_value", "none", (LEVEL,), extremes.SPOT),
    CalibratorSpec(
        "dspot", "DSPOT", "Siffer, Fouque, Termier and Largouët, 2017",
        "SPOT on the distance from a moving average.",
        "extreme_value", "none", (LEVEL, DEPTH), extremes.DSPOT),
)
DETECTOR = CalibratorSpec(
    "detector", "Detector", "Surecut",
    "Flags scores, and short runs of them, that break a record which anomalies hardly raise.",
    "extreme_value", "none", (), detector.Detector)
AUTO_V1 = CalibratorSpec(
    "auto_v1", "Auto, first version", "Surecut",
    "What a checkpoint of format version 1 calls auto: one regression, with no floor.",
    "conformal", "long_run", (), auto_v1.AutoV1, _BOUNDED)
# fmt: on

CALIBRATORS: Mapping[str, CalibratorSpec] = MappingProxyType({spec.id: spec for spec in _SPECS})
# These two can be run, but are neither offered nor ranked beside the others.
RUNNABLE = {**CALIBRATORS, DETECTOR.id: DETECTOR, AUTO_V1.id: AUTO_V1}

METHOD = Choice(
    "method",
    "Method",
    default="auto",
    options={spec.id: spec.name for spec in _SPECS},
    help="How the threshold follows the stream. Auto needs no tuning.",
)
