"""Sharing one false-alarm level among many tests."""

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Floats, finite_floats
from surecut.parameters import Number

LEVEL = Number(
    "level", "False-alarm level", 0.01, 0.001, 0.1, 0.001, 0, 0.1, exclusive_minimum=True,
    help="The chance of an alarm when nothing has changed, over all tests and batches together.",
)  # fmt: skip
HORIZON = Number(
    "horizon", "Batches planned", 1, 1, 365, 1, 1, 100_000, integer=True, advanced=True,
    help="How many batches will share the level, if more are to come: 52 for a year of weeks.",
)  # fmt: skip


def spend(level: float, batches: int, horizon: int = 1) -> float:
    """Each batch's equal part of the level.

    The parts add up to `level`, which holds although every batch meets the same reference.
    """
    return LEVEL.coerce(level) / max(batches, HORIZON.coerce(horizon))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjusted p-values, in the order given.

    Flagging those at or below a level flags any true null with at most that chance, however the
    tests depend on each other.
    """
    p = finite_floats(p_values, "p_values", 1)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
