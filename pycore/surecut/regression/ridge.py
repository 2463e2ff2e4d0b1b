"""Ridge regression on a basis, in which the data set each covariate's penalty."""

import numpy as np

from surecut.numerics.arrays import Floats, Indices
from surecut.numerics.backend import matmul

# A covariate is used once its signal is this many times what noise alone would give.
OUTPUT_GATE = 1.0
FEATURE_GATE = 1.5
# The moments see mostly the broad trend; a wider prior leaves room for bends at the ends.
PRIOR_WIDENING = 2.5


class AdaptiveRidge:
    """Regresses one response after another on the same terms, sharing their Gram matrix.

    The coefficients of covariate j have the prior N(0, τⱼ²); on ramps that is a random walk.
    With centred terms X, G = XXᵀ, g = Xr and noise σ², E|gⱼ|² = σ² tr Gⱼⱼ + τⱼ² |Gⱼⱼ|², which
    gives τⱼ² by the method of moments. A covariate below its gate gets no coefficients. The
    model's outputs go first, so that a feature counts only for what it adds to them.
    """

    def __init__(self, terms: Floats, columns: Indices, n_outputs: int) -> None:
        self.means = terms.mean(axis=1)
        self.terms = terms - self.means[:, None]
        self.gram = matmul(self.terms, self.terms.T)
        self.same = (columns[:, None] == columns).astype(np.float64)
        self.trace = self.same @ self.gram.diagonal()
        self.square = self.same @ (self.gram**2 * self.same).sum(axis=1) + 1e-12
        self.is_output = columns < n_outputs
        self.has_features = not self.is_output.all()

    def fit(self, response: Floats) -> tuple[Floats, Floats]:
        """The coefficients, with the intercept last, and the fitted values."""
        mean = response.sum() / len(response)
        centred = response - mean
        noise = centred @ centred / len(response) + 1e-12
        scores = self.terms @ centred
        prior = self._prior(scores, noise, OUTPUT_GATE) * self.is_output
        slopes = self._solve(scores, prior)
        if self.has_features:
            left = scores - self.gram @ slopes
            noise = max(noise - slopes @ (scores + left) / len(response), 1e-12)
            prior += self._prior(left, noise, FEATURE_GATE) * ~self.is_output
            slopes = self._solve(scores, prior)
        return np.concatenate([slopes, [mean - slopes @ self.means]]), slopes @ self.terms + mean

    def _prior(self, scores: Floats, noise: float, gate: float) -> Floats:
        """τ²/σ² for each term."""
        excess: Floats = np.maximum(self.same @ scores**2 / noise - gate * self.trace, 0)
        return np.asarray(PRIOR_WIDENING * excess / self.square)

    def _solve(self, scores: Floats, prior: Floats) -> Floats:
        used = prior.nonzero()[0]
        slopes = np.zeros(len(scores))
        if len(used):
            penalised = self.gram.take(used, 0).take(used, 1)
            penalised.flat[:: len(used) + 1] += 1 / prior[used] + 1e-6
            slopes[used] = np.linalg.solve(penalised, scores[used])
        return slopes
