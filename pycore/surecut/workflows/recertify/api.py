"""`surecut.recertify`."""

from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("recertify")
def recertify(
    rule: Data,
    labelled: Data,
    *,
    risk: float | None = None,
    coverage: float | None = None,
    recall: float | None = None,
    fpr: float | None = None,
    precision: float | None = None,
    calibration: str | None = None,
    delta: float | None = None,
    since: Name | None = None,
    label: Name | None = None,
    group: Name | None = None,
    time: Name | None = None,
    split: Name | None = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Keep a rule's model, and fit its calibration and cuts again on fresh labels.

    A setting that is not given stays as it is in the rule. A label that the rule does not know
    counts as wrong. The rows may be the output of `predict`, with the labels added.

    Returns
    -------
    Result
        ``rule`` is the new rule. ``values`` has what the job that made the rule gives, and ``old``
        and ``new``: both rules' figures on the same fresh rows. ``earlier_rows`` counts those
        left out as being from before a change.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> rng = np.random.default_rng(0)
    >>> def rows(n, power):
    ...     score = rng.beta(0.3, 0.3, n)
    ...     chance = score**power / (score**power + (1 - score) ** power)
    ...     return {"score": score, "label": rng.random(n) < chance}
    >>> rule = surecut.certify(rows(4000, 1)).rule
    >>> values = surecut.recertify(rule, rows(4000, 0.5)).values
    >>> values["old"]["error"] > 0.08, values["new"]["error"] < 0.06
    (True, True)
    """
    return call("recertify", locals())
