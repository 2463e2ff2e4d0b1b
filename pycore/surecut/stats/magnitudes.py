"""Whether numbers have changed their unit, judging by a histogram of their sizes."""

from collections.abc import Mapping

import numpy as np

from surecut.numerics.arrays import Floats

_STEPS_PER_DOUBLING = 2
_LARGEST_SHIFT = 60
# The log-likelihood that a change of unit must gain, for each number and in all.
_GAIN_EACH, _GAIN_IN_ALL = 0.5, 15.0


def magnitude_counts(values: Floats) -> dict[int, int]:
    """How many of these finite numbers have each ⌊2 log₂ |x|⌋. Zeros are left out."""
    steps = np.floor(np.log2(np.abs(values[values != 0])) * _STEPS_PER_DOUBLING).astype(np.intp)
    found, counts = np.unique(steps, return_counts=True)
    return dict(zip(found.tolist(), counts.tolist(), strict=True))


def rescaling(before: Mapping[int, int], after: Mapping[int, int]) -> float | None:
    """The factor, 2 or more either way, by which `after` is a rescaled `before`; else None.

    A change of unit slides the histogram of magnitudes along its axis. This is a likelihood-ratio
    test of the best such shift against none, or one of a single step.

    Examples
    --------
    >>> kilos = np.random.default_rng(0).normal(70, 12, 500)
    >>> rescaling(magnitude_counts(kilos), magnitude_counts(kilos * 1000))
    1024.0
    """
    if not before or sum(after.values()) < 3:
        return None
    first = min(before) - 2
    counts = np.zeros(max(before) - first + 3)
    counts[np.array(list(before)) - first] = list(before.values())
    # Smoothed, and with a floor for sizes never seen, which the ends of the array stand for.
    shares = np.convolve(counts, [0.1, 0.8, 0.1], "same") / counts.sum()
    logs = np.log(shares + 0.1 / counts.sum())
    shifts = np.arange(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1)
    sizes = np.array(list(after.values()), np.float64)
    fits = logs.take(np.array(list(after)) - first - shifts[:, None], mode="clip") @ sizes
    gain = fits.max() - fits[np.abs(shifts) <= 1].max()
    if gain < max(_GAIN_IN_ALL, _GAIN_EACH * sizes.sum()):
        return None
    return float(2 ** (shifts[np.argmax(fits)] / _STEPS_PER_DOUBLING))
