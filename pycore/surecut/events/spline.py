"""What one score says of an event's class: a logistic regression on a linear spline of it.

It smooths the labelled events, so that edges are placed by their trend and not by their noise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surecut.events.crossfit import Classified
from surecut.events.labelled import Events
from surecut.events.templates import effective_events
from surecut.models import Examples, LinearModel
from surecut.models.logistic import fit_logistic
from surecut.numerics.arrays import Floats
from surecut.numerics.tails import normal_cdf
from surecut.steps import Steps

NORMAL_SCORES = np.linspace(-4, 4, 81)
# Each choice of knots holds the one before. They are normal scores.
KNOTS = np.array([0, -1.2, 1.2, -0.6, 0.6, -2, 2, -0.3, 0.3, -0.9, 0.9, -1.6, 1.6])
KNOT_COUNTS = (0, 1, 3, 7, 13)
PENALTY = 0.05


@dataclass(frozen=True, eq=False)
class ScoreSpline:
    """`quantiles` of the score, with the classes balanced, lie at the normal scores `places`."""

    quantiles: Floats
    places: Floats
    model: LinearModel

    @classmethod
    def fit(cls, score: Floats, events: Events) -> Steps[Self]:
        """The number of knots is chosen by the Bayesian information criterion."""
        weights, n_classes = events.balanced_weights(), len(events.classes)
        levels = normal_cdf(NORMAL_SCORES)
        found = np.quantile(score, levels, weights=weights, method="inverted_cdf")
        quantiles, which = np.unique(found, return_inverse=True)
        places = np.bincount(which, NORMAL_SCORES) / np.bincount(which)
        basis = _basis(score, quantiles, places)
        size = float(effective_events(weights.sum(), weights @ weights))
        models, costs = [], []
        for count in KNOT_COUNTS:
            examples = Examples.of(basis[:, : count + 1], events.labels, n_classes, weights)
            models.append((yield from fit_logistic(examples, PENALTY, tolerance=1e-6)))
            right = models[-1].probabilities(examples.features)[
                np.arange(len(score)), events.labels
            ]
            loss = -np.average(np.log(right + 1e-300), weights=weights)
            costs.append(2 * size * loss + count * (n_classes - 1) * np.log(size))
        return cls(quantiles, places, models[int(np.argmin(costs))])

    def classify(self, score: Floats) -> Classified:
        basis = _basis(score, self.quantiles, self.places)
        return Classified(
            basis, self.model.probabilities(basis[:, : len(self.model.weights)]), score
        )


def _basis(score: Floats, quantiles: Floats, places: Floats) -> Floats:
    """The normal score, then a hinge at each knot that opens away from the middle."""
    normal = np.interp(score, quantiles, places)[:, None]
    return np.hstack([normal, np.maximum((normal - KNOTS) * np.where(KNOTS < 0, -1, 1), 0)])
