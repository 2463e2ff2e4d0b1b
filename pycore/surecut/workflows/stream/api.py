"""`surecut.threshold_stream`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("stream")
def threshold_stream(
    stream: Data,
    *,
    resume: Data = None,
    score: Name | None = None,
    forecast: Name | None = None,
    actual: Name | None = None,
    series: Name | Sequence[Name] | None = None,
    focus: Name | None = None,
    alarms: bool | None = None,
    asymmetric: bool | None = None,
    bounds: Name | None = None,
    method: str | None = None,
    alpha: float | None = None,
    delay: int | None = None,
    gamma: float | None = None,
    interval: float | None = None,
    lr: float | None = None,
    ki: float | None = None,
    rho: float | None = None,
    c: float | None = None,
    h: float | None = None,
    g: int | None = None,
    beta: float | None = None,
    lambda_: float | None = None,
    delta: float | None = None,
    level: float | None = None,
    depth: int | None = None,
    rank: bool | None = None,
    rank_by: str | None = None,
    time: Name | None = None,
    window: int | None = None,
    clip: bool | None = None,
    skip: int | None = None,
    rank_steps: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Keep a threshold at its miss rate while a stream of scores moves.

    The rows are replayed in time order. Each gets a threshold that was set before its score was
    seen, and the share of scores above their thresholds should be alpha. Given forecasts and
    actual values, the thresholds become intervals. Each series of a long table gets thresholds of
    its own. A setting that names a method is for that one.

    Returns
    -------
    Result
        Its rule is a checkpoint to ``resume`` from. ``values`` has ``miss_rate`` and
        ``next_threshold``; for many series, ``series``, most trouble first; and with ``alarms``,
        ``episodes``. ``to_frame()`` gives the rows with their thresholds.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> scores = np.random.default_rng(0).exponential(np.linspace(1, 3, 2000))
    >>> result = surecut.threshold_stream({"score": scores}, alpha=0.1, rank=False)
    >>> round(result.values["miss_rate"], 1)
    0.1
    """
    return call("stream", locals())
