"""`surecut.check_drift`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("drift")
def check_drift(
    reference: Data,
    *batch: Data,
    level: float | None = None,
    date: Name | None = None,
    period: str | None = None,
    until: Name | None = None,
    focus: Name | None = None,
    ignore: Name | Sequence[Name] | None = None,
    ongoing: bool | None = None,
    resume: Data = None,
    horizon: int | None = None,
    group: Name | None = None,
    include: Name | Sequence[Name] | None = None,
    independent: bool | None = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Test whether new batches still look like the reference.

    Each column is tested, and all of them together. If nothing has changed, the chance of any alarm
    is at most the level. A broken feed is an alarm too.

    Returns
    -------
    Result
        ``values`` has ``alarm``, ``p_value``, the columns that ``moved``, and every test.
        With `ongoing` or `resume`, ``rule`` is the state from which the next check resumes.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> rng = np.random.default_rng(0)
    >>> before = {"age": rng.normal(40, 10, 500), "spend": rng.exponential(30, 500)}
    >>> after = {"age": rng.normal(46, 10, 500), "spend": rng.exponential(30, 500)}
    >>> result = surecut.check_drift(before, after)
    >>> result.values["alarm"], result.values["moved"]
    (True, ['age'])
    """
    return call("drift", locals())
