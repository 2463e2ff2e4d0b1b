"""Everything that can be chosen when a classifier is certified."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from surecut.errors import ContractError, listed
from surecut.parameters import SEED, Choice, Switch, share
from surecut.stats.settings import ABSTENTION, DELTA, RISK

COVERAGE = share(
    "coverage", "Coverage", 0.9, 0.5, 0.995, 0.005,
    "How often a label set must hold the true label.",
)  # fmt: skip
CALIBRATION = Choice(
    "calibration", "Calibration", "temperature",
    {"temperature": "Temperature", "platt": "Platt", "isotonic": "Isotonic", "none": "None"},
    "How scores become honest probabilities. Only Platt and isotonic can change a prediction.",
)  # fmt: skip
SETS = Choice(
    "sets", "Label sets", "lac",
    {"lac": "Smallest (LAC)", "aps": "Adaptive (APS)", "raps": "Adaptive, short (RAPS)"},
    "LAC gives the smallest sets. APS and RAPS cover hard inputs more evenly.",
)  # fmt: skip
PER_CLASS = Switch(
    "per_class", "Cover every class",
    help="Give each class its own cut-off (Mondrian), so that each one reaches the coverage.",
)  # fmt: skip
PER_CLASS_RISK = Switch(
    "per_class_risk", "Certify every class", advanced=True,
    help="Give each predicted class its own threshold, so that each has a precision of 1 - risk.",
)  # fmt: skip
STRICT = Switch(
    "strict", "Strict coverage", advanced=True,
    help="Reach the coverage with probability 1 - delta, not just on average over splits.",
)  # fmt: skip
RANDOMISED = Switch(
    "randomised", "Randomise adaptive sets", True, advanced=True,
    help="Without it, APS and RAPS sets are larger but never lack the predicted label.",
)  # fmt: skip
ANSWER = share(
    "answer", "Plan to answer", 0.8, 0.05, 0.99, 0.01,
    "The planner says how many labelled rows it takes to answer this share.", advanced=True,
)  # fmt: skip
CALIBRATE_SHARE = share(
    "calibrate_share", "Rows that calibrate", 0.2, 0.05, 0.45, 0.05,
    "The share of rows that fits the calibrator.", advanced=True,
)  # fmt: skip
TEST_SHARE = share(
    "test_share", "Rows that test", 0.2, 0.05, 0.5, 0.05,
    "The share of rows kept for the honest test. The rest certify.", advanced=True,
)  # fmt: skip


@dataclass(frozen=True)
class Settings:
    """What to promise and how. Each field is described by the parameter of the same key."""

    risk: float = RISK.default
    coverage: float = COVERAGE.default
    calibration: str = CALIBRATION.default
    sets: str = SETS.default
    per_class: bool = PER_CLASS.default
    per_class_risk: bool = PER_CLASS_RISK.default
    strict: bool = STRICT.default
    randomised: bool = RANDOMISED.default
    abstention: str = ABSTENTION.default
    delta: float = DELTA.default
    answer: float = ANSWER.default
    seed: int = int(SEED.default)

    def __post_init__(self) -> None:
        for parameter in PARAMETERS:
            object.__setattr__(self, parameter.key, parameter.coerce(getattr(self, parameter.key)))

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if unknown := sorted(set(given) - set(known)):
            raise ContractError(
                f"There is no setting {listed(unknown)}. Choose from {listed(known, most=20)}."
            )
        return cls(**given)


PARAMETERS = (
    RISK, COVERAGE, CALIBRATION, SETS, PER_CLASS, PER_CLASS_RISK, STRICT, RANDOMISED, ABSTENTION,
    DELTA, ANSWER, SEED,
)  # fmt: skip
