"""Everything that can be chosen when intervals are calibrated."""

from dataclasses import dataclass

from surecut.errors import ContractError
from surecut.parameters import SEED, Choice, Switch, share

COVERAGE = share(
    key="coverage", label="Coverage", default=0.9, low=0.5, high=0.995, step=0.005,
    help="How often an interval must hold the actual value.",
)  # fmt: skip
SIDE = Choice(
    key="side", label="Bounds", default="both",
    options={"both": "Lower and upper", "upper": "Upper only", "lower": "Lower only"},
    help="A single bound spends every miss on one side, so it lies nearer to the prediction.",
)  # fmt: skip
WIDTHS = Choice(
    key="widths", label="Widths", default="learned",
    options={"learned": "Follow the error", "constant": "The same for every row"},
    help="Learned widths are narrow where the model is good, and wide where it is not.",
)  # fmt: skip
STRICT = Switch(
    key="strict", label="Strict coverage",
    help="Reach the coverage with probability 1 - delta, not just on average over files.",
)  # fmt: skip
DELTA = share(
    key="delta", label="Chance of falling short", default=0.05, low=0.005, high=0.2, step=0.005,
    help="Strict coverage, and the true coverage's range, have a confidence of 1 minus this.",
    advanced=True,
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to promise. `minimum` and `maximum` bound the actual value; None asks the data."""

    coverage: float = COVERAGE.default
    side: str = SIDE.default
    widths: str = WIDTHS.default
    strict: bool = STRICT.default
    delta: float = DELTA.default
    seed: int = int(SEED.default)
    minimum: float | None = None
    maximum: float | None = None

    def __post_init__(self) -> None:
        for parameter in (COVERAGE, SIDE, WIDTHS, STRICT, DELTA, SEED):
            object.__setattr__(self, parameter.key, parameter.coerce(getattr(self, parameter.key)))
        low = -float("inf") if self.minimum is None else self.minimum
        high = float("inf") if self.maximum is None else self.maximum
        if not low < high:
            raise ContractError(
                f"minimum must be below maximum, but they are {low} and {high}.", setting="minimum"
            )

    @property
    def tail(self) -> float:
        """The quantile of the error that each bound aims at."""
        return (1 + self.coverage) / 2 if self.side == "both" else self.coverage
