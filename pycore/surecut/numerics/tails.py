"""Tail probabilities and quantiles in NumPy alone, since the browser has no SciPy.

Every function broadcasts its arguments and returns an array, with no axes for plain numbers.
A small tail keeps its relative accuracy. All but the normal rest on one continued fraction.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Floats, runs

# Beta(a, b) times b is Gamma(a) to within rounding when b is this large.
_GAMMA_LIMIT = 1e30
_LARGEST_LOG_ODDS = 700.0
_BLOCK = 1024


def log_gamma(x: ArrayLike) -> Floats:
    """ln Γ(x) for x > 0."""
    return np.asarray(np.vectorize(math.lgamma, otypes=[float])(x))


def beta_cdf(x: ArrayLike, a: ArrayLike, b: ArrayLike) -> Floats:
    """The regularised incomplete beta function I_x(a, b), for a, b > 0."""
    share = np.clip(np.asarray(x, float), 0, 1)
    return np.exp(_log_beta_cdf(share, 1 - share, a, b)[0])


def beta_quantile(p: ArrayLike, a: ArrayLike, b: ArrayLike) -> Floats:
    """The x with I_x(a, b) = p."""
    return _logistic(_beta_log_odds(p, a, b))


def binomial_at_most(k: ArrayLike, n: ArrayLike, p: ArrayLike) -> Floats:
    """P(X <= k) for X ~ Binomial(n, p)."""
    k, n, p = _floats(k, n, p)
    tail = np.exp(_log_beta_cdf(1 - p, p, np.maximum(n - k, 1), np.maximum(k + 1, 1))[0])
    return np.where(k < 0, 0.0, np.where(k >= n, 1.0, tail))


def binomial_at_least(k: ArrayLike, n: ArrayLike, p: ArrayLike) -> Floats:
    """P(X >= k) for X ~ Binomial(n, p)."""
    k, n, p = _floats(k, n, p)
    tail = beta_cdf(p, np.maximum(k, 1), np.maximum(n - k + 1, 1))
    return np.where(k <= 0, 1.0, np.where(k > n, 0.0, tail))


def clopper_pearson_lower(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Given k successes in n trials, a bound that the true rate is below with chance <= delta."""
    k, n, delta = _floats(k, n, delta)
    return np.where(k <= 0, 0.0, beta_quantile(delta, np.maximum(k, 1), n - k + 1))


def clopper_pearson_upper(k: ArrayLike, n: ArrayLike, delta: ArrayLike) -> Floats:
    """Given k successes in n trials, a bound that the true rate is above with chance <= delta."""
    k, n, delta = _floats(k, n, delta)
    return np.where(k >= n, 1.0, _logistic(-_beta_log_odds(delta, np.maximum(n - k, 1), k + 1)))


def chi_square_sf(x: ArrayLike, df: ArrayLike) -> Floats:
    """P(X > x) for a chi-square variable with df > 0 degrees of freedom."""
    x, df = _floats(x, df)
    ratio = np.clip(x / 2, 0, _GAMMA_LIMIT) / _GAMMA_LIMIT
    return np.exp(_log_beta_cdf(1 - ratio, ratio, _GAMMA_LIMIT, df / 2)[0])


def normal_sf(z: ArrayLike) -> Floats:
    """P(Z > z) for a standard normal variable."""
    return np.asarray(np.vectorize(math.erfc, otypes=[float])(np.divide(z, math.sqrt(2))) / 2)


def normal_cdf(z: ArrayLike) -> Floats:
    """P(Z <= z) for a standard normal variable."""
    return normal_sf(-np.asarray(z, float))


def normal_quantile(p: ArrayLike) -> Floats:
    """The z with P(Z <= z) = p; infinite at 0 and 1."""
    from statistics import NormalDist  # Slow to import, and few jobs need it.

    p = np.asarray(p, float)
    inside = (p > 0) & (p < 1)
    z = np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.where(inside, p, 0.5))
    return np.select([inside, p <= 0, p >= 1], [z, -np.inf, np.inf], np.nan)


def student_cdf(t: ArrayLike, df: ArrayLike) -> Floats:
    """P(T <= t) for Student's t with df > 0 degrees of freedom."""
    t, df = _floats(t, df)
    square = np.minimum(np.abs(t), 1e150) ** 2
    tail = np.exp(_log_beta_cdf(df / (df + square), square / (df + square), df / 2, 0.5)[0]) / 2
    return np.where(t > 0, 1 - tail, np.where(t == -np.inf, 0.0, tail))


def student_quantile(p: ArrayLike, df: ArrayLike) -> Floats:
    """The t with P(T <= t) = p."""
    p, df = _floats(p, df)
    log_odds = _beta_log_odds(2 * np.minimum(p, 1 - p), df / 2, 0.5)
    return np.asarray(np.sign(p - 0.5) * np.sqrt(df) * np.exp(-log_odds / 2))


