"""Every method, at its defaults, tried on one stream."""

from collections.abc import Callable, Mapping
from math import inf, isnan

from numpy.typing import ArrayLike

from surecut.numerics.arrays import as_floats
from surecut.online.calibrator import Calibrator
from surecut.online.performance import Performance, evaluate
from surecut.online.registry import CALIBRATORS
from surecut.parameters import Choice
from surecut.steps import Progress, Steps, finish

RANK_BY = Choice(
    "rank_by",
    "Rank by",
    default="overall",
    options={
        "overall": "Overall",
        "miss_rate": "Miss rate nearest the target",
        "pinball": "Pinball loss",
        "worst_window": "Worst window",
        "infinite_share": "Share of infinite thresholds",
    },
    help="Overall goes by pinball loss, with dependable methods first: those that held their miss "
    "rate "
    "with at most 1% of thresholds infinite.",
)


def rank_methods(
    scores: ArrayLike, *, alpha: float, delay: int = 1, window: int = 100, by: str = "overall"
) -> dict[str, Performance]:
    """Try every method of `CALIBRATORS` at its defaults on one stream.

    Parameters
    ----------
    scores : array_like
        Oldest first. NaN is a score that never comes.
    alpha : float
        The target miss rate.
    delay : int
        The score of step t is learned just before step t + delay.
    window : int
        How many recent scores a threshold is read from.
    by : {"overall", "miss_rate", "pinball", "worst_window", "infinite_share"}
        "overall" goes by pinball loss, with the methods that are `dependable` first.

    Returns
    -------
    dict of str to Performance
        Best first. The first fifth of the steps, and at most 500, are not counted.

    Examples
    --------
    >>> next(iter(rank_methods([1, 1, 1, 9] * 60, alpha=0.1, by="pinball")))
    'auto'
    """
    return ranked(finish(trying_methods(scores, alpha, delay, window)), by)


def trying_methods(
    scores: ArrayLike, alpha: float, delay: int, window: int
) -> Steps[dict[str, Performance]]:
    stream = as_floats(scores, "scores", 1)
    performances = {}
    for done, method in enumerate(CALIBRATORS):
        yield Progress(f"Comparing the methods: {done + 1} of {len(CALIBRATORS)}")
        calibrator = Calibrator(method, alpha=alpha, window=window)
        thresholds = yield from calibrator.replaying(stream, delay=delay, missing=True)
        performances[method] = evaluate(stream, thresholds, alpha, skip=warm_up(len(stream)))
    return performances


def warm_up(steps: int) -> int:
    """How many of a stream's first steps a comparison leaves out."""
    return min(500, steps // 5)


def ranked(performances: Mapping[str, Performance], by: str) -> dict[str, Performance]:
    measures: dict[str, Callable[[Performance], float]] = {
        "overall": lambda result: not result.dependable,
        "miss_rate": lambda result: abs(result.miss_rate - result.alpha),
        "pinball": lambda result: result.pinball,
        "worst_window": lambda result: result.worst_window,
        "infinite_share": lambda result: result.infinite_share,
    }
    measure = measures[RANK_BY.coerce(by)]

    def place(method: str) -> list[float]:
        result = performances[method]
        return [inf if isnan(value) else value for value in (measure(result), result.pinball)]

    return {method: performances[method] for method in sorted(performances, key=place)}
