"""`surecut.fit_signal`."""

from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("fit")
def fit_signal(
    rule: Data,
    *data: Data,
    interest: Name | None = None,
    counting: str | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Measure a signal in observed events, with the bins and templates of an events rule.

    The events are binned, and the templates are fitted to the counts by maximum likelihood, as
    `surecut.events.fit_counts` describes.

    Returns
    -------
    Result
        ``values`` has ``mu``, its 68% ``mu_interval``, the ``significance`` and the 95% CLs
        ``upper_limit``. ``outputs()["pyhf"]`` is a workspace that holds the observed counts.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> rng, signal = np.random.default_rng(0), np.arange(20_000) % 2
    >>> simulated = {"label": np.where(signal, "s", "b"), "bdt": rng.normal(3.0 * signal)}
    >>> rule = surecut.bin_events(simulated, scale=["s=0.02", "b=0.5"]).rule
    >>> observed = {"bdt": rng.normal(np.repeat([3.0, 0.0], [400, 5000]))}
    >>> round(surecut.fit_signal(rule, observed).values["mu"])
    2
    """
    return call("fit", locals())
