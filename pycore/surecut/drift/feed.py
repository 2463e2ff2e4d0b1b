"""Signs of a broken feed that no comparison of distributions shows: a stuck value, a silence."""

import numpy as np

from surecut.numerics.arrays import Floats

_FEWEST_STUCK = 20
# A run must be this many times longer than the reference's ties can explain.
_STUCK_TIMES = 10
# A column that repeats the row above more often than this may rest for long, as rainfall does.
_MOST_REPEATS = 0.25
_SILENT_TIMES = 5
# Two weekends and twenty pauses show which pauses are usual.
_SHORTEST_PAST, _FEWEST_PAUSES = 14 * 86_400, 20


def stuck_rows(reference: Floats, batch: Floats) -> int:
    """The length of the batch's longest run of one value, if the reference has nothing like it.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=500)
    >>> stuck_rows(values, values[:100]), stuck_rows(values, np.append(values[:50], [0.3] * 50))
    (0, 50)
    """
    if (run := _longest_run(batch)) < _FEWEST_STUCK or len(reference) < _FEWEST_STUCK:
        return 0
    restless = np.mean(reference[1:] == reference[:-1]) <= _MOST_REPEATS
    # A batch that was sorted by this column has all its equal values in one run.
    if_sorted = len(batch) * np.unique(reference, return_counts=True)[1].max() / len(reference)
    return run if restless and run > _STUCK_TIMES * max(_longest_run(reference), if_sorted) else 0


def silences(seconds: Floats, shortest: float) -> list[tuple[float, float]]:
    """The start and end of each pause that is over `shortest` and far longer than any before it.

    Examples
    --------
    >>> days = np.append(np.arange(30), 50) * 86_400.0
    >>> [(start / 86_400, end / 86_400) for start, end in silences(days, 0)]
    [(29.0, 50.0)]
    """
    times = np.unique(seconds)
    pauses = np.diff(times)
    usual = np.maximum.accumulate(np.append(0, pauses))[:-1]
    known = (times[:-1] - times[0] >= _SHORTEST_PAST) & (np.arange(len(pauses)) >= _FEWEST_PAUSES)
    found = np.flatnonzero(known & (pauses > np.maximum(_SILENT_TIMES * usual, shortest)))
    return [(float(times[at]), float(times[at + 1])) for at in found]


def _longest_run(values: Floats) -> int:
    changes = np.flatnonzero(values[1:] != values[:-1])
    return int(np.diff(changes, prepend=-1, append=len(values) - 1).max())
