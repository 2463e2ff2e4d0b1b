"""`surecut.bin_events`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from surecut.tables import Table
from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("events")
def bin_events(
    *table: Data,
    bins: int | None = None,
    min_events: float | None = None,
    label: Name | None = None,
    weight: Name | None = None,
    interest: Name | Sequence[Name] | None = None,
    normalisation: Name | Sequence[Name] | None = None,
    scale: Name | Sequence[Name] | None = None,
    score: Name | None = None,
    features: Name | Sequence[Name] | None = None,
    group: Name | None = None,
    shifted: Name | Sequence[Name] | None = None,
    alternative: Name | Sequence[Name] | None = None,
    variation: Name | Sequence[Name] | None = None,
    event_id: Name | None = None,
    measure: str | None = None,
    classifier: str | None = None,
    backend: str | None = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Go from labelled events to bins, templates and an expected uncertainty.

    A classifier is trained on the features, unless the table holds one's outputs. Its output is
    cut into the bins that best measure the yields or fractions of the classes in a binned
    Poisson fit, with the nuisances profiled.

    Data frames that stand for files are given by name, as in ``{"signal": one, "ttbar": other,
    "ttbar_jes_up": third}``. They are then read as files of those names would be.

    Returns
    -------
    Result
        Its rule gives each event's bin, and holds the templates. ``values`` has ``uncertainty`` and
        ``templates``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> signal = np.arange(2000) % 2
    >>> mass = np.random.default_rng(0).normal(2.0 * signal, 1.0)
    >>> table = {"label": np.where(signal, "s", "b"), "mass": mass}
    >>> result = surecut.bin_events(table, label="label", bins=4, classifier="logistic")
    >>> result.values["bins"], list(result.values["uncertainty"])
    (4, ['s'])
    """
    settings = locals()
    return call("events", {**settings, "table": [each for data in table for each in _named(data)]})


def _named(data: Data) -> list[Data]:
    if isinstance(data, Mapping) and data and all(map(_is_table, data.values())):
        return [replace(Table.of(rows, str(name)), name=str(name)) for name, rows in data.items()]
    return [data]


def _is_table(value: object) -> bool:
    return isinstance(value, Mapping) or hasattr(value, "columns")
