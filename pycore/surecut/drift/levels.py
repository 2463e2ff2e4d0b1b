"""Sharing one false-alarm level among many tests."""

import numpy as np
from numpy.typing import ArrayLike

from surecut.numerics.arrays import Floats, finite_floats
from surecut.parameters import Number

LEVEL = Number(
    "level",
    "False-alarm level",
    default=0.01,
    low=0.001,
    high=0.1,
    step=0.001,
    minimum=0,
    maximum=0.1,
    exclusive_minimum=True,
    help="The chance of an alarm when nothing has changed, over all tests and batches together.",
)
HORIZON = Number(
    "horizon",
    "Batches planned",
    default=1,
    low=1,
    high=365,
    step=1,
    minimum=1,
    maximum=100_000,
    integer=True,
    advanced=True,
    help="How many batches will share the level, if more are to come: 52 for a year of weeks.",
)

_HALF_SPENT = 12


def spend(level: float, batches: int, horizon: int = 1) -> float:
    """Each batch's equal part of the level.

    The parts add up to `level`, which holds although every batch meets the same reference.
    """
    return LEVEL.coerce(level) / max(batches, HORIZON.coerce(horizon))


def open_ended_share(place: int) -> float:
    """The part of the level for the check in this place, from 0, of a series with no known end.

    The parts, 12 / ((k + 12)(k + 13)), add up to 1. The first is a thirteenth, and a year of weekly
    checks spends four fifths.
    """
    return _HALF_SPENT / ((place + _HALF_SPENT) * (place + _HALF_SPENT + 1))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjusted p-values, in the order given.

    Flagging those at or below a level flags any true null with at most that chance, however the
    tests depend on each other (Holm, 1979). The i-th smallest of m becomes the largest of
    (m − j + 1) p_(j) over j ≤ i.

    Parameters
    ----------
    p_values : array of float

    Examples
    --------
    >>> holm([0.04, 0.01, 0.5]).tolist()
    [0.08, 0.03, 0.5]
    """
    p = finite_floats(p_values, "p_values", 1)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
