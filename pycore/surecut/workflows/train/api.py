"""`surecut.train`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("train")
def train(
    data: Data,
    *,
    embeddings: Data = None,
    target: Name | None = None,
    risk: float | None = None,
    promise: str | None = None,
    recall: float | None = None,
    fpr: float | None = None,
    precision: float | None = None,
    positive: Name | None = None,
    coverage: float | None = None,
    calibration: str | None = None,
    sets: str | None = None,
    per_class: bool | None = None,
    group: Name | None = None,
    text_col: Name | Sequence[Name] | None = None,
    ignore: Name | Sequence[Name] | None = None,
    per_class_risk: bool | None = None,
    strict: bool | None = None,
    randomised: bool | None = None,
    abstention: str | None = None,
    delta: float | None = None,
    answer: float | None = None,
    seed: int | None = None,
    segment: Name | None = None,
    category_col: Name | Sequence[Name] | None = None,
    number_col: Name | Sequence[Name] | None = None,
    encoder: Name | None = None,
    model: str | None = None,
    time: Name | None = None,
    split: Name | None = None,
    leakage: str | None = None,
    na_is_class: bool | None = None,
    join_repeats: bool | None = None,
    backend: str | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Train a classifier on a labelled table, then calibrate and certify it.

    Columns may hold numbers, categories or free text. The model is chosen and fitted on one part
    of the rows, and the rest certify it as `certify` does.

    Returns
    -------
    Result
        Its rule's ``predict`` takes raw rows. ``values`` has ``certified``, ``accuracy``,
        ``answered`` and ``model``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> x = np.random.default_rng(0).normal(size=(2000, 2))
    >>> table = {"x": x[:, 0], "y": x[:, 1], "side": np.where(x.sum(axis=1) > 0, "up", "down")}
    >>> result = surecut.train(table, target="side", model="logistic", risk=0.05)
    >>> result.values["certified"], result.values["accuracy"] > 0.95
    (True, True)
    """
    return call("train", locals())
