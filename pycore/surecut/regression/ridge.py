"""Ridge regression on a basis, in which the data set each covariate's penalty."""

import numpy as np

from surecut.numerics.arrays import Floats
from surecut.numerics.backend import matmul
from surecut.regression.basis import Basis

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

    def __init__(self, basis: Basis, covariates: Floats, n_outputs: int) -> None:
        self.terms = basis.expand(covariates)
        self.terms *= 1 / basis.heights[:, None]
        n_rows = covariates.shape[1]
        self.means = self.terms @ np.full(n_rows, 1 / n_rows)
        self.gram = matmul(self.terms, self.terms.T) - n_rows * self.means * self.means[:, None]
        self.same = (basis.columns[:, None] == basis.columns).astype(np.float64)
        is_output = basis.columns < n_outputs
        trace = self.same @ self.gram.diagonal()
        self.gates = trace * np.where(is_output, OUTPUT_GATE, FEATURE_GATE)
        gain = PRIOR_WIDENING / (self.same @ (self.gram**2 * self.same).sum(axis=1) + 1e-12)
        self.output_gain, self.feature_gain = gain * is_output, gain * ~is_output
        self.has_features = not is_output.all()

    def fit(self, response: Floats) -> tuple[Floats, Floats]:
        """The coefficients, with the intercept last, and the fitted values."""
        mean = response.sum() / len(response)
        centred = response - mean
        noise = centred @ centred / len(response) + 1e-12
        scores = self.terms @ centred
        prior = self._excess(scores, noise) * self.output_gain
        slopes = self._solve(scores, prior)
        if self.has_features:
            left = scores - self.gram @ slopes
            noise = max(noise - slopes @ (scores + left) / len(response), 1e-12)
            added = self._excess(left, noise) * self.feature_gain
            if added.any():
                slopes = self._solve(scores, prior + added)
        intercept = mean - slopes @ self.means
        return np.concatenate([slopes, [intercept]]), slopes @ self.terms + intercept

    def _excess(self, scores: Floats, noise: float) -> Floats:
        """For each term, by how much |gⱼ|²/σ² of its covariate passes the gate."""
        excess: Floats = np.maximum(self.same @ (scores * scores) / noise - self.gates, 0)
        return excess

    def _solve(self, scores: Floats, prior: Floats) -> Floats:
        used = prior.nonzero()[0]
        slopes = np.zeros(len(scores))
        if len(used):
            penalised = self.gram.take(used, 0).take(used, 1)
            penalised.flat[:: len(used) + 1] += 1 / prior[used] + 1e-6
            slopes[used] = np.linalg.solve(penalised, scores[used])
        return slopes
