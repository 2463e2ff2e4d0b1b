"""Certified cuts from Python: an array of scores and one of labels in, two numbers out."""

from numpy.typing import ArrayLike

from surecut.decisions.cuts import Cuts, certified_cuts
from surecut.decisions.settings import Targets
from surecut.stats.abstention import checked_curve
from surecut.stats.settings import DELTA
from surecut.steps import finish


def decision_cuts(
    scores: ArrayLike,
    positive: ArrayLike,
    *,
    recall: float | None = None,
    fpr: float | None = None,
    precision: float | None = None,
    delta: float = DELTA.default,
) -> Cuts:
    """Where to cut a score so that a recall, a false-positive rate or a precision is certified.

    The promises hold together with probability 1 − delta, if the rows are independent draws and
    the score was chosen without them. For a recall R, the cut is the k-th highest of the n
    positives' scores, k being the least with P(Binomial(n, R) ≥ k) ≤ delta: Wilks's tolerance limit
    (1941). A false-positive rate is the same on the negatives, which is the Neyman-Pearson umbrella
    algorithm (Tong, Feng and Li, 2018). A precision comes from the staircase.

    Parameters
    ----------
    scores : array of float, [rows]
        Any numbers that are higher for the class to find.
    positive : array of bool, [rows]
        Whether each row is of that class.
    recall, fpr, precision : float, optional
        Give one, or `recall` with one of the others for triage. Each then gets half of delta.
    delta : float

    Returns
    -------
    Cuts

    Examples
    --------
    >>> import numpy as np
    >>> scores = np.arange(200.0)
    >>> decision_cuts(scores, scores >= 100, recall=0.9)
    Cuts(low=104.0, high=104.0)
    """
    curve = checked_curve(scores, positive, ("scores", "positive"))
    return finish(certified_cuts([curve], Targets(recall, fpr, precision, delta)))[0]
