"""Everything that can be chosen when a classifier is certified."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from surecut.errors import ContractError, listed
from surecut.parameters import SEED, Choice, Number, Switch, share
from surecut.stats.settings import ABSTENTION, DELTA, RISK

COVERAGE = share(
    "coverage",
    "Coverage",
    default=0.9,
    low=0.5,
    high=0.995,
    step=0.005,
    help="How often a label set must hold the true label.",
)
CALIBRATION = Choice(
    "calibration",
    "Calibration",
    default="temperature",
    options={
        "temperature": "Temperature",
        "platt": "Platt",
        "isotonic": "Isotonic",
        "none": "None",
    },
    help="How scores become honest probabilities. Only Platt and isotonic can change a prediction.",
)
SETS = Choice(
    "sets",
    "Label sets",
    default="lac",
    options={"lac": "Smallest (LAC)", "aps": "Adaptive (APS)", "raps": "Adaptive, short (RAPS)"},
    help="LAC gives the smallest sets. APS and RAPS cover hard inputs more evenly.",
)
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
    "randomised",
    "Randomise adaptive sets",
    default=True,
    advanced=True,
    help="Without it, APS and RAPS sets are larger but never lack the predicted label.",
)
ANSWER = share(
    "answer",
    "Plan to answer",
    default=0.8,
    low=0.05,
    high=0.99,
    step=0.01,
    help="The planner says how many labelled rows it takes to answer this share.",
    advanced=True,
)
CALIBRATE_SHARE = Number(
    "calibrate_share",
    "Rows that only calibrate",
    default=0,
    low=0,
    high=0.45,
    step=0.05,
    minimum=0,
    maximum=1,
    exclusive_maximum=True,
    advanced=True,
    help="The share of rows set aside to fit the calibrator. With 0, as few as it needs: none for "
    "one score, a tenth for a temperature, and otherwise a fifth.",
)
TEST_SHARE = Number(
    "test_share",
    "Rows that only test",
    default=0,
    low=0,
    high=0.5,
    step=0.05,
    minimum=0,
    maximum=1,
    exclusive_maximum=True,
    advanced=True,
    help="The share of rows set aside to measure the rule. With 0, the figures are cross-fitted.",
)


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
