"""Looking back over a finished run of outcomes: did failures become more common within it?"""

import numpy as np

from surecut.numerics.arrays import Bools, Floats

# A steady rate passes this in 1 or 2% of runs of a few thousand outcomes.
_EVIDENCE = 12.0


def start_of_rise(failed: Bools) -> int | None:
    """The likeliest first outcome of a higher failure rate that lasts to the end, if there is one.

    Each split has the likelihood-ratio statistic G of two rates against one, and the largest
    decides (Hinkley and Hinkley, 1970).

    Parameters
    ----------
    failed : array of bool
        In time order.

    Examples
    --------
    >>> steady = np.arange(400) % 20 == 10
    >>> start_of_rise(steady), start_of_rise(np.append(steady, [True, False] * 20))
    (None, 400)
    """
    size, total = len(failed), float(np.count_nonzero(failed))
    if not 0 < total < size:
        return None
    before, early = np.arange(1.0, size), np.cumsum(failed[:-1], dtype=np.float64)
    split = _log_likelihood(early, before) + _log_likelihood(total - early, size - before)
    evidence = 2 * (split - _log_likelihood(total, size)) * (early / before < total / size)
    best = int(np.argmax(evidence))
    return best + 1 if evidence[best] > _EVIDENCE else None


def _log_likelihood(failures: Floats | float, size: Floats | float) -> Floats:
    return np.asarray(sum(k * np.log(np.maximum(k, 1) / size) for k in (failures, size - failures)))
