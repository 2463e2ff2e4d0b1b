"""`surecut.bin_scores`."""

from collections.abc import Sequence
from typing import Unpack

from surecut.workflows.result import Result
from surecut.workflows.typed import Data, Name, Reading, call, documented


@documented("bin")
def bin_scores(
    table: Data,
    *,
    bins: int | None = None,
    scores: Name | Sequence[Name] | None = None,
    weight: Name | None = None,
    interest: Name | Sequence[Name] | None = None,
    criterion: str | None = None,
    solver: str | None = None,
    held_out: float | None = None,
    group: Name | None = None,
    split: Name | None = None,
    join_repeats: bool | None = None,
    backend: str | None = None,
    seed: int | None = None,
    **reading: Unpack[Reading],
) -> Result:
    """Find a few bins that keep the Fisher information in score vectors.

    A row's score is the gradient of its log-likelihood. Counting rows in bins keeps the
    information Σ_b W_b μ_b μ_bᵀ, where W_b is a bin's weight and μ_b its mean score. By default
    the bins maximise its determinant. For labelled events without scores, see `bin_events`.

    Returns
    -------
    Result
        Its rule gives each row's bin. ``values`` has ``d_efficiency``, the share of the information
        that is kept, and ``held_out_d_efficiency``.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> scores = np.random.default_rng(0).normal(size=5000)
    >>> result = surecut.bin_scores({"mu": scores}, bins=4)
    >>> round(result.values["d_efficiency"], 1)
    0.9
    """
    return call("bin", locals())
