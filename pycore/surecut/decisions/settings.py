"""What a decision on one score may promise."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from surecut.errors import ContractError
from surecut.parameters import share
from surecut.stats.settings import DELTA

Measure: TypeAlias = Literal["recall", "fpr", "precision"]

RECALL = share(
    "recall", "Recall", default=0.9, low=0.5, high=0.995, step=0.005,
    help="Find at least this share of one class. With a false-alarm rate or a precision too, a "
    "person gets the rows between the two cuts.",
    default_text="none, or 0.9 if the promise setting needs one",
)  # fmt: skip
FPR = share(
    "fpr", "False alarms", default=0.02, low=0.001, high=0.25, step=0.001,
    help="Flag one class, and at most this share of the other rows: the false-positive rate.",
    default_text="none, or 0.02 if the promise setting needs one",
)  # fmt: skip
PRECISION = share(
    "precision", "Precision", default=0.9, low=0.1, high=0.995, step=0.005,
    help="Flag one class, so that at least this share of the flags are right.",
    default_text="none, or 0.9 if the promise setting needs one",
)  # fmt: skip
TARGETS = {"recall": RECALL, "fpr": FPR, "precision": PRECISION}


@dataclass(frozen=True)
class Targets:
    """What to promise: one of three rates, or `recall` with one of the others, which is triage.

    Attributes
    ----------
    recall : float or None
        The least share of the positives that is not cleared.
    fpr : float or None
        The largest share of the negatives that is flagged.
    precision : float or None
        The least share of the flags that are positives.
    delta : float
        The chance that any of the promises is false.

    Examples
    --------
    >>> Targets(recall=0.75, fpr=0.01).limits
    {'recall': 0.25, 'fpr': 0.01}
    """

    recall: float | None = None
    fpr: float | None = None
    precision: float | None = None
    delta: float = DELTA.default

    def __post_init__(self) -> None:
        object.__setattr__(self, "delta", DELTA.coerce(self.delta))
        for measure, value in self.asked.items():
            object.__setattr__(self, measure, TARGETS[measure].coerce(value))
        if not self.asked:
            raise ContractError(
                "Give a recall, an fpr or a precision to promise.", setting="recall"
            )
        if self.fpr is not None and self.precision is not None:
            raise ContractError(
                "Both fpr and precision were given, and each sets the cut above which rows are "
                "flagged. Keep one of them, with or without a recall.",
                setting="precision",
            )

    @property
    def asked(self) -> dict[Measure, float]:
        """The rates that are promised, recall first."""
        given: dict[Measure, float | None]
        given = {"recall": self.recall, "fpr": self.fpr, "precision": self.precision}
        return {measure: value for measure, value in given.items() if value is not None}

    @property
    def limits(self) -> dict[Measure, float]:
        """Each promise as the share of the rows it is about that may break it."""
        return {m: value if m == "fpr" else round(1 - value, 15) for m, value in self.asked.items()}

    @property
    def level(self) -> float:
        """Each promise's share of `delta`."""
        return self.delta / len(self.asked)
