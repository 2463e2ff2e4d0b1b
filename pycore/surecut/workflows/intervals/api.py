"""`surecut.intervals`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("intervals")
def intervals(
    table: Data,
    *,
    coverage: float | None = None,
    side: str | None = None,
    widths: str | None = None,
    strict: bool | None = None,
    actual: Name | None = None,
    prediction: Name | None = None,
    feature: Name | Sequence[Name] | None = None,
    segment: Name | None = None,
    group: Name | None = None,
    std: Name | None = None,
    quantile: Name | Sequence[Name] | None = None,
    minimum: Name | None = None,
    maximum: Name | None = None,
    time: Name | None = None,
    split: Name | None = None,
    join_repeats: bool | None = None,
    delta: float | None = None,
    margin: float | None = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Put intervals with a certified coverage around a regression's predictions.

    The widths are learned from the errors, so they follow the prediction and the features. The
    coverage comes from split conformal prediction, and holds whatever the errors look like.

    Returns
    -------
    Result
        ``values`` has ``certified``, the test's ``coverage`` and the ``mean_width``.
        ``rule.predict(rows)`` gives ``lower``, ``upper`` and ``reason``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> rng = np.random.default_rng(0)
    >>> predicted = rng.uniform(10, 100, 2000)
    >>> sales = {"prediction": predicted, "actual": predicted * rng.lognormal(0, 0.2, 2000)}
    >>> result = surecut.intervals(sales, coverage=0.9)
    >>> found = result.rule.predict({"prediction": [20.0, 80.0]})
    >>> small, large = found.upper - found.lower
    >>> result.values["certified"], bool(large > 3 * small)
    (True, True)
    """
    return call("intervals", locals())