def _floats(*values: ArrayLike) -> tuple[Floats, ...]:
    return np.broadcast_arrays(*(np.asarray(value, float) for value in values))


def _logistic(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def _beta_log_odds(p: ArrayLike, a: ArrayLike, b: ArrayLike) -> Floats:
    """ln(x / (1 - x)) at the p-quantile of Beta(a, b).

    On that scale the log of the distribution function is concave, so Newton's method converges.
    """
    p, a, b = _floats(p, a, b)
    upper = p > 0.5
    a, b, tail = np.where(upper, b, a), np.where(upper, a, b), np.minimum(p, 1 - p)
    goal = np.log(np.where(tail > 0, tail, 0.5))
    root = np.sqrt(-2 * goal)
    rough_normal_quantile = (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))
    odds = np.log(a / b) + (rough_normal_quantile - root) * np.sqrt(1 / a + 1 / b)
    for _ in range(100):
        before = np.clip(odds, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
        log_cdf, log_slope = _log_beta_cdf(_logistic(before), _logistic(-before), a, b)
        odds = before + (goal - log_cdf) * np.exp(log_cdf - log_slope)
        if not np.any((np.abs(goal - log_cdf) > 1e-7) & (np.abs(odds) < _LARGEST_LOG_ODDS)):
            break
    odds = np.where(tail <= 0, -np.inf, odds)
    return np.where(upper, -odds, odds)


def _log_beta_cdf(x: ArrayLike, y: ArrayLike, a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    """ln I_x(a, b) and ln(x^a y^b / B(a, b)). The caller gives y = 1 - x, to keep its digits."""
    x, y, a, b = _floats(x, y, a, b)
    # The fraction converges quickly below about the mean; above it, take the mirror image.
    mirror = x * (b + 1) > y * (a + 1)
    x, y = np.where(mirror, y, x), np.where(mirror, x, y)
    a, b = np.where(mirror, b, a), np.where(mirror, a, b)
    flat = np.stack([x, y, a, b]).reshape(4, -1)
    fraction = np.empty(x.size)
    for block in runs(x.size, _BLOCK):
        fraction[block] = _beta_fraction(*flat[:, block])
    with np.errstate(divide="ignore", over="ignore"):
        log_front = _log_beta_front(x, y, a, b)
        log_tail = np.minimum(log_front - np.log(fraction.reshape(x.shape)), 0)
        return np.where(mirror, np.log1p(-np.exp(log_tail)), log_tail), log_front


def _beta_fraction(x: Floats, y: Floats, a: Floats, b: Floats) -> Floats:
    """x^a y^b / (B(a, b) I_x(a, b)), by Didonato and Morris's continued fraction (1992)."""
    depth = 70 + int(5 * np.cbrt(np.fmax.reduce(np.minimum(a, b), initial=1)))
    m = np.arange(1.0, depth + 1)[:, None]
    gap = a * y - b * x + 1
    shared = m * (b - m) * x / (a + 2 * m - 1)
    numerators = shared * x * (a + m - 1) * (a + b + m - 1) / (a + 2 * m - 1)
    denominators = m + shared + (a + m) * (gap + m * (1 + y)) / (a + 2 * m + 1)
    rest = np.zeros_like(x)
    for numerator, denominator in zip(numerators[::-1], denominators[::-1], strict=True):
        rest = numerator / (denominator + rest)
    return a * gap / (a + 1) + rest


def _log_beta_front(x: Floats, y: Floats, a: Floats, b: Floats) -> Floats:
    """ln(x^a y^b / B(a, b)) in Loader's saddle-point form, where no large terms cancel."""
    n, gap = a + b, a * y - b * x
    of_n, of_a, of_b = _stirling_error(np.stack([n, a, b]))
    deviance = _deviance(a, n * x, -gap) + _deviance(b, n * y, gap)
    return np.asarray(np.log(a * b / (2 * np.pi * n)) / 2 + of_n - of_a - of_b - deviance)


def _deviance(count: Floats, mean: Floats, excess: Floats) -> Floats:
    """count ln(count / mean) + mean - count, given excess = mean - count."""
    ratio = excess / count
    log_ratio = np.where(ratio < -0.5, np.log(mean / count), np.log1p(np.maximum(ratio, -0.5)))
    return count * (ratio - log_ratio)


def _stirling_error(x: Floats) -> Floats:
    """ln Γ(x) less Stirling's approximation to it."""
    square = 1 / np.maximum(x, 20) ** 2
    error = np.polyval([1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12], square) / x
    small = x[x < 20]
    stirling = (small - 0.5) * np.log(small) - small + math.log(2 * math.pi) / 2
    error[x < 20] = log_gamma(small) - stirling
    return np.asarray(error)
