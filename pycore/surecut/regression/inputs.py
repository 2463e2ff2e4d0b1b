"""What is known about each row before its actual value is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from surecut.numerics.arrays import Floats, Indices

# Stands for a blank feature: it sorts below every number, and unlike NaN it equals itself.
BLANK = -np.inf
# Beyond this, squares and sums overflow.
LARGEST_VALUE = 1e100


def feature_values(values: Floats) -> Floats:
    """Numbers as `Inputs.features` holds them."""
    if values.min(initial=0) >= -LARGEST_VALUE and values.max(initial=0) <= LARGEST_VALUE:
        return values
    return np.where(np.isfinite(values), values.clip(-LARGEST_VALUE, LARGEST_VALUE), BLANK)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A model's output for some rows, with whatever else may tell how large its error is.

    `features` is [columns, rows], with `BLANK` where a value is missing. A column that is marked
    `categorical` holds codes. `spread` is the model's own standard deviation, or half the distance
    between its own quantiles, and `lean` is how far their midpoint lies above the prediction.
    """

    prediction: Floats
    features: Floats
    categorical: tuple[bool, ...] = ()
    spread: Floats | None = None
    lean: Floats | None = None

    def __len__(self) -> int:
        return len(self.prediction)

    def with_std(self, std: Floats) -> Self:
        return replace(self, spread=std)

    def with_quantiles(self, lower: Floats, upper: Floats) -> Self:
        """Quantiles that cross are swapped."""
        lean = (lower + upper) / 2 - self.prediction
        return replace(self, spread=np.abs(upper - lower) / 2, lean=lean)

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(
            self.prediction[rows],
            self.features[:, rows] if isinstance(rows, slice) else self.features.take(rows, 1),
            self.categorical,
            None if self.spread is None else self.spread[rows],
            None if self.lean is None else self.lean[rows],
        )

    def covariates(self) -> Floats:
        """[columns, rows]: the prediction, the model's own spread if it has one, the features."""
        own = [] if self.spread is None else [self.spread[None]]
        return np.concatenate([self.prediction[None], *own, self.features])

    @property
    def n_outputs(self) -> int:
        """How many of the covariates come from the model."""
        return 1 + (self.spread is not None)
