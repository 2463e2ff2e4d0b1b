"""From a classifier's view of an event to the event's score for every parameter of the fit."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from surecut.events.calibration import Calibration
from surecut.events.crossfit import Classified
from surecut.events.labelled import Events
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.rulefile import Archive

# In rows' worth of evidence that a variation does not depend on a feature.
RIDGE = 10.0
# Features are standardised. A few far out must not decide the coefficient of a square.
LARGEST_SQUARE = 9.0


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

    `responses` [regressors, classes, variations] give the relative change of a class's density
    under each variation, as a linear function of the features and posteriors and, if `quadratic`,
    of the features' squares.
    """

    calibration: Calibration
    yields: Floats
    responses: Floats
    quadratic: bool = False

    def with_responses(self, classified: Classified, events: Events, shifts: Floats) -> Self:
        """Least-squares density ratios (Kanamori, Hido and Sugiyama, 2009), class by class.

        `shifts` [regressors, classes, shifted variations] say how far each shifted sample moves
        the weighted sums of the regressors, as a share of the class's yield.
        """
        regressors = self.regressors(classified)
        slopes = (events.varied[:, 0::2] - events.varied[:, 1::2]) / 2
        responses = [
            _response(regressors[rows], events.weights[rows], slopes[rows], shifts[:, label])
            for label in range(len(self.yields))
            for rows in [events.labels == label]
        ]
        return replace(self, responses=np.stack(responses, axis=1))

    def regressors(self, classified: Classified, posteriors: Floats | None = None) -> Floats:
        if posteriors is None:
            posteriors = self.calibration.posteriors(classified.probabilities)
        features = classified.features
        squares = [np.minimum(features**2, LARGEST_SQUARE)] if self.quadratic else []
        return np.column_stack([np.ones(len(features)), features, posteriors, *squares])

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
        by_class = matmul(self.regressors(classified, posteriors), flat).reshape(*shares.shape, -1)
        return Scores(np.hstack([shares, np.einsum("nc,ncj->nj", shares, by_class)]), intensity)

    def pack(self) -> Archive:
        manifest = {"quadratic": True} if self.quadratic else {}
        archive = Archive("scorer", manifest, {"yields": self.yields, "responses": self.responses})
        return archive.with_parts(calibration=self.calibration.pack())

    @classmethod
    def unpack(cls, archive: Archive, width: int, n_classes: int) -> Self:
        yields = archive.floats("yields", n_classes)
        if (yields <= 0).any():
            raise archive.damaged("a class has no positive yield")
        quadratic = bool(archive.manifest.get("quadratic"))
        size = 1 + width * (1 + quadratic) + n_classes
        calibration = Calibration.unpack(archive.part("calibration"), n_classes)
        return cls(
            calibration, yields, archive.floats("responses", size, n_classes, None), quadratic
        )


def _response(regressors: Floats, weights: Floats, slopes: Floats, shifts: Floats) -> Floats:
    """Ridge regression of slopes/weights, weighted by |weights|. The intercept is not shrunk."""
    if not slopes.size and not shifts.size:
        return shifts
    sizes = np.abs(weights)
    gram = matmul(regressors.T * (sizes / sizes.mean()), regressors)
    moments = matmul(regressors.T, slopes * (np.sign(weights) / sizes.mean())[:, None])
    penalties = RIDGE * (np.arange(len(gram)) > 0)
    targets = np.hstack([moments, shifts * len(weights)])
    return np.linalg.solve(gram + np.diag(penalties), targets).astype(np.float64)
