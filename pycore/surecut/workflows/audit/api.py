"""`surecut.audit`."""

from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("audit")
def audit(
    rule: Data,
    *labelled: Data,
    resume: Data = None,
    level: float | None = None,
    label: Name | None = None,
    group: Name | None = None,
    time: Name | None = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Check whether a rule still keeps its promise, on newly labelled rows.

    It may be run after every batch, for ever: while the promise holds, the chance of any alarm is
    at most the level. The rows must be a random sample, and not those that someone doubted.

    Returns
    -------
    Result
        ``values`` has ``alarm``, ``alarm_row`` and ``change_row``, counting from 1 through all the
        files so far, and each of the ``promises`` with its measured rate. ``rule`` is the state
        to give to the next audit as `resume`.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> rng = np.random.default_rng(0)
    >>> def rows(n, noise):
    ...     score = rng.beta(0.3, 0.3, n)
    ...     return {"score": score, "label": (rng.random(n) < score) ^ (rng.random(n) < noise)}
    >>> rule = surecut.certify(rows(4000, 0)).rule
    >>> march = surecut.audit(rule, rows(500, 0))
    >>> april = surecut.audit(rule, rows(500, 0.2), resume=march.rule)
    >>> march.values["alarm"], april.values["alarm"]
    (False, True)
    """
    return call("audit", locals())
