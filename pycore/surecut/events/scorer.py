"""From a classifier's view of an event to the event's score for every parameter of the fit."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surecut.events.calibration import Calibration
from surecut.events.crossfit import Classified
from surecut.events.labelling import Events
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.rulefile import Archive

# In rows' worth of evidence that a variation does not depend on a feature.
RIDGE = 10.0


class Scores(NamedTuple):
    """`values` [rows, parameters] is ∂ log λ/∂θ for the multipliers, then the variations.

    `intensity` is λ relative to the mixture in which every class has a total weight of 1. Rows
    reweighted by it follow λ, and rows of one class then help to predict the yield of another.
    """

    values: Floats
    intensity: Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """`yields` [classes] are the expected totals.

    `responses` [regressors, classes, variations] give the relative change of an event's weight
    under each variation, as a linear function of its features and posteriors.
    """

    calibration: Calibration
    yields: Floats
    responses: Floats

    @classmethod
    def fit(
        cls, classified: Classified, events: Events, calibration: Calibration, yields: Floats
    ) -> Self:
        regressors = _regressors(classified, calibration.posteriors(classified.probabilities))
        slopes = (events.varied[:, 0::2] - events.varied[:, 1::2]) / 2
        responses = np.zeros((regressors.shape[1], len(yields), slopes.shape[1]))
        for label in range(len(yields)) if slopes.size else ():
            rows = events.labels == label
            responses[:, label] = _response(regressors[rows], events.weights[rows], slopes[rows])
        return cls(calibration, yields, responses)

    @property
    def n_parameters(self) -> int:
        return sum(self.responses.shape[1:])

    def scores(self, classified: Classified) -> Scores:
        posteriors = self.calibration.posteriors(classified.probabilities)
        intensity = posteriors @ self.yields
        shares = posteriors * self.yields / intensity[:, None]
        if not self.responses.size:
            return Scores(shares, intensity)
        flat = self.responses.reshape(len(self.responses), -1)
        by_class = matmul(_regressors(classified, posteriors), flat).reshape(*shares.shape, -1)
        return Scores(np.hstack([shares, np.einsum("nc,ncj->nj", shares, by_class)]), intensity)

    def pack(self) -> Archive:
        archive = Archive("scorer", {}, {"yields": self.yields, "responses": self.responses})
        return archive.with_parts(calibration=self.calibration.pack())

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        yields = archive.floats("yields", n_classes)
        if (yields <= 0).any():
            raise archive.damaged("a class has no positive yield")
        responses = archive.floats("responses", 1 + width + n_classes, n_classes, None)
        return cls(Calibration.unpack(archive.part("calibration"), n_classes), yields, responses)


def _regressors(classified: Classified, posteriors: Floats) -> Floats:
    return np.column_stack([np.ones(len(posteriors)), classified.features, posteriors])


def _response(regressors: Floats, weights: Floats, slopes: Floats) -> Floats:
    """Ridge regression of slopes/weights, weighted by |weights|. The intercept is not shrunk."""
    sizes = np.abs(weights)
    gram = matmul(regressors.T * (sizes / sizes.mean()), regressors)
    moments = matmul(regressors.T, slopes * (np.sign(weights) / sizes.mean())[:, None])
    penalties = RIDGE * (np.arange(len(gram)) > 0)
    return np.linalg.solve(gram + np.diag(penalties), moments).astype(np.float64)
